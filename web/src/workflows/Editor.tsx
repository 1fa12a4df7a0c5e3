import './workflows.css';
import { keepPreviousData, useMutation, useQuery } from '@tanstack/react-query';
import { useLocation } from 'wouter';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Workflow, WorkflowTemplate } from '../api/types';
import { useFields, useSettled } from '../lib/hooks';
import { LinkButton } from '../ui/Button';
import { Facts } from '../ui/Facts';
import { CheckField, SelectField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Loaded } from '../ui/Loaded';
import { ErrorNotice } from '../ui/Notice';
import { Disclosure, Page } from '../ui/Page';
import { SourceField } from '../ui/SourceField';
import { Flow } from './Flow';
import { checkQuery, templatesQuery, workflowQuery } from './queries';

const KINDS = {
  'An agent’s turn': 'prompt, and if you like agent, check (a command) and attempts',
  'Your approval': 'approval, and rejected: fail or continue',
  Branch: 'if: { of: a-step, contains: text }, then and else',
  Repeat: 'repeat, until (a test, as for if), max, and exhausted: fail or continue',
  'Side by side': 'parallel, with steps inside it for several in a row',
  'For each': 'for_each (a list, input or a step’s id), do and width',
  References: '{{input}}, {{a-step}}, {{a-step.field}}, {{item}}, {{index}} and {{round}}',
};

/** Without an id, it makes one. */
export default function WorkflowEditor({ id }: { id: string }) {
  return id ? <EditWorkflow id={id} /> : <NewWorkflow />;
}

function NewWorkflow() {
  return (
    <Page title="New workflow" back={{ href: '/workflows', label: 'Workflows' }}>
      <Loaded query={useQuery(templatesQuery)}>
        {(templates) => <Editor templates={templates} />}
      </Loaded>
    </Page>
  );
}

function EditWorkflow({ id }: { id: string }) {
  return (
    <Page title="Edit workflow" back={{ href: `/workflows/${id}`, label: 'The workflow' }}>
      <Loaded query={useQuery(workflowQuery(id))}>
        {(workflow) => <Editor workflow={workflow} />}
      </Loaded>
    </Page>
  );
}

function Preview({ definition }: { definition: string }) {
  const settled = useSettled(definition, 300);
  const { data, error } = useQuery({ ...checkQuery(settled), placeholderData: keepPreviousData });
  return <div>{data ? <Flow outline={data.outline} /> : <ErrorNotice error={error} />}</div>;
}

function Editor({ workflow, templates }: { workflow?: Workflow; templates?: WorkflowTemplate[] }) {
  const [, navigate] = useLocation();
  const { values, change, bind, edited } = useFields({
    definition: (workflow ?? templates?.[0])?.definition ?? '',
    visibility: workflow?.visibility ?? 'private',
  });
  const save = useMutation({
    mutationFn: () =>
      workflow
        ? unwrap(api.PATCH('/api/workflows/{id}', { ...byId(workflow.id), body: edited() }))
        : unwrap(api.POST('/api/workflows', { body: values })),
    onSuccess: async ({ id }) => {
      await refresh('workflows');
      navigate(`/workflows/${id}`);
    },
  });
  const template = templates?.find(({ definition }) => definition === values.definition);
  return (
    <Form
      action={save}
      submitLabel={workflow ? 'Save' : 'Create workflow'}
      buttons={workflow && <LinkButton href={`/workflows/${workflow.id}`}>Cancel</LinkButton>}
    >
      {templates && (
        <SelectField
          label="Start from"
          hint={template?.description ?? 'Choosing a template replaces what you have written.'}
          value={template?.definition ?? ''}
          onValue={(definition) => change({ definition })}
        >
          {!template && <option value="">Your own</option>}
          {templates.map(({ name, definition }) => (
            <option key={name} value={definition}>
              {name}
            </option>
          ))}
        </SelectField>
      )}
      <div className="workflow-editor">
        <SourceField
          label="Definition"
          hint="YAML or JSON. Each step has an id."
          rows={26}
          {...bind('definition')}
        />
        <Preview definition={values.definition} />
      </div>
      <Disclosure summary="Kinds of step">
        <Facts of={KINDS} />
      </Disclosure>
      <CheckField
        label="Show it to the team"
        hint="Others run it as themselves, once they have read and accepted each version."
        value={values.visibility === 'team'}
        onValue={(isShown) => change({ visibility: isShown ? 'team' : 'private' })}
      />
    </Form>
  );
}
