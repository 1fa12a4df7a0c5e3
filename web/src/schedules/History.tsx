import './schedules.css';
import { useInfiniteQuery } from '@tanstack/react-query';
import { itemsOf } from '../api/client';
import type { Occurrence, Schedule } from '../api/types';
import { RunLinks } from '../autonomy/RunLinks';
import { DELIVERY_STATUSES } from '../connectors/statuses';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Badge, Section } from '../ui/Page';
import { RecordRow } from '../ui/Record';
import { historyQuery } from './queries';
import { formatIn } from './timing';

/** By the status of its run or, if it has none, by its outcome. */
const RESULTS = {
  queued: { name: 'Queued', tone: '' },
  running: { name: 'Running', tone: 'good' },
  waiting: { name: 'Waiting', tone: 'warm' },
  completed: { name: 'Done', tone: 'good' },
  failed: { name: 'Failed', tone: 'bad' },
  cancelled: { name: 'Stopped', tone: '' },
  run: { name: 'Ran', tone: '' },
  merged: { name: 'Merged', tone: 'warm' },
  skipped: { name: 'Skipped', tone: 'warm' },
} as const;

export function History({ schedule: { id, time_zone } }: { schedule: Schedule }) {
  const query = useInfiniteQuery(historyQuery(id));
  const occurrences = itemsOf(query.data);
  return (
    <Section title="History">
      <Loaded query={query}>
        {() =>
          occurrences.length === 0 ? (
            <p className="hint">Each time that it is due appears here, whether or not it runs.</p>
          ) : (
            <ul className="records occurrences" aria-label="History">
              {occurrences.map((occurrence) => (
                <OccurrenceRow key={occurrence.id} occurrence={occurrence} zone={time_zone} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <MoreButton query={query}>Show earlier times</MoreButton>
    </Section>
  );
}

function OccurrenceRow({ occurrence, zone }: { occurrence: Occurrence; zone: string }) {
  const { due_at, last_due_at, count, manual, reason, error } = occurrence;
  const result = RESULTS[occurrence.run_status ?? occurrence.outcome];
  const delivery = occurrence.delivery && DELIVERY_STATUSES[occurrence.delivery];
  const details = [
    manual && 'Run by hand.',
    count > 1 && `${count.toLocaleString()} times, up to ${formatIn(zone, last_due_at)}.`,
    reason,
    error,
    occurrence.delivery_error,
  ];
  return (
    <RecordRow
      name={formatIn(zone, due_at)}
      badges={
        <>
          <Badge tone={result.tone}>{result.name}</Badge>
          {delivery && <Badge tone={delivery.tone}>Delivery: {delivery.name.toLowerCase()}</Badge>}
        </>
      }
      detail={details.filter(Boolean).join(' ')}
    >
      <RunLinks {...occurrence} />
    </RecordRow>
  );
}
