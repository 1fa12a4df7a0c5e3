import { useQuery } from '@tanstack/react-query';
import { Link } from 'wouter';
import { api, listAll } from '../api/client';
import { SelectField } from '../ui/Field';

/** Its title is only its first message, which does not say that others read along. */
const groupName = (title: string | null) => (title ? `the group chat “${title}”` : 'a group chat');

/** The conversations on chat platforms that this person may have results sent to. */
export function useDestinations() {
  return useQuery({
    queryKey: ['conversations'],
    queryFn: () => listAll((page) => api.GET('/api/conversations', page)),
    select: (all) =>
      all
        .toSorted((a, b) => Number(a.is_group) - Number(b.is_group))
        .map(({ id, connector_name, is_group, title }) => ({
          id,
          name: `${connector_name}: ${is_group ? groupName(title) : 'your direct messages'}`,
        })),
  }).data;
}

interface Props {
  label: string;
  /** Empty for none. */
  value: string;
  onValue: (conversationId: string) => void;
}

export function DestinationField(field: Props) {
  const destinations = useDestinations();
  const hint = destinations?.length === 0 && (
    <>
      To get them on a chat platform too, first write to a <Link href="/connectors">connector</Link>
      ’s bot.
    </>
  );
  return (
    <SelectField hint={hint} {...field}>
      <option value="">Only Covey</option>
      {destinations?.map(({ id, name }) => (
        <option key={id} value={id}>
          Covey and {name}
        </option>
      ))}
    </SelectField>
  );
}
