import { queryOptions, useQuery } from '@tanstack/react-query';
import { api, listAll } from '../api/client';

export const projectsQuery = queryOptions({
  queryKey: ['projects'],
  queryFn: () => listAll((page) => api.GET('/api/projects', page)),
});

/** Undefined for no project, and for one that this person cannot see. */
export function useProjectName(id: string | null): string | undefined {
  const projects = useQuery({ ...projectsQuery, enabled: id !== null }).data;
  return projects?.find((project) => project.id === id)?.name;
}
