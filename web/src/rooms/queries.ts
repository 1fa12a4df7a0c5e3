import { infiniteQueryOptions, queryOptions } from '@tanstack/react-query';
import { api, byId, listAll, paged, unwrap } from '../api/client';

export const roomsQuery = queryOptions({
  queryKey: ['rooms'],
  queryFn: () => listAll((page) => api.GET('/api/rooms', page)),
});

export const roomQuery = (id: string) =>
  queryOptions({
    queryKey: ['rooms', id],
    queryFn: () => unwrap(api.GET('/api/rooms/{id}', byId(id))),
  });

/** The latest page comes first. */
export const messagesQuery = (id: string) =>
  infiniteQueryOptions({
    queryKey: ['rooms', id, 'messages'],
    gcTime: 0,
    ...paged((cursor) =>
      api.GET('/api/rooms/{id}/messages', { params: { path: { id }, query: { cursor } } }),
    ),
  });
