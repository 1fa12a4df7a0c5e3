// Whatever is cached under "runs" is refetched each time a run changes.
import { queryOptions, useQuery } from '@tanstack/react-query';
import { api, listAll, unwrap } from '../api/client';
import type { Run } from '../api/types';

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

const workflowApprovalsQuery = queryOptions({
  queryKey: ['workflows', 'approvals'],
  queryFn: () => listAll((page) => api.GET('/api/workflow-approvals', page)),
});

export const useWorkflowApprovals = () => useQuery(workflowApprovalsQuery).data ?? [];

/** It will go on without anyone. */
export const isAsleep = ({ waiting_for }: Run) =>
  waiting_for === 'timer' || waiting_for === 'workers' || waiting_for === 'terminals';

/** The runs that cannot go on without this person. */
export function useRunsThatNeedMe() {
  return useQuery(waitingQuery).data?.filter((run) => !isAsleep(run)) ?? [];
}

/** Past this many, a count says only that there are more. */
export const MOST_COUNTED = 99;

export function useUnread() {
  const query = { unread: true, limit: MOST_COUNTED + 1 };
  const { data } = useQuery({
    queryKey: ['notifications', 'unread'],
    queryFn: () => unwrap(api.GET('/api/notifications', { params: { query } })),
  });
  return data?.items ?? [];
}

/** How many things in the inbox want this person's attention. */
export function useInboxCount(): number {
  const approvals = useWorkflowApprovals();
  // A workflow's question comes with a notification, and the two are one thing.
  const asking = approvals.map(({ run_id }) => `/workflows/runs/${run_id}`);
  const news = useUnread().filter(({ path }) => !asking.includes(path ?? ''));
  return useRunsThatNeedMe().length + approvals.length + news.length;
}
