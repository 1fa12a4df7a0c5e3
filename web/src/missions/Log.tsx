import './missions.css';
import { useInfiniteQuery } from '@tanstack/react-query';
import {
  CircleDot,
  CircleX,
  Flag,
  Hand,
  RotateCcw,
  Scale,
  TriangleAlert,
  Waves,
} from 'lucide-react';
import { itemsOf } from '../api/client';
import { formatMoment } from '../lib/format';
import { Markdown } from '../markdown/Markdown';
import { MoreButton } from '../ui/MoreButton';
import { Disclosure, Section } from '../ui/Page';
import { milestonesQuery, reportsQuery } from './queries';

const KINDS = {
  progress: { name: 'Milestone', Icon: Flag },
  claim: { name: 'The agent says it is done', Icon: Hand },
  surrender: { name: 'The agent gives up', Icon: CircleX },
  check: { name: 'Check', Icon: Scale },
  status: { name: 'Status', Icon: CircleDot },
  wave: { name: 'Waves', Icon: Waves },
  error: { name: 'Error', Icon: TriangleAlert },
  recovery: { name: 'Recovery', Icon: RotateCcw },
};

export function Milestones({ id }: { id: string }) {
  const query = useInfiniteQuery(milestonesQuery(id));
  const milestones = query.data?.pages.flatMap(({ items }) => items);
  return (
    <Section title="Timeline">
      {milestones?.length === 0 && <p className="hint">Milestones appear here once it starts.</p>}
      {!!milestones?.length && (
        <ol className="milestones" aria-label="Milestones, the newest first">
          {milestones.map(({ id, kind, text, created_at }) => {
            const { name, Icon } = KINDS[kind];
            return (
              <li key={id} className={kind}>
                <Icon />
                <div className="grow">
                  <p className="hint">
                    {name} · {formatMoment(created_at)}
                  </p>
                  <p className="milestone-text">{text}</p>
                </div>
              </li>
            );
          })}
        </ol>
      )}
      <MoreButton query={query}>Show earlier milestones</MoreButton>
    </Section>
  );
}

export function Reports({ id }: { id: string }) {
  const query = useInfiniteQuery(reportsQuery(id));
  const reports = itemsOf(query.data);
  if (reports.length === 0 && !query.error) return null;
  return (
    <Section title="Reports">
      {reports.map(({ id, text, final, created_at }, place) => (
        <Disclosure
          key={id}
          startsOpen={place === 0}
          summary={`${final ? 'Final report' : 'Report'} of ${formatMoment(created_at)}`}
        >
          <Markdown text={text} growing={false} />
        </Disclosure>
      ))}
      <MoreButton query={query}>Show earlier reports</MoreButton>
    </Section>
  );
}
