import { infiniteQueryOptions, queryOptions } from '@tanstack/react-query';
import { api, byId, paged, unwrap } from '../api/client';
import type { KnowledgeDocument } from '../api/types';

const PROGRESS_MS = 700;

export const isPending = ({ status }: KnowledgeDocument) =>
  status !== 'ready' && status !== 'failed';

export const documentsQuery = infiniteQueryOptions({
  queryKey: ['documents'],
  ...paged((cursor) => api.GET('/api/documents', { params: { query: { cursor } } })),
  refetchInterval: ({ state }) =>
    !!state.data?.pages.some(({ items }) => items.some(isPending)) && PROGRESS_MS,
});

export const documentQuery = (id: string) =>
  queryOptions({
    queryKey: ['documents', id],
    queryFn: () => unwrap(api.GET('/api/documents/{id}', byId(id))),
    refetchInterval: ({ state }) => !!state.data && isPending(state.data) && PROGRESS_MS,
  });

export const excerptQuery = ({ id, read_at }: KnowledgeDocument, at: number, length: number) =>
  queryOptions({
    queryKey: ['excerpt', id, read_at, at, length],
    queryFn: () =>
      unwrap(
        api.GET('/api/documents/{id}/text', { params: { path: { id }, query: { at, length } } }),
      ),
  });
