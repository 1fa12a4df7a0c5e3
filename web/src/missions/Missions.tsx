import { useInfiniteQuery } from '@tanstack/react-query';
import { Plus, Target } from 'lucide-react';
import { useCanWrite } from '../account/me';
import { itemsOf } from '../api/client';
import type { Mission } from '../api/types';
import { firstSentence, formatMoment, plural } from '../lib/format';
import { LinkButton } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Empty, Page } from '../ui/Page';
import { OpenButton, RecordRow } from '../ui/Record';
import { StatusBadge } from '../ui/Status';
import { formatUsed } from './measures';
import { missionsQuery } from './queries';

export default function Missions() {
  const query = useInfiniteQuery(missionsQuery);
  const missions = itemsOf(query.data);
  const add = useCanWrite() && (
    <LinkButton tone="primary" icon={Plus} href="/missions/new">
      New mission
    </LinkButton>
  );
  return (
    <Page
      title="Missions"
      intro="An agent works towards a goal, turn after turn, within your caps."
      action={missions.length > 0 && add}
    >
      <Loaded query={query}>
        {() =>
          missions.length === 0 ? (
            <Empty
              title="No missions yet"
              intro="Give an agent a job that takes more than one reply, and get a report when it is done. Typing /goal in a chat starts one too."
              action={add}
            />
          ) : (
            <>
              <ul className="records">
                {missions.map((mission) => (
                  <MissionRow key={mission.id} mission={mission} />
                ))}
              </ul>
              <MoreButton query={query}>Show older missions</MoreButton>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function MissionRow({ mission }: { mission: Mission }) {
  const { id, title, status, used, reason, changed_at } = mission;
  const use = status === 'draft' ? [] : [plural(used.turns, 'turn'), formatUsed(used, 'usd')];
  const why = status === 'paused' && reason ? [firstSentence(reason)] : [];
  return (
    <RecordRow
      icon={Target}
      name={title}
      badges={<StatusBadge status={mission.status} />}
      detail={[formatMoment(changed_at), ...use, ...why].join(' · ')}
    >
      <OpenButton href={`/missions/${id}`} name={title} />
    </RecordRow>
  );
}
