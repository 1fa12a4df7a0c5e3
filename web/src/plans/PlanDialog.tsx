import './plans.css';
import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { usableAgentsQuery } from '../agents/queries';
import { api, unwrap } from '../api/client';
import type { Input, PlanStep } from '../api/types';
import { plural } from '../lib/format';
import { useFields } from '../lib/hooks';
import { shown } from '../tasks/queries';
import { Dialog, FormDialog } from '../ui/Dialog';
import { CheckField, NamedOptions, SelectField } from '../ui/Field';
import { Loaded } from '../ui/Loaded';
import { ErrorNotice } from '../ui/Notice';
import { Badge } from '../ui/Page';

const TITLE = 'Turn a plan into tasks';

type Split = NonNullable<Input<'plans_preview'>['split']>;

interface Props {
  /** Without one, the person's own folder and board. */
  projectId?: string;
  onClose: () => void;
}

export default function PlanDialog(props: Props) {
  const query = { project_id: props.projectId };
  const plans = useQuery({
    queryKey: ['plans', query],
    queryFn: async () => (await unwrap(api.GET('/api/plans', { params: { query } }))).items,
    gcTime: 0,
  });
  if (plans.data?.length) return <Importer {...props} paths={plans.data.map(({ path }) => path)} />;
  return (
    <Dialog kind="wide" title={TITLE} onClose={props.onClose}>
      <Loaded query={plans}>
        {() => (
          <p className="soft">
            There is no plan under <code>plans/</code> yet. Put a chat into Plan mode, and ask for
            one.
          </p>
        )}
      </Loaded>
    </Dialog>
  );
}

function Importer({ projectId, paths, onClose }: Props & { paths: string[] }) {
  const [, navigate] = useLocation();
  const agents = useQuery(usableAgentsQuery).data ?? [];
  const { values, bind } = useFields({
    path: paths[0] ?? '',
    agent: '',
    in_order: true,
    queues: false,
  });
  const [split, setSplit] = useState<Split>('auto');
  const source = { project_id: projectId, path: values.path, split };
  const steps = useQuery({
    queryKey: ['plans', 'preview', source],
    queryFn: async () => (await unwrap(api.POST('/api/plans/preview', { body: source }))).items,
    gcTime: 0,
  });
  const [ticks, setTicks] = useState<Record<string, boolean>>({});
  const isChosen = (step: PlanStep) => !step.task_id && (ticks[step.id] ?? !step.done);
  const only = steps.data?.filter(isChosen).map(({ id }) => id) ?? [];

  async function add() {
    if (only.length === 0) throw new Error('Tick at least one step.');
    const { agent, in_order, queues } = values;
    const status = agent && queues ? 'queued' : 'backlog';
    const body = { ...source, only, in_order, agent_id: agent || undefined, status } as const;
    await shown(
      unwrap(api.POST('/api/plans/import', { body })).finally(() => void steps.refetch()),
    );
    navigate(projectId ? `/tasks?board=${projectId}` : '/tasks');
  }

  return (
    <FormDialog
      kind="wide"
      title={TITLE}
      submitLabel={`Add ${plural(only.length, 'task')}`}
      onSubmit={add}
      onClose={onClose}
    >
      <div className="columns">
        <SelectField label="Plan" {...bind('path')}>
          {paths.map((path) => (
            <option key={path}>{path}</option>
          ))}
        </SelectField>
        <SelectField label="One task for each" value={split} onValue={setSplit}>
          <option value="auto">Step, as found</option>
          <option value="items">List item</option>
          <option value="headings">Heading</option>
        </SelectField>
      </div>
      <ErrorNotice error={steps.error} />
      {steps.data && (
        <ul className="plan-steps" aria-label="Steps">
          {steps.data.map((step) => (
            <li key={step.id}>
              <label className="row" title={step.description.slice(0, 600)}>
                <input
                  type="checkbox"
                  disabled={!!step.task_id}
                  checked={isChosen(step)}
                  onChange={({ target }) => setTicks({ ...ticks, [step.id]: target.checked })}
                />
                <span className="grow">{step.title}</span>
                {step.task_key ? (
                  <Badge tone="good">{step.task_key}</Badge>
                ) : (
                  step.done && <Badge>Done</Badge>
                )}
              </label>
            </li>
          ))}
        </ul>
      )}
      <SelectField label="Agent" {...bind('agent')}>
        <option value="">Nobody yet</option>
        <NamedOptions of={agents} />
      </SelectField>
      <CheckField label="In order" hint="Each waits for the one before." {...bind('in_order')} />
      {values.agent && (
        <CheckField
          label="Queue them now"
          hint="Otherwise they stay in the backlog."
          {...bind('queues')}
        />
      )}
    </FormDialog>
  );
}
