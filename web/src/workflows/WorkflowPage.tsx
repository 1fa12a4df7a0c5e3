import './workflows.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Pencil } from 'lucide-react';
import { useLocation } from 'wouter';
import { useCanWrite, useMe } from '../account/me';
import { AgentField } from '../agents/AgentField';
import { usableAgentsQuery } from '../agents/queries';
import { forget, refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Workflow } from '../api/types';
import { ProjectField } from '../autonomy/ProjectField';
import { useFields } from '../lib/hooks';
import { LinkButton } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { TextArea } from '../ui/Field';
import { Form } from '../ui/Form';
import { Found } from '../ui/Found';
import { Page, Section } from '../ui/Page';
import { Flow } from './Flow';
import { workflowQuery } from './queries';
import { Runs } from './Runs';

export default function WorkflowPage({ id }: { id: string }) {
  const me = useMe();
  const canWrite = useCanWrite();
  return (
    <Found noun="workflow" list="/workflows" query={useQuery(workflowQuery(id))}>
      {(workflow) => (
        <Page
          title={workflow.name}
          back={{ href: '/workflows', label: 'Workflows' }}
          intro={workflow.description}
          action={canWrite && workflow.owner_id === me.id && <Controls {...workflow} />}
        >
          {canWrite && (workflow.accepted ? <Start {...workflow} /> : <Accept {...workflow} />)}
          <Runs workflowId={id} />
          <Section title="Steps" intro={`Version ${workflow.version}, by ${workflow.owner_name}.`}>
            <Flow outline={workflow.outline} />
            {(workflow.accepted || !canWrite) && (
              <pre className="workflow-text">{workflow.definition}</pre>
            )}
          </Section>
        </Page>
      )}
    </Found>
  );
}

function Controls({ id, name }: Workflow) {
  const [, navigate] = useLocation();
  async function remove() {
    await unwrap(api.DELETE('/api/workflows/{id}', byId(id)));
    navigate('/workflows');
    await forget('workflows', id);
  }
  return (
    <div className="row">
      <LinkButton small icon={Pencil} href={`/workflows/${id}/edit`}>
        Edit
      </LinkButton>
      <DeleteButton name={name} onDelete={remove}>
        Schedules and webhooks that use it stop. Its runs stay.
      </DeleteButton>
    </div>
  );
}

function Accept({ id, version, owner_name, definition }: Workflow) {
  const accept = useMutation({
    mutationFn: () =>
      unwrap(api.POST('/api/workflows/{id}/accept', { ...byId(id), body: { version } })),
    onSettled: () => refresh('workflows'),
  });
  return (
    <Section
      title="Read it first"
      intro={`${owner_name} wrote this. Its prompts and check commands would run as you, in your folder. You are asked again after each change.`}
    >
      <Form action={accept} submitLabel={`Accept version ${version}`}>
        <pre className="workflow-text">{definition}</pre>
      </Form>
    </Section>
  );
}

function Start({ id, name, needs_agent }: Workflow) {
  const [, navigate] = useLocation();
  const agents = useQuery(usableAgentsQuery).data ?? [];
  const { values, bind } = useFields({ input: '', agent_id: '', project_id: '' });
  const agentId = values.agent_id || (needs_agent ? agents[0]?.id : undefined);
  const start = useMutation({
    mutationFn: () => {
      const body = { ...values, agent_id: agentId, project_id: values.project_id || undefined };
      return unwrap(api.POST('/api/workflows/{id}/run', { ...byId(id), body }));
    },
    onSuccess: (run) => navigate(`/workflows/runs/${run.id}`),
  });
  return (
    <Section title="Run it" intro={`Or type /workflow ${name} in a chat.`}>
      <Form action={start} submitLabel="Run">
        <TextArea label="Input" rows={3} {...bind('input')} />
        <div className="columns">
          {needs_agent && (
            <AgentField
              agents={agents}
              hint="For the steps that name none."
              {...bind('agent_id')}
              value={agentId ?? ''}
            />
          )}
          <ProjectField {...bind('project_id')} />
        </div>
      </Form>
    </Section>
  );
}
