import { queryOptions } from '@tanstack/react-query';
import { api, listAll, unwrap } from '../api/client';

export const providersQuery = queryOptions({
  queryKey: ['providers'],
  queryFn: () => listAll((page) => api.GET('/api/providers', page)),
});

export const presetsQuery = queryOptions({
  queryKey: ['presets'],
  queryFn: async () => (await unwrap(api.GET('/api/presets'))).items,
});
