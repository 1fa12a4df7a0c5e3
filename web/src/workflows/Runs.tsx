import { useInfiniteQuery } from '@tanstack/react-query';
import { itemsOf } from '../api/client';
import { firstSentence, formatMoment } from '../lib/format';
import { LinkButton } from '../ui/Button';
import { MoreButton } from '../ui/MoreButton';
import { Section } from '../ui/Page';
import { RecordRow } from '../ui/Record';
import { StatusBadge } from '../ui/Status';
import { runsQuery } from './queries';
import { SOURCES } from './sources';

/** The person's runs, of one workflow or of all. */
export function Runs({ workflowId }: { workflowId?: string }) {
  const query = useInfiniteQuery(runsQuery(workflowId));
  const runs = itemsOf(query.data);
  if (runs.length === 0 && !query.error) return null;
  return (
    <Section title="Your runs">
      <ul className="records">
        {runs.map(({ id, name, status, source, error, created_at }) => (
          <RecordRow
            key={id}
            name={name}
            badges={<StatusBadge status={status} />}
            detail={[formatMoment(created_at), error ? firstSentence(error) : SOURCES[source]].join(
              ' · ',
            )}
          >
            <LinkButton small href={`/workflows/runs/${id}`}>
              Open run
            </LinkButton>
          </RecordRow>
        ))}
      </ul>
      <MoreButton query={query}>Show older runs</MoreButton>
    </Section>
  );
}
