import { infiniteQueryOptions, queryOptions } from '@tanstack/react-query';
import { api, paged, unwrap } from '../api/client';

export const pagesQuery = infiniteQueryOptions({
  queryKey: ['wiki'],
  ...paged((cursor) => api.GET('/api/wiki', { params: { query: { cursor } } })),
});

export const pageQuery = (id: string, version?: number) =>
  queryOptions({
    queryKey: ['wiki', id, version],
    queryFn: () =>
      unwrap(api.GET('/api/wiki/{id}', { params: { path: { id }, query: { version } } })),
  });

export const versionsQuery = (id: string) =>
  infiniteQueryOptions({
    queryKey: ['wiki', id, 'versions'],
    ...paged((cursor) =>
      api.GET('/api/wiki/{id}/versions', { params: { path: { id }, query: { cursor } } }),
    ),
  });

export const graphQuery = queryOptions({
  queryKey: ['wiki', 'graph'],
  queryFn: () => unwrap(api.GET('/api/wiki/graph')),
});
