import { useQuery } from '@tanstack/react-query';
import { Hash, Plus } from 'lucide-react';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { formatMoment } from '../lib/format';
import { Button } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { Badge, Empty, Page } from '../ui/Page';
import { OpenButton, RecordRow } from '../ui/Record';
import { namesIn } from './members';
import { roomsQuery } from './queries';
import { RoomDialog } from './RoomDialog';

export default function Rooms() {
  const rooms = useQuery(roomsQuery);
  const [adding, setAdding] = useState(false);
  const add = useCanWrite() && (
    <Button tone="primary" icon={Plus} onClick={() => setAdding(true)}>
      New room
    </Button>
  );
  return (
    <Page
      title="Rooms"
      intro="People and several agents in one conversation."
      action={!!rooms.data?.length && add}
    >
      <Loaded query={rooms}>
        {(all) =>
          all.length === 0 ? (
            <Empty
              title="No rooms yet"
              intro="Put a question to several agents at once, or let them work it out between them."
              action={add}
            />
          ) : (
            <ul className="records">
              {all
                .toSorted((a, b) => b.updated_at.localeCompare(a.updated_at))
                .map((room) => (
                  <RecordRow
                    key={room.id}
                    icon={Hash}
                    name={room.name}
                    badges={room.answers.length > 0 && <Badge tone="good">Answering</Badge>}
                    detail={`${namesIn(room)} · ${formatMoment(room.updated_at)}`}
                  >
                    <OpenButton href={`/rooms/${room.id}`} name={room.name} />
                  </RecordRow>
                ))}
            </ul>
          )
        }
      </Loaded>
      {adding && <RoomDialog onClose={() => setAdding(false)} />}
    </Page>
  );
}
