import type { HealthReport } from '../api/types';
import { capitalize, formatMoment } from '../lib/format';
import { Notice } from '../ui/Notice';
import { Badge, Section } from '../ui/Page';
import { Prose } from '../ui/Prose';

/** The worst first. */
const STATES = [
  { state: 'failure', label: 'Failure', tone: 'bad' },
  { state: 'warning', label: 'Warning', tone: 'warm' },
  { state: 'ok', label: 'OK', tone: 'good' },
  { state: 'skipped', label: 'Skipped', tone: '' },
] as const;

export function Verdict({ report: { state, findings } }: { report: HealthReport }) {
  const failures = findings.filter((finding) => finding.state === 'failure');
  if (failures.length > 0)
    return (
      <Notice tone="error">
        {failures.map(({ check, summary }) => (
          <p key={check + summary}>
            <strong>{capitalize(check)}:</strong> <Prose text={summary} />
          </p>
        ))}
      </Notice>
    );
  if (state === 'warning') return <Notice>Covey is running, but something needs a look.</Notice>;
  return <Notice tone="success">All is well, and no work is stuck.</Notice>;
}

export function Checks({ findings }: Pick<HealthReport, 'findings'>) {
  return (
    <Section title="Checks">
      <ul className="health-checks">
        {STATES.flatMap(({ state, label, tone }) =>
          findings
            .filter((finding) => finding.state === state)
            .map(({ check, summary, advice }) => (
              <li key={check + summary}>
                <strong>{capitalize(check)}</strong>
                <div>
                  <p>
                    <Prose text={summary} />
                  </p>
                  {advice && (
                    <p className="hint">
                      <Prose text={advice} />
                    </p>
                  )}
                </div>
                <Badge tone={tone}>{label}</Badge>
              </li>
            )),
        )}
      </ul>
    </Section>
  );
}

export function StuckWork({ stuck }: Pick<HealthReport, 'stuck'>) {
  return (
    <Section title="Stuck work">
      <ul className="health-checks">
        {stuck.map(({ kind, count, since, example_id, summary, advice }) => (
          <li key={kind}>
            <strong>{capitalize(kind)}</strong>
            <div>
              <p>{summary}</p>
              <p className="hint">{advice}</p>
              <p className="hint">
                Since {formatMoment(since)}. In the logs: <code>{example_id}</code>
              </p>
            </div>
            <Badge tone="warm">{count}</Badge>
          </li>
        ))}
      </ul>
    </Section>
  );
}
