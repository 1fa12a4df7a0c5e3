import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { hasStatus, isTransient } from './error';
import { connectedAt } from './outage';

export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: checkLogin }),
  mutationCache: new MutationCache({ onError: checkLogin }),
  defaultOptions: {
    // A Covey on this machine works while the browser thinks it is offline.
    queries: {
      networkMode: 'always',
      staleTime: 10_000,
      retry: (failures, error) => failures < 2 && isTransient(error),
    },
    mutations: { networkMode: 'always' },
  },
});

connectedAt.watch(
  () =>
    void cache.invalidateQueries({
      predicate: ({ state }) => state.error !== null && isTransient(state.error),
    }),
);

/** Refetches whatever is cached under a key that starts with these parts. */
export async function refresh(...queryKey: string[]): Promise<void> {
  // A first fetch is awaited instead of begun again, though its answer may predate the change.
  const loading = cache
    .getQueryCache()
    .findAll({ queryKey, fetchStatus: 'fetching' })
    .filter(({ state }) => state.data === undefined);
  await cache.invalidateQueries({ queryKey });
  if (loading.length === 0) return;
  await cache.invalidateQueries({
    predicate: (query) => loading.includes(query) && query.state.data !== undefined,
  });
}

/** After a record is deleted: drops it, so that it is not fetched again, and refreshes its kind. */
export function forget(kind: string, ...record: string[]): Promise<void> {
  cache.removeQueries({ queryKey: [kind, ...record] });
  return refresh(kind);
}

/** After a 401, asks who is logged in; if nobody is, the login page takes over. */
export function checkLogin(error: unknown): void {
  if (hasStatus(error, 401)) void refresh('me');
}
