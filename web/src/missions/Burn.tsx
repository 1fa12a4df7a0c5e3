import './missions.css';
import { useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { BurnPoint, Mission } from '../api/types';
import { formatMoment } from '../lib/format';
import { ErrorNotice } from '../ui/Notice';
import { Section } from '../ui/Page';
import { BudgetBar } from '../usage/BudgetBar';
import { formatUsed, type Measure, MEASURES } from './measures';
import { burnQuery } from './queries';

/** A cap further above the spending than this would flatten the line, so it is left off. */
const MOST_HEADROOM = 10;

function useNow(ticking: boolean): number {
  const [now, setNow] = useState(0);
  useEffect(() => {
    if (!ticking) return;
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, [ticking]);
  return now;
}

/** `asOf` is when the mission was read: its clock has run on since. */
export function Burn({ mission, asOf }: { mission: Mission; asOf: number }) {
  const { budget, status } = mission;
  const burn = useQuery(burnQuery(mission.id));
  const now = useNow(status === 'running');
  const since = status === 'running' ? Math.max(0, now - asOf) / 1000 : 0;
  const used = { ...mission.used, seconds: mission.used.seconds + since };
  const charted = used.usd > 0 && (budget.usd || !budget.tokens) ? 'usd' : 'tokens';
  return (
    <Section title="Budget">
      <dl className="mission-meters">
        {(Object.keys(MEASURES) as Measure[]).map((measure) => (
          <Meter key={measure} measure={measure} used={used} cap={budget[measure] ?? null} />
        ))}
      </dl>
      {used.unpriced && <p className="hint">The cost leaves out a model with no known price.</p>}
      <ErrorNotice error={burn.error} />
      {burn.data && <Chart points={burn.data} measure={charted} cap={budget[charted] ?? null} />}
    </Section>
  );
}

interface MeterProps {
  measure: Measure;
  used: Mission['used'];
  cap: number | null;
}

function Meter({ measure, used, cap }: MeterProps) {
  const { label, format } = MEASURES[measure];
  const amount = formatUsed(used, measure);
  const limit = cap === null ? 'no cap' : `of ${format(cap)}`;
  return (
    <div>
      <dt className="hint">{label}</dt>
      <dd>
        <strong>{amount}</strong> <span className="hint">{limit}</span>
        {cap !== null && (
          <BudgetBar name={label} inWords={`${amount} ${limit}`} cap={cap} spent={used[measure]} />
        )}
      </dd>
    </div>
  );
}

interface ChartProps {
  points: BurnPoint[];
  measure: 'usd' | 'tokens';
  cap: number | null;
}

/** The running total, which steps up at each model call. */
function Chart({ points, measure, cap }: ChartProps) {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last || points.length < 2 || last[measure] === 0) return null;

  const { label, format } = MEASURES[measure];
  const total = last[measure];
  const showsCap = cap !== null && cap >= total && cap <= total * MOST_HEADROOM;
  const top = showsCap ? cap : total;
  const start = Date.parse(first.at);
  const span = Date.parse(last.at) - start || 1;
  // The last step ends short of the edge, so that it has a width.
  const steps = points
    .map(
      (point) =>
        `H${(96 * (Date.parse(point.at) - start)) / span}V${100 - (100 * point[measure]) / top}`,
    )
    .join('');
  return (
    <figure className="stack tight">
      <figcaption className="hint">{label} over time</figcaption>
      <div className="day-chart burn-chart hint">
        <div className="day-scale" aria-hidden>
          <span>{showsCap ? `Cap ${format(top)}` : format(top)}</span>
          <span>{format(0)}</span>
        </div>
        <svg
          className={showsCap ? 'capped' : undefined}
          role="img"
          aria-label={`${label} rose to ${format(total)} by ${formatMoment(last.at)}.`}
          viewBox="0 0 100 100"
          preserveAspectRatio="none"
        >
          <path d={`M0 100${steps}H100V100`} opacity="0.15" />
          <path d={`M0 100${steps}H100`} className="burn-line" />
        </svg>
        <div className="day-ends" aria-hidden>
          <span>{formatMoment(first.at)}</span>
          <span>{formatMoment(last.at)}</span>
        </div>
      </div>
    </figure>
  );
}
