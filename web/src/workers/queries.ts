import { infiniteQueryOptions, queryOptions } from '@tanstack/react-query';
import { refresh } from '../api/cache';
import { api, byId, listAll, paged, unwrap } from '../api/client';
import type { components } from '../api/schema';
import type { Input } from '../api/types';

export type Worker = components['schemas']['Worker'];

const listWhere = (filter: { run_id: string } | { chat_id: string } | { open: true }) =>
  listAll(({ params }) =>
    api.GET('/api/workers', { params: { query: { ...params.query, ...filter } } }),
  );

export const recentWorkersQuery = infiniteQueryOptions({
  queryKey: ['workers', 'recent'],
  ...paged((cursor) => api.GET('/api/workers', { params: { query: { cursor, limit: 20 } } })),
});

export const openWorkersQuery = queryOptions({
  queryKey: ['workers', 'open'],
  queryFn: () => listWhere({ open: true }),
});

export const chatWorkersQuery = (chat_id: string) =>
  queryOptions({ queryKey: ['workers', 'from', chat_id], queryFn: () => listWhere({ chat_id }) });

/** Those sent in a run, by so many calls. Once all have ended, hints no longer fetch them. */
export const runWorkersQuery = (run_id: string, calls: number) =>
  queryOptions({
    queryKey: ['workers', 'of', run_id, calls],
    queryFn: async () => (await listWhere({ run_id })).reverse(),
    placeholderData: (earlier) => earlier,
    enabled: ({ state }) => !state.data?.every(({ finished_at }) => finished_at),
  });

export async function sendWorker(body: Input<'workers_spawn'>): Promise<void> {
  await unwrap(api.POST('/api/workers', { body }));
  await refresh('workers');
}

export async function cancelWorker(id: string): Promise<void> {
  await unwrap(api.POST('/api/workers/{id}/cancel', byId(id)));
  await refresh('workers');
}
