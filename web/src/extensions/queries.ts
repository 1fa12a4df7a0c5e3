import { queryOptions } from '@tanstack/react-query';
import { api, listAll } from '../api/client';

export const extensionsQuery = queryOptions({
  queryKey: ['extensions'],
  queryFn: () => listAll((page) => api.GET('/api/extensions', page)),
});
