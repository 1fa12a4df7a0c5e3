import { useInfiniteQuery } from '@tanstack/react-query';
import { Plus, Waypoints } from 'lucide-react';
import { useCanWrite } from '../account/me';
import { formatMoment, plural } from '../lib/format';
import { LinkButton } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Emblem, Empty, RecordRow } from '../ui/Page';
import { WorkFrame } from '../work/WorkFrame';
import { SwarmBadges } from './Badges';
import { swarmsQuery, type SwarmSummary } from './queries';

export function Swarms() {
  const query = useInfiniteQuery(swarmsQuery);
  const swarms = query.data?.pages.flatMap(({ items }) => items) ?? [];
  const add = useCanWrite() && (
    <LinkButton tone="primary" icon={Plus} href="/swarms/new">
      New swarm
    </LinkButton>
  );
  return (
    <WorkFrame
      title="Swarms"
      intro="Agents that write to each other, along the edges that you draw."
      action={swarms.length > 0 && add}
    >
      <Loaded query={query}>
        {() =>
          swarms.length === 0 ? (
            <Empty
              title="No swarms yet"
              intro="Have one agent sort requests and another answer them, or a hundred share a job. You can rehearse it first, at no cost."
              action={add}
            />
          ) : (
            <>
              <ul className="records">
                {swarms.map((swarm) => (
                  <SwarmRow key={swarm.id} swarm={swarm} />
                ))}
              </ul>
              <MoreButton query={query}>Show more swarms</MoreButton>
            </>
          )
        }
      </Loaded>
    </WorkFrame>
  );
}

function SwarmRow({ swarm }: { swarm: SwarmSummary }) {
  const { id, name, n_agents, n_objects, created_at } = swarm;
  const objects = n_objects > 0 ? [plural(n_objects, 'object')] : [];
  return (
    <RecordRow
      picture={
        <Emblem>
          <Waypoints />
        </Emblem>
      }
      name={name}
      badges={<SwarmBadges swarm={swarm} />}
      detail={[plural(n_agents, 'agent'), ...objects, formatMoment(created_at)].join(' · ')}
    >
      <LinkButton small href={`/swarms/${id}`}>
        Open<span className="unseen"> {name}</span>
      </LinkButton>
    </RecordRow>
  );
}
