import { queryOptions } from '@tanstack/react-query';
import { api, listAll } from '../api/client';

export const projectsQuery = queryOptions({
  queryKey: ['projects'],
  queryFn: () => listAll((page) => api.GET('/api/projects', page)),
});
