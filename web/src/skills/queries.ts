import { queryOptions } from '@tanstack/react-query';
import { api, byId, listAll, unwrap } from '../api/client';

export const skillsQuery = queryOptions({
  queryKey: ['skills', 'all'],
  queryFn: () => listAll((page) => api.GET('/api/skills', page)),
});

export const skillQuery = (id: string) =>
  queryOptions({
    queryKey: ['skills', id],
    queryFn: () => unwrap(api.GET('/api/skills/{id}', byId(id))),
  });

/** A chat, or the project of one that is yet to be made. */
export interface ChatPlace {
  chat_id?: string;
  project_id?: string;
}

export const offeredQuery = (query: ChatPlace) =>
  queryOptions({
    queryKey: ['skills', 'offered', query],
    queryFn: async () =>
      (await unwrap(api.GET('/api/skills/offered', { params: { query } }))).items,
  });
