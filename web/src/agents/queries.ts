import { queryOptions } from '@tanstack/react-query';
import { api, listAll, unwrap } from '../api/client';

export const agentsQuery = queryOptions({
  queryKey: ['agents'],
  queryFn: () => listAll((page) => api.GET('/api/agents', page)),
});

export const startersQuery = queryOptions({
  queryKey: ['starters'],
  queryFn: async () => (await unwrap(api.GET('/api/starters'))).items,
});
