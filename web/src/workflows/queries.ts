// Whatever is cached under "workflows" is refetched each time a run moves on.
import { infiniteQueryOptions, queryOptions } from '@tanstack/react-query';
import { api, byId, listAll, paged, unwrap } from '../api/client';

export const workflowsQuery = queryOptions({
  queryKey: ['workflows'],
  queryFn: () => listAll((page) => api.GET('/api/workflows', page)),
});

export const workflowQuery = (id: string) =>
  queryOptions({
    queryKey: ['workflows', id],
    queryFn: () => unwrap(api.GET('/api/workflows/{id}', byId(id))),
  });

export const runsQuery = (workflow_id?: string) =>
  infiniteQueryOptions({
    queryKey: ['workflows', 'runs', 'of', workflow_id],
    ...paged((cursor) =>
      api.GET('/api/workflow-runs', { params: { query: { workflow_id, cursor, limit: 20 } } }),
    ),
  });

export const runQuery = (id: string) =>
  queryOptions({
    queryKey: ['workflows', 'runs', id],
    queryFn: () => unwrap(api.GET('/api/workflow-runs/{id}', byId(id))),
  });

export const stepsQuery = (id: string) =>
  queryOptions({
    queryKey: ['workflows', 'runs', id, 'steps'],
    queryFn: () =>
      listAll(({ params }) =>
        api.GET('/api/workflow-runs/{id}/steps', { params: { ...params, path: { id } } }),
      ),
  });

export const templatesQuery = queryOptions({
  queryKey: ['workflow-templates'],
  queryFn: async () => (await unwrap(api.GET('/api/workflow-templates'))).items,
  staleTime: Infinity,
});

export const checkQuery = (definition: string) =>
  queryOptions({
    queryKey: ['workflow-check', definition],
    queryFn: () => unwrap(api.POST('/api/workflows/check', { body: { definition } })),
    staleTime: Infinity,
    gcTime: 0,
  });
