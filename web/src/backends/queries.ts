import { queryOptions } from '@tanstack/react-query';
import { api, byId, listAll, unwrap } from '../api/client';

export const backendsQuery = queryOptions({
  queryKey: ['backends', 'all'],
  queryFn: () => listAll((page) => api.GET('/api/backends', page)),
});

export const kindsQuery = queryOptions({
  queryKey: ['backend-kinds'],
  queryFn: async () => (await unwrap(api.GET('/api/backend-kinds'))).items,
  staleTime: Infinity,
});

/** Errors send admins to the page of backends, so it checks each one whenever it is opened. */
export const checkQuery = (id: string) =>
  queryOptions({
    queryKey: ['backend-check', id],
    queryFn: () => unwrap(api.POST('/api/backends/{id}/check', byId(id))),
    staleTime: 0,
    refetchOnWindowFocus: false,
  });
