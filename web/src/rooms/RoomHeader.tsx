import { Ellipsis, LogOut, Settings, Trash2, Users } from 'lucide-react';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { useCanWrite, useMe } from '../account/me';
import { forget } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Room } from '../api/types';
import { IconButton } from '../ui/Button';
import { DeleteDialog } from '../ui/DeleteButton';
import { Dialog, FormDialog } from '../ui/Dialog';
import { Menu, MenuItem } from '../ui/Menu';
import { namesIn } from './members';
import { RoomDialog } from './RoomDialog';

export function RoomHeader({ room }: { room: Room }) {
  const [, navigate] = useLocation();
  const [open, setOpen] = useState<'settings' | 'members' | 'delete' | 'leave'>();
  const canWrite = useCanWrite();
  const isOwner = useMe().id === room.owner_id && canWrite;
  const close = () => setOpen(undefined);

  async function goAfter(call: Promise<unknown>) {
    await call;
    navigate('/rooms', { replace: true });
    await forget('rooms', room.id);
  }

  return (
    <header className="chat-header">
      <div className="grow">
        <h1 className="truncate">{room.name}</h1>
        <p className="hint truncate">{namesIn(room)}</p>
      </div>
      <Menu align="end" trigger={<IconButton label="Room options" icon={Ellipsis} />}>
        {isOwner ? (
          <>
            <MenuItem onSelect={() => setOpen('settings')}>
              <Settings />
              Members and settings
            </MenuItem>
            <MenuItem onSelect={() => setOpen('delete')}>
              <Trash2 />
              Delete
            </MenuItem>
          </>
        ) : (
          <MenuItem onSelect={() => setOpen('members')}>
            <Users />
            Members
          </MenuItem>
        )}
        {!isOwner && canWrite && (
          <MenuItem onSelect={() => setOpen('leave')}>
            <LogOut />
            Leave
          </MenuItem>
        )}
      </Menu>
      {open === 'settings' && <RoomDialog room={room} onClose={close} />}
      {open === 'members' && <Members room={room} onClose={close} />}
      {open === 'delete' && (
        <DeleteDialog
          name={room.name}
          onDelete={() => goAfter(unwrap(api.DELETE('/api/rooms/{id}', byId(room.id))))}
          onClose={close}
        >
          Everything that was said in it is removed, for all its members.
        </DeleteDialog>
      )}
      {open === 'leave' && (
        <FormDialog
          danger
          title={`Leave “${room.name}”?`}
          submitLabel="Leave"
          onSubmit={() => goAfter(unwrap(api.POST('/api/rooms/{id}/leave', byId(room.id))))}
          onClose={close}
        >
          <p className="soft">Your messages stay. Only its owner can let you in again.</p>
        </FormDialog>
      )}
    </header>
  );
}

function Members({ room, onClose }: { room: Room; onClose: () => void }) {
  const people = room.people.map(({ id, name }) =>
    id === room.owner_id ? `${name} (owner)` : name,
  );
  return (
    <Dialog title="Members" onClose={onClose}>
      <div className="stack tight">
        <p>
          <strong>Agents:</strong> {room.agents.map(({ name }) => name).join(', ') || 'none'}
        </p>
        <p>
          <strong>People:</strong> {people.join(', ')}
        </p>
      </div>
    </Dialog>
  );
}
