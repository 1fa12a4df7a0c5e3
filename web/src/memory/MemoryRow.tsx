import { useMutation } from '@tanstack/react-query';
import { Pencil, Pin, PinOff, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { useMe } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Memory } from '../api/types';
import { formatDay } from '../lib/format';
import { IconButton } from '../ui/Button';
import { FormDialog } from '../ui/Dialog';
import { toastError } from '../ui/Notice';
import { Badge } from '../ui/Page';
import { FromChat } from './FromChat';

const VERBS = { person: 'Written', chat: 'Saved', reflection: 'From reflection' };

export function MemoryRow({ memory, onEdit }: { memory: Memory; onEdit: () => void }) {
  const { text, scope, source, pinned, times } = memory;
  const author = memory.owner_id === useMe().id ? 'you' : memory.owner_name;
  return (
    <li className="record">
      <div className="record-text">
        <p className="memory-text">{text}</p>
        <div className="row wrap hint">
          {pinned && <Badge tone="warm">Pinned</Badge>}
          {scope !== 'private' && <Badge>{memory.project_name ?? 'Team'}</Badge>}
          <span>
            {VERBS[source]} {source === 'person' && `by ${author}`}
            {source === 'chat' && `by an agent for ${author}`}
            <FromChat {...memory} /> · {formatDay(memory.created_at)}
            {times > 1 && ` · saved ${times} times`}
          </span>
        </div>
      </div>
      {memory.can_edit && <Buttons memory={memory} onEdit={onEdit} />}
    </li>
  );
}

function Buttons({ memory, onEdit }: { memory: Memory; onEdit: () => void }) {
  const { id, pinned } = memory;
  const [asking, setAsking] = useState(false);
  const pin = useMutation({
    mutationFn: () =>
      unwrap(api.PATCH('/api/memories/{id}', { ...byId(id), body: { pinned: !pinned } })),
    onSuccess: () => refresh('memories'),
    onError: toastError,
  });

  async function forget() {
    await unwrap(api.DELETE('/api/memories/{id}', byId(id)));
    await Promise.all([refresh('memories'), refresh('sources')]);
  }

  return (
    <div className="record-buttons">
      <IconButton
        small
        label={pinned ? 'Unpin' : 'Pin'}
        icon={pinned ? PinOff : Pin}
        busy={pin.isPending}
        onClick={() => pin.mutate()}
      />
      <IconButton small label="Edit" icon={Pencil} onClick={onEdit} />
      <IconButton small label="Forget" icon={Trash2} onClick={() => setAsking(true)} />
      {asking && (
        <FormDialog
          danger
          title="Forget this?"
          submitLabel="Forget"
          onSubmit={forget}
          onClose={() => setAsking(false)}
        >
          <p className="memory-text">{memory.text}</p>
          <p className="soft">
            It also leaves the chats that recalled it. What you or an agent said there stays.
          </p>
        </FormDialog>
      )}
    </div>
  );
}
