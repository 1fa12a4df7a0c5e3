// Whether the workspace is open beside chats. This much is part of the first download.
import { load, save } from '../../lib/saved';
import { Store } from '../../lib/store';

const KEY = 'workspace-open';

/** On a narrow screen it covers the chat, so it starts closed there. */
export const workspaceOpen = new Store(
  matchMedia('(width >= 72rem)').matches && load<boolean>(KEY) === true,
);
workspaceOpen.watch(() => save(KEY, workspaceOpen.get()));
