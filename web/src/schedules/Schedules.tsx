import { useInfiniteQuery } from '@tanstack/react-query';
import { Bell, CalendarClock, Plus, Repeat } from 'lucide-react';
import { useCanWrite } from '../account/me';
import { itemsOf } from '../api/client';
import type { Schedule } from '../api/types';
import { LinkButton } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Empty, Page } from '../ui/Page';
import { Emblem, OpenButton, RecordRow } from '../ui/Record';
import { Badges } from './Badges';
import { schedulesQuery } from './queries';
import { formatIn } from './timing';

const ICONS = { schedule: <CalendarClock />, reminder: <Bell />, loop: <Repeat /> };

export default function Schedules() {
  const query = useInfiniteQuery(schedulesQuery);
  const schedules = itemsOf(query.data);
  const add = useCanWrite() && (
    <LinkButton tone="primary" icon={Plus} href="/schedules/new">
      New schedule
    </LinkButton>
  );
  return (
    <Page
      title="Schedules"
      intro="An agent does something at the times that you choose."
      action={schedules.length > 0 && add}
    >
      <Loaded query={query}>
        {() =>
          schedules.length === 0 ? (
            <Empty
              title="No schedules yet"
              intro="Have a summary ready each morning, or a check made every hour. In any chat, “remind me on Friday” and /loop make one too."
              action={add}
            />
          ) : (
            <>
              <ul className="records">
                {schedules.map((schedule) => (
                  <ScheduleRow key={schedule.id} schedule={schedule} />
                ))}
              </ul>
              <MoreButton query={query}>Show older schedules</MoreButton>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function ScheduleRow({ schedule }: { schedule: Schedule }) {
  const { id, kind, name, description, at, next_at, time_zone } = schedule;
  const next = next_at && !at ? ` · Next: ${formatIn(time_zone, next_at)}` : '';
  return (
    <RecordRow
      picture={<Emblem>{ICONS[kind]}</Emblem>}
      name={name}
      badges={<Badges schedule={schedule} />}
      detail={description + next}
    >
      <OpenButton href={`/schedules/${id}`} name={name} />
    </RecordRow>
  );
}
