// Whatever is cached under "runs" is refetched each time a run changes.
import { queryOptions, useQuery } from '@tanstack/react-query';
import { api, listAll } from '../api/client';

export const waitingQuery = queryOptions({
  queryKey: ['runs', 'waiting'],
  queryFn: () =>
    listAll(({ params }) =>
      api.GET('/api/runs', { params: { query: { ...params.query, status: 'waiting' } } }),
    ),
});

export const approvalsQuery = queryOptions({
  queryKey: ['runs', 'approvals'],
  queryFn: () =>
    listAll(({ params }) =>
      api.GET('/api/approvals', { params: { query: { ...params.query, status: 'pending' } } }),
    ),
  staleTime: 0,
});

/** The runs that cannot go on without this person. */
export function useRunsThatNeedMe() {
  return useQuery(waitingQuery).data?.filter((run) => run.waiting_for !== 'timer') ?? [];
}
