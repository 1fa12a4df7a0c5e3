import './timeline.css';
import { useQuery } from '@tanstack/react-query';
import { api, byId, unwrap } from '../../api/client';
import type { Run, RunStep } from '../../api/types';
import { formatCost, formatCount, formatDuration, formatUsd, plural } from '../../lib/format';
import { Dialog } from '../../ui/Dialog';
import { Loaded } from '../../ui/Loaded';

const KINDS = {
  reply: { label: 'Model', colour: 'plume-0' },
  summary: { label: 'Summary', colour: 'plume-3' },
  tool: { label: 'Tool', colour: 'plume-2' },
  approval: { label: 'Approval', colour: 'plume-1' },
};

/** In percent of the chart, so that the briefest step can be seen. */
const THINNEST_BAR = 1;

export default function Timeline({ runId, onClose }: { runId: string; onClose: () => void }) {
  const timeline = useQuery({
    queryKey: ['runs', runId],
    queryFn: () =>
      Promise.all([
        unwrap(api.GET('/api/runs/{id}', byId(runId))),
        unwrap(api.GET('/api/runs/{id}/timeline', byId(runId))),
      ]),
    gcTime: 0,
  });
  return (
    <Dialog kind="wide" title="Timeline" onClose={onClose}>
      <Loaded query={timeline}>
        {([run, { items }]) =>
          items.length > 0 ? (
            <Chart run={run} steps={items} />
          ) : (
            <p className="soft">No model or tool was called.</p>
          )
        }
      </Loaded>
    </Dialog>
  );
}

const startOf = (step: RunStep) => Date.parse(step.started_at);

function Chart({ run, steps }: { run: Run; steps: RunStep[] }) {
  const start = Math.min(...steps.map(startOf));
  const length = Math.max(...steps.map((step) => startOf(step) + step.milliseconds)) - start;
  const percent = (ms: number) => ((100 - THINNEST_BAR) * ms) / (length || 1);
  const count = (...kinds: string[]) => steps.filter(({ kind }) => kinds.includes(kind)).length;
  return (
    <div className="stack">
      <p className="soft">
        {[
          formatDuration(length),
          plural(count('reply', 'summary'), 'model call'),
          plural(count('tool'), 'tool call'),
          `${formatCount(run.input_tokens + run.output_tokens)} tokens`,
          formatCost(run),
        ].join(' · ')}
      </p>
      <ol className="timeline" tabIndex={0} aria-label="Steps">
        {steps.map((step, place) => (
          <li key={place}>
            <span className="truncate">
              <span className="soft">{KINDS[step.kind].label}</span> {step.name}
            </span>
            <svg className={step.error ? 'failed' : KINDS[step.kind].colour} aria-hidden>
              <rect
                x={`${percent(startOf(step) - start)}%`}
                width={`${percent(step.milliseconds) + THINNEST_BAR}%`}
                height="100%"
                rx="2"
              />
            </svg>
            <span>{formatDuration(step.milliseconds)}</span>
            <span
              className="soft"
              title={`${step.input_tokens} tokens in, ${step.output_tokens} out`}
            >
              {step.usd > 0 && formatUsd(step.usd)}
            </span>
            {step.error && <span className="failed truncate">{step.error}</span>}
          </li>
        ))}
      </ol>
    </div>
  );
}
