// Where a person was in a folder's workspace, and what they had typed there. It outlasts a reload,
// and closing the workspace, which a phone must do to show the chat.
import { useMe } from '../../account/me';
import { load, save } from '../../lib/saved';
import { Store, useStore } from '../../lib/store';

const stores = new Map<string, Store<unknown>>();

function storeOf<Value>(key: string, initial: Value): Store<Value> {
  if (!stores.has(key)) {
    const store = new Store<unknown>(load(key, 'sessionStorage') ?? initial);
    store.watch(() => save(key, store.get() ?? null, 'sessionStorage'));
    stores.set(key, store);
  }
  return stores.get(key) as Store<Value>;
}

/** Like `useState`, and shared by all who give the same folder and name. */
export function useKept<Value>(folderId: string, name: string, initial: Value) {
  // Logging out forgets the keys that begin so.
  const store = storeOf(`drafts:${useMe().id}:${folderId}:${name}`, initial);
  return [useStore(store), (value: Value) => store.set(value)] as const;
}
