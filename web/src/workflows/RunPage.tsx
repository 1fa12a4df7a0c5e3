import './workflows.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { RotateCw, Square } from 'lucide-react';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { useCanWrite } from '../account/me';
import { forget, refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { WorkflowRun, WorkflowStep } from '../api/types';
import { useWorkflowApprovals } from '../inbox/queries';
import { formatMoment } from '../lib/format';
import { Markdown } from '../markdown/Markdown';
import { Button, LinkButton } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { Found } from '../ui/Found';
import { Notice, toastError } from '../ui/Notice';
import { Disclosure, Page, Section } from '../ui/Page';
import { StatusBadge } from '../ui/Status';
import { Approval } from './Approval';
import { Flow } from './Flow';
import { runQuery, stepsQuery } from './queries';
import { SOURCES } from './sources';

export default function RunPage({ id }: { id: string }) {
  const canWrite = useCanWrite();
  const approvals = useWorkflowApprovals().filter(({ run_id }) => run_id === id);
  return (
    <Found noun="run" list="/workflows" query={useQuery(runQuery(id))}>
      {(run) => (
        <Page
          title={run.name}
          back={
            run.workflow_id
              ? { href: `/workflows/${run.workflow_id}`, label: 'The workflow' }
              : { href: '/workflows', label: 'Workflows' }
          }
          intro={
            <>
              <StatusBadge status={run.status} /> {SOURCES[run.source]} ·{' '}
              {formatMoment(run.created_at)}
            </>
          }
          action={canWrite && <Controls {...run} />}
        >
          {run.reason && <Notice>{run.reason}</Notice>}
          {run.error && (
            <Notice tone={run.status === 'failed' ? 'error' : 'info'}>{run.error}</Notice>
          )}
          {approvals.length > 0 && (
            <ul className="stack">
              {approvals.map((approval) => (
                <Approval key={approval.id} approval={approval}>
                  <h2>{approval.step}</h2>
                </Approval>
              ))}
            </ul>
          )}
          {run.result && (
            <Section title="Result">
              <Markdown text={run.result} growing={false} />
            </Section>
          )}
          <Steps {...run} />
          <Disclosure summary="Input and definition">
            {run.input && <pre className="workflow-text">{run.input}</pre>}
            <pre className="workflow-text">{run.definition}</pre>
          </Disclosure>
        </Page>
      )}
    </Found>
  );
}

function Controls({ id, name, status, finished_at }: WorkflowRun) {
  const [, navigate] = useLocation();
  const steer = useMutation({
    mutationFn: (verb: 'cancel' | 'retry') =>
      unwrap(api.POST(`/api/workflow-runs/{id}/${verb}`, byId(id))),
    onSuccess: () => refresh('workflows'),
    onError: toastError,
  });
  async function remove() {
    await unwrap(api.DELETE('/api/workflow-runs/{id}', byId(id)));
    navigate('/workflows');
    await forget('workflows', 'runs', id);
  }
  return (
    <div className="row">
      {status !== 'completed' && (
        <Button
          small
          icon={finished_at ? RotateCw : Square}
          busy={steer.isPending}
          onClick={() => steer.mutate(finished_at ? 'retry' : 'cancel')}
        >
          {finished_at ? 'Retry from there' : 'Cancel run'}
        </Button>
      )}
      <DeleteButton name={`this run of ${name}`} onDelete={remove}>
        It stops, and its results and its steps’ chats are gone for good.
      </DeleteButton>
    </div>
  );
}

/** Until one is chosen in the drawing, it lists the turns and approvals. */
function Steps({ id, outline }: WorkflowRun) {
  const [selected, setSelected] = useState<string>();
  const reached = useQuery(stepsQuery(id)).data ?? [];
  const holders = new Set(outline.map(({ parent }) => parent));
  const shown = reached.filter(({ step }) => (selected ? step === selected : !holders.has(step)));
  return (
    <Section
      title="Steps"
      intro={outline.find((step) => step.id === selected)?.summary}
      action={
        selected && (
          <Button small onClick={() => setSelected(undefined)}>
            Show all
          </Button>
        )
      }
    >
      <div className="workflow-run">
        <Flow outline={outline} reached={reached} selected={selected} onSelect={setSelected} />
        <ol className="stack" aria-label="Steps so far">
          {shown.map((step) => (
            <StepRow key={step.id} {...step} isOpen={Boolean(selected)} />
          ))}
          {selected && shown.length === 0 && <li className="hint">The run has not been here.</li>}
        </ol>
      </div>
    </Section>
  );
}

function StepRow({ isOpen, ...step }: WorkflowStep & { isOpen: boolean }) {
  const { round, index, item, attempts, result, error, chat_id } = step;
  const place = [
    round && `Round ${round}`,
    index && `Item ${index}: ${item}`,
    attempts > 1 && `Attempt ${attempts}`,
  ].filter(Boolean);
  return (
    <li className="stack tight">
      <div className="row wrap">
        <strong>{step.step}</strong>
        <StatusBadge status={step.status} />
        <span className="grow" />
        {chat_id && (
          <LinkButton small tone="quiet" href={`/chats/${chat_id}`}>
            Open its chat
          </LinkButton>
        )}
      </div>
      {place.length > 0 && <p className="hint truncate">{place.join(' · ')}</p>}
      {error && <p className="workflow-brief soft">{error}</p>}
      {result &&
        (isOpen ? (
          <Markdown text={step.result_is_cut ? `${result}…` : result} growing={false} />
        ) : (
          <p className="workflow-brief soft">{result}</p>
        ))}
    </li>
  );
}
