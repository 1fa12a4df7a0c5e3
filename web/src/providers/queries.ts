import { queryOptions } from '@tanstack/react-query';
import { api, listAll, unwrap } from '../api/client';
import type { Input } from '../api/types';

export const providersQuery = queryOptions({
  queryKey: ['providers'],
  queryFn: () => listAll((page) => api.GET('/api/providers', page)),
});

export const presetsQuery = queryOptions({
  queryKey: ['presets'],
  queryFn: async () => (await unwrap(api.GET('/api/presets'))).items,
});

/** A list of models up to this long is taken whole; from a longer one, people pick. */
export const MOST_OFFERED = 12;

export const discoverModels = async (body: Input<'providers_discover'>) =>
  (await unwrap(api.POST('/api/providers/discover', { body }))).items;
