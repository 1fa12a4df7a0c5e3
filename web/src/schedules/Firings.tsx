import './schedules.css';
import { formatIn } from './timing';

export function Firings({ items, time_zone }: { items: string[]; time_zone: string }) {
  if (items.length === 0) return <p className="hint">No time that fits is still to come.</p>;
  return (
    <ol className="firings soft" aria-label="Next runs">
      {items.map((moment) => (
        <li key={moment}>{formatIn(time_zone, moment)}</li>
      ))}
    </ol>
  );
}
