import { infiniteQueryOptions, queryOptions } from '@tanstack/react-query';
import { api, listAll, paged, unwrap } from '../api/client';
import type { Memory } from '../api/types';

export const memoriesQuery = (filter: { q?: string; scope?: Memory['scope']; pinned?: boolean }) =>
  infiniteQueryOptions({
    queryKey: ['memories', 'list', filter],
    staleTime: 0,
    ...paged((cursor) => api.GET('/api/memories', { params: { query: { ...filter, cursor } } })),
  });

export const proposalsQuery = queryOptions({
  queryKey: ['memories', 'proposals'],
  staleTime: 0,
  queryFn: () => listAll((options) => api.GET('/api/proposals', options)),
});

export const reflectionQuery = queryOptions({
  queryKey: ['memories', 'reflection'],
  queryFn: () => unwrap(api.GET('/api/reflection')),
});

export const sourcesQuery = (id: string, turns: { from_turn: number; to_turn: number }) =>
  queryOptions({
    queryKey: ['sources', id, turns],
    queryFn: () =>
      listAll(({ params }) =>
        api.GET('/api/chats/{id}/sources', {
          params: { path: { id }, query: { ...params.query, ...turns } },
        }),
      ),
  });
