import { useQuery } from '@tanstack/react-query';
import { useMe } from '../account/me';
import { NamedOptions, SelectField } from '../ui/Field';
import { roomsQuery } from './queries';

interface Props {
  connectorOwnerId: string;
  /** A room's id, or '' for none. */
  value: string;
  onValue: (id: string) => void;
}

/** Where a connector posts. It and the room must both be this person's. */
export function RoomField({ connectorOwnerId, ...field }: Props) {
  const me = useMe();
  const rooms = useQuery(roomsQuery).data ?? [];
  const own = rooms.filter(({ owner_id }) => owner_id === me.id && connectorOwnerId === me.id);
  if (own.length === 0 && !field.value) return null;
  return (
    <SelectField
      label="Room"
      hint="Messages are posted there, and its agents answer instead. They are shown only that thread, so the rest of the room stays in Covey."
      {...field}
    >
      <option value="">None: the agent answers</option>
      {field.value && !own.some(({ id }) => id === field.value) && (
        <option value={field.value}>One of its owner’s</option>
      )}
      <NamedOptions of={own} />
    </SelectField>
  );
}
