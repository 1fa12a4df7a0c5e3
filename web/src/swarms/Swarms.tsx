import { useInfiniteQuery } from '@tanstack/react-query';
import { Plus, Waypoints } from 'lucide-react';
import { useCanWrite } from '../account/me';
import { itemsOf } from '../api/client';
import { formatMoment, plural } from '../lib/format';
import { LinkButton } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Empty, Page } from '../ui/Page';
import { OpenButton, RecordRow } from '../ui/Record';
import { SwarmBadges } from './Badges';
import { swarmsQuery, type SwarmSummary } from './queries';

export default function Swarms() {
  const query = useInfiniteQuery(swarmsQuery);
  const swarms = itemsOf(query.data);
  const add = useCanWrite() && (
    <LinkButton tone="primary" icon={Plus} href="/swarms/new">
      New swarm
    </LinkButton>
  );
  return (
    <Page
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
    </Page>
  );
}

function SwarmRow({ swarm }: { swarm: SwarmSummary }) {
  const { id, name, n_agents, n_objects, created_at } = swarm;
  const objects = n_objects > 0 ? [plural(n_objects, 'object')] : [];
  return (
    <RecordRow
      icon={Waypoints}
      name={name}
      badges={<SwarmBadges swarm={swarm} />}
      detail={[plural(n_agents, 'agent'), ...objects, formatMoment(created_at)].join(' · ')}
    >
      <OpenButton href={`/swarms/${id}`} name={name} />
    </RecordRow>
  );
}
