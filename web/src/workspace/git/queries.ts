import { infiniteQueryOptions, queryOptions, useMutation } from '@tanstack/react-query';
import { refresh } from '../../api/cache';
import { api, byId, listAll, paged, unwrap } from '../../api/client';
import type { operations } from '../../api/schema';
import { toastError } from '../../ui/Notice';

export type DiffOf = NonNullable<operations['git_diff']['parameters']['query']>;

export const statusQuery = (id: string) =>
  queryOptions({
    queryKey: ['folder', id, 'git-status'],
    queryFn: () => unwrap(api.GET('/api/projects/{id}/git/status', byId(id))),
  });

export const remoteQuery = (id: string) =>
  queryOptions({
    queryKey: ['folder', id, 'git-remote'],
    queryFn: () => unwrap(api.GET('/api/projects/{id}/git/remote', byId(id))),
  });

export const branchesQuery = (id: string) =>
  queryOptions({
    queryKey: ['folder', id, 'git-branches'],
    queryFn: () => unwrap(api.GET('/api/projects/{id}/git/branches', byId(id))),
  });

/** What a commit changed never changes, so hints leave it alone. */
export const diffQuery = (id: string, query: DiffOf) =>
  queryOptions({
    queryKey: [query.commit ? 'git-commit' : 'folder', id, 'git-diff', query],
    queryFn: () =>
      unwrap(api.GET('/api/projects/{id}/git/diff', { params: { path: { id }, query } })),
  });

/** Nor does the history that leads to one. */
export const logQuery = (id: string, head: string) =>
  infiniteQueryOptions({
    queryKey: ['git-commit', id, 'git-log', head],
    ...paged((cursor) =>
      api.GET('/api/projects/{id}/git/log', { params: { path: { id }, query: { cursor } } }),
    ),
  });

export const credentialsQuery = queryOptions({
  queryKey: ['git-credentials'],
  queryFn: () => listAll((page) => api.GET('/api/git-credentials', page)),
});

/** Waits for a call and then, however it ended, for the folder to be shown afresh. */
export const change = (id: string, call: Parameters<typeof unwrap>[0]) =>
  unwrap(call).finally(() => refresh('folder', id));

/** For a button that changes the repository. */
export function useChange<Value = void>(
  id: string,
  call: (value: Value) => Parameters<typeof unwrap>[0],
) {
  return useMutation({
    mutationFn: (value: Value) => change(id, call(value)),
    onError: toastError,
  });
}
