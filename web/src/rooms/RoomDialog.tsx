import './rooms.css';
import { useQuery } from '@tanstack/react-query';
import { useLocation } from 'wouter';
import { useMe } from '../account/me';
import { usableAgentsQuery } from '../agents/queries';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Room } from '../api/types';
import { useFields } from '../lib/hooks';
import { directoryQuery } from '../sharing/people';
import { Choice } from '../ui/Choice';
import { FormDialog } from '../ui/Dialog';
import { NumberField, SelectField, TextField } from '../ui/Field';
import { Disclosure } from '../ui/Page';

type Member = Room['agents'][number];

const idsOf = (members: Member[] = []) => members.map(({ id }) => id);

export function RoomDialog({ room, onClose }: { room?: Room; onClose: () => void }) {
  const me = useMe();
  const [, navigate] = useLocation();
  const agents = useQuery(usableAgentsQuery).data ?? [];
  const people = useQuery(directoryQuery).data?.filter(({ active }) => active) ?? [];
  const { values, bind, edited } = useFields({
    name: room?.name ?? '',
    agent_ids: idsOf(room?.agents),
    user_ids: idsOf(room?.people).filter((id) => id !== me.id),
    mode: room?.mode ?? 'sequential',
    unaddressed: room?.unaddressed ?? 'everyone',
    chain_limit: room?.chain_limit ?? 5,
  });
  const limit = bind('chain_limit');

  async function save() {
    const { id } = await unwrap(
      room
        ? api.PATCH('/api/rooms/{id}', { ...byId(room.id), body: edited() })
        : api.POST('/api/rooms', { body: values }),
    );
    await refresh('rooms');
    if (!room) navigate(`/rooms/${id}`);
  }

  return (
    <FormDialog
      title={room ? 'Members and settings' : 'New room'}
      submitLabel={room ? 'Save' : 'Create room'}
      onSubmit={save}
      onClose={onClose}
    >
      <TextField label="Name" required maxLength={100} {...bind('name')} />
      <MembersField
        label="Agents"
        hint="They answer in the order in which you pick them."
        candidates={[...agents, ...(room?.agents ?? [])]}
        {...bind('agent_ids')}
      />
      <MembersField
        label="People"
        hint="They read the whole history, and pay for the answers to their own messages."
        candidates={[...people, ...(room?.people ?? [])].filter(({ id }) => id !== me.id)}
        {...bind('user_ids')}
      />
      <Disclosure summary="How agents answer" startsOpen={!!room}>
        <SelectField label="Order" {...bind('mode')}>
          <option value="sequential">In turn, each seeing the earlier answers</option>
          <option value="parallel">All at once</option>
        </SelectField>
        <SelectField label="If nobody is mentioned" {...bind('unaddressed')}>
          <option value="everyone">Every agent answers</option>
          <option value="first">The first agent answers</option>
          <option value="nobody">No agent answers</option>
        </SelectField>
        <NumberField
          label="Chain limit"
          hint="Agents that mention one another are stopped after this many answers in a row."
          required
          min={1}
          max={20}
          value={limit.value || null}
          onValue={(value) => limit.onValue(value ?? 0)}
        />
      </Disclosure>
    </FormDialog>
  );
}

interface MembersProps {
  label: string;
  hint: string;
  /** May name one twice. */
  candidates: Member[];
  value: string[];
  onValue: (ids: string[]) => void;
}

function MembersField({ label, hint, candidates, value, onValue }: MembersProps) {
  const names = new Map(candidates.map(({ id, name }) => [id, name]));
  if (names.size === 0) return null;
  return (
    <fieldset className="room-members">
      <legend>{label}</legend>
      <div className="choices">
        {[...names].map(([id, name]) => (
          <Choice
            key={id}
            checked={value.includes(id)}
            onChange={() =>
              onValue(value.includes(id) ? value.filter((other) => other !== id) : [...value, id])
            }
          >
            <span className="truncate">{name}</span>
          </Choice>
        ))}
      </div>
      <p className="hint">{hint}</p>
    </fieldset>
  );
}
