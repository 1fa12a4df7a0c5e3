import { infiniteQueryOptions, queryOptions } from '@tanstack/react-query';
import { cache, refresh } from '../api/cache';
import { api, byId, listAll, paged, unwrap } from '../api/client';
import type { Input } from '../api/types';

export const chatsQuery = infiniteQueryOptions({
  queryKey: ['chats'],
  ...paged((cursor) => api.GET('/api/chats', { params: { query: { cursor } } })),
});

/** Other people's chats. A few at first, since they stand above one's own. */
export const sharedChatsQuery = infiniteQueryOptions({
  queryKey: ['chats', 'shared'],
  ...paged((cursor) =>
    api.GET('/api/chats', { params: { query: { shared: true, cursor, limit: cursor ? 50 : 5 } } }),
  ),
});

export const chatQuery = (id: string) =>
  queryOptions({
    queryKey: ['chat', id],
    queryFn: () => unwrap(api.GET('/api/chats/{id}', byId(id))),
  });

/** The oldest first. */
export const compactionsQuery = (id: string) =>
  queryOptions({
    queryKey: ['chat', id, 'compactions'],
    queryFn: async () =>
      (
        await listAll(({ params }) =>
          api.GET('/api/chats/{id}/compactions', { params: { ...params, path: { id } } }),
        )
      ).reverse(),
  });

export const grantsQuery = (id: string) =>
  queryOptions({
    queryKey: ['grants', id],
    queryFn: async () => (await unwrap(api.GET('/api/chats/{id}/grants', byId(id)))).items,
    staleTime: 0,
  });

export async function updateChat(id: string, body: Input<'chats_update'>): Promise<void> {
  const chat = await unwrap(api.PATCH('/api/chats/{id}', { ...byId(id), body }));
  cache.setQueryData(chatQuery(id).queryKey, chat);
  void refresh('chats');
}

export const chatTitle = (chat: { title: string }) => chat.title || 'Untitled chat';

export function sendMessage(id: string, body: Input<'messages_send'>) {
  return unwrap(api.POST('/api/chats/{id}/messages', { ...byId(id), body }));
}

export const cancelRun = (id: string) => unwrap(api.POST('/api/runs/{id}/cancel', byId(id)));
export const retryRun = (id: string) => unwrap(api.POST('/api/runs/{id}/retry', byId(id)));
