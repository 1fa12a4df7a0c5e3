import './usage.css';
import type { UsageGroup } from '../api/types';
import { formatShortDay } from './days';
import { costOf, inWords, type Measure } from './measures';

/** The rest are in the table. */
const MOST_BARS = 8;
/** In percent of a chart, so that the least spending can be seen. */
const THINNEST_BAR = 1;

interface Props {
  groups: UsageGroup[];
  measure: Measure;
}

const percentOf = (value: number, most: number) =>
  value > 0 ? Math.max(THINNEST_BAR, (100 * value) / most) : 0;

/** A column for each of `days`. */
export function DayChart({ groups, measure, days }: Props & { days: string[] }) {
  const peak = groups.toSorted((a, b) => measure.of(b) - measure.of(a))[0];
  if (!peak) return null;
  const most = measure.of(peak);
  const width = 100 / days.length;
  const ends = days.filter((_, place) => place === 0 || place === days.length - 1);
  return (
    <div className="day-chart hint">
      <div className="day-scale" aria-hidden>
        <span>{measure.format(most)}</span>
        <span>{measure.format(0)}</span>
      </div>
      <svg
        role="img"
        aria-label={`${measure.label} by day. The most was ${inWords(measure, peak)}, on ${formatShortDay(peak.label)}.`}
      >
        {groups.map((group) => {
          const height = percentOf(measure.of(group), most);
          return (
            <rect
              key={group.label}
              x={`${(days.indexOf(group.label) + 0.15) * width}%`}
              y={`${100 - height}%`}
              width={`${0.7 * width}%`}
              height={`${height}%`}
              rx="2"
            >
              <title>{`${formatShortDay(group.label)}: ${inWords(measure, group)}`}</title>
            </rect>
          );
        })}
      </svg>
      <div className="day-ends" aria-hidden>
        {ends.map((day) => (
          <span key={day}>{formatShortDay(day)}</span>
        ))}
      </div>
    </div>
  );
}

/** A bar for each of the largest groups. */
export function RankChart({ groups, measure }: Props) {
  const shown = groups.toSorted((a, b) => measure.of(b) - measure.of(a)).slice(0, MOST_BARS);
  const most = Math.max(...shown.map(measure.of));
  return (
    <>
      <ol className="rank-chart">
        {shown.map((group) => (
          <li key={group.key}>
            <span className="truncate" title={group.label}>
              {group.label}
            </span>
            <svg aria-hidden>
              <rect width={`${percentOf(measure.of(group), most)}%`} height="100%" rx="2" />
            </svg>
            <span>{inWords(measure, group)}</span>
          </li>
        ))}
      </ol>
      {groups.length > shown.length && (
        <p className="hint">And {groups.length - shown.length} more, in the table.</p>
      )}
    </>
  );
}

const COUNTS = [
  ['Calls', 'calls'],
  ['Tokens in', 'input_tokens'],
  ['Cached', 'cached_tokens'],
  ['Tokens out', 'output_tokens'],
  ['Reasoning', 'reasoning_tokens'],
] as const;

export function UsageTable({ noun, groups }: { noun: string; groups: UsageGroup[] }) {
  return (
    <div className="usage-table" role="group" aria-label={`Usage by ${noun}`} tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th scope="col">{noun}</th>
            <th scope="col">Cost</th>
            {COUNTS.map(([heading]) => (
              <th key={heading} scope="col">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {groups.map((group) => (
            <tr key={group.key}>
              <th scope="row">{group.label}</th>
              <td>{costOf(group)}</td>
              {COUNTS.map(([, name]) => (
                <td key={name}>{group[name].toLocaleString()}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
