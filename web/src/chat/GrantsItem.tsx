import { useQuery } from '@tanstack/react-query';
import { Ellipsis, ShieldOff } from 'lucide-react';
import { cache } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import { IconButton } from '../ui/Button';
import { Menu, MenuItem } from '../ui/Menu';
import { toastError } from '../ui/Notice';
import { grantsQuery } from './queries';

/** Says what is always allowed in a chat, if anything is, and withdraws that. */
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
      Stop always allowing it to {grants.map(({ action }) => action).join(', ')}
    </MenuItem>
  );
}

/** For someone who takes part in another's chat, and so has no other option to choose. */
export function GrantsMenu({ chatId }: { chatId: string }) {
  if (!useQuery(grantsQuery(chatId)).data?.length) return null;
  return (
    <Menu align="end" trigger={<IconButton label="Chat options" icon={Ellipsis} />}>
      <GrantsItem chatId={chatId} />
    </Menu>
  );
}
