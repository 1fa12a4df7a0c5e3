import { useMutation, useQuery } from '@tanstack/react-query';
import { useLocation } from 'wouter';
import { AgentField } from '../agents/AgentField';
import { usableAgentsQuery } from '../agents/queries';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Webhook } from '../api/types';
import { useFields } from '../lib/hooks';
import { splitWords } from '../lib/text';
import { projectsQuery } from '../projects/queries';
import { CopyBox } from '../ui/CopyBox';
import { Dialog, FormDialog } from '../ui/Dialog';
import { CheckField, NamedOptions, Options, SelectField, TextArea, TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { LocalOnly } from '../ui/LocalOnly';
import { Disclosure } from '../ui/Page';
import { WorkflowField } from '../workflows/WorkflowField';
import { SecretField, SecretOnce } from './parts';
import { HOME } from './queries';

export const SCHEMES = { github: 'GitHub', standard: 'Standard Webhooks' };

const STEPS = {
  github:
    'In the repository on GitHub, open Settings > Webhooks > Add webhook. Paste this as the Payload URL, and the secret as the Secret.',
  standard: 'Have the sender post to this address, signed with the secret.',
};

export function Address({ scheme, webhook_path }: Webhook) {
  return (
    <>
      <p className="soft">{STEPS[scheme]}</p>
      <CopyBox label="Copy the address" text={location.origin + webhook_path} />
      <LocalOnly />
    </>
  );
}

const useWebhookFields = (webhook?: Webhook) =>
  useFields({
    name: webhook?.name ?? '',
    agent_id: webhook?.agent_id ?? '',
    project_id: webhook?.project_id ?? '',
    workflow_id: webhook?.workflow_id ?? '',
    prompt: webhook?.prompt ?? '',
    events: webhook?.events.join(', ') ?? '',
    trusted: webhook?.trusted ?? false,
  });

type Fields = ReturnType<typeof useWebhookFields>;

function MainFields({ bind, values }: Fields) {
  const agents = useQuery(usableAgentsQuery).data ?? [];
  return (
    <>
      <div className="columns">
        <TextField label="Name" required {...bind('name')} />
        <AgentField agents={agents} hint="It runs as you, on your budget." {...bind('agent_id')} />
      </div>
      <WorkflowField {...bind('workflow_id')} />
      {!values.workflow_id && (
        <TextArea
          label="Prompt"
          required
          hint="What to do with each payload, which follows it."
          {...bind('prompt')}
        />
      )}
      <TextField
        label="Events"
        hint="Such as issues.opened or push, with commas between. Leave it empty for all."
        {...bind('events')}
      />
    </>
  );
}

function ReachFields({ bind, values }: Fields) {
  const projects = useQuery(projectsQuery).data ?? [];
  const isLost = values.project_id && !projects.some(({ id }) => id === values.project_id);
  return (
    <>
      <SelectField
        label="Project"
        hint="Its runs can read and change the project’s files."
        {...bind('project_id')}
      >
        <option value="">None</option>
        {isLost && <option value={values.project_id}>One that is not shared with you</option>}
        <NamedOptions of={projects} />
      </SelectField>
      <CheckField
        label="Trust its payloads"
        hint="Its runs get your secrets and your own folder. Anyone who writes what it is sent, such as an issue’s author, may steer them."
        {...bind('trusted')}
      />
    </>
  );
}

export function NewWebhook({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  const fields = useWebhookFields();
  const signing = useFields<{ scheme: Webhook['scheme']; secret: string }>({
    scheme: 'github',
    secret: '',
  });
  const create = useMutation({
    mutationFn: () => {
      const { events, project_id, ...rest } = fields.values;
      const { scheme, secret } = signing.values;
      const given = {
        events: splitWords(events),
        project_id: project_id || null,
        workflow_id: rest.workflow_id || null,
        secret: secret || undefined,
      };
      return unwrap(api.POST('/api/webhooks', { body: { ...rest, ...given, scheme } }));
    },
    onSuccess: () => refresh('webhooks'),
    gcTime: 0,
  });
  const made = create.data;
  return (
    <Dialog kind="wide" title="New inbound webhook" onClose={onClose}>
      {made ? (
        <SecretOnce secret={made.secret} onDone={() => navigate(`${HOME}/in/${made.id}`)}>
          <Address {...made} />
        </SecretOnce>
      ) : (
        <Form action={create} submitLabel="Create webhook">
          <SelectField label="Signed by" {...signing.bind('scheme')}>
            <Options of={SCHEMES} />
          </SelectField>
          <MainFields {...fields} />
          <Disclosure summary="More settings">
            <ReachFields {...fields} />
            <SecretField {...signing.bind('secret')} />
          </Disclosure>
        </Form>
      )}
    </Dialog>
  );
}

export function EditWebhook({ webhook, onClose }: { webhook: Webhook; onClose: () => void }) {
  const fields = useWebhookFields(webhook);

  async function save() {
    const { events, project_id, ...rest } = fields.edited();
    const body = {
      ...rest,
      events: events === undefined ? undefined : splitWords(events),
      workflow_id: rest.workflow_id === '' ? null : rest.workflow_id,
      project_id: project_id === '' ? null : project_id,
    };
    await unwrap(api.PATCH('/api/webhooks/{id}', { ...byId(webhook.id), body }));
    await refresh('webhooks');
  }

  return (
    <FormDialog
      kind="wide"
      title="Edit webhook"
      submitLabel="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <MainFields {...fields} />
      <ReachFields {...fields} />
    </FormDialog>
  );
}
