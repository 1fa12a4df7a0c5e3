import { useQuery } from '@tanstack/react-query';
import { ShieldOff } from 'lucide-react';
import { cache } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import { MenuItem } from '../ui/Menu';
import { toastError } from '../ui/Notice';
import { grantsQuery } from './queries';

/** Names the tools that are always allowed in a chat, if any are, and withdraws that. */
export function GrantsItem({ chatId }: { chatId: string }) {
  const query = grantsQuery(chatId);
  const grants = useQuery(query).data;
  if (!grants?.length) return null;

  async function withdraw() {
    await unwrap(api.DELETE('/api/chats/{id}/grants', byId(chatId)));
    cache.setQueryData(query.queryKey, []);
  }

  return (
    <MenuItem onSelect={() => void withdraw().catch(toastError)}>
      <ShieldOff />
      Stop always allowing {grants.map(({ tool }) => tool).join(', ')}
    </MenuItem>
  );
}
