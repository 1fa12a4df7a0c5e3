import { infiniteQueryOptions, queryOptions } from '@tanstack/react-query';
import { refresh } from '../api/cache';
import { api, byId, paged, unwrap } from '../api/client';
import type { Input, Mission } from '../api/types';

export const missionsQuery = infiniteQueryOptions({
  queryKey: ['missions'],
  ...paged((cursor) => api.GET('/api/missions', { params: { query: { cursor } } })),
});

export const missionQuery = (id: string) =>
  queryOptions({
    queryKey: ['missions', id],
    queryFn: () => unwrap(api.GET('/api/missions/{id}', byId(id))),
  });

/** Its latest, or null. */
export const chatMissionQuery = (chat_id: string) =>
  queryOptions({
    queryKey: ['missions', 'of', chat_id],
    queryFn: async () => {
      const query = { chat_id, limit: 1 };
      return (await unwrap(api.GET('/api/missions', { params: { query } }))).items[0] ?? null;
    },
  });

export const burnQuery = (id: string) =>
  queryOptions({
    queryKey: ['missions', id, 'burn'],
    queryFn: async () => (await unwrap(api.GET('/api/missions/{id}/burn', byId(id)))).items,
  });

export const wavesQuery = (id: string) =>
  queryOptions({
    queryKey: ['missions', id, 'waves'],
    queryFn: async () => {
      const [waves, plan] = await Promise.all([
        unwrap(api.GET('/api/missions/{id}/waves', byId(id))),
        unwrap(api.GET('/api/missions/{id}/plan', byId(id))),
      ]);
      return { waves: waves.items, plan: plan.items };
    },
  });

const newest = (id: string, limit: number, cursor?: string) => ({
  params: { path: { id }, query: { newest_first: true, limit, cursor } },
});

export const milestonesQuery = (id: string) =>
  infiniteQueryOptions({
    queryKey: ['missions', id, 'milestones'],
    ...paged((cursor) => api.GET('/api/missions/{id}/milestones', newest(id, 20, cursor))),
  });

export const reportsQuery = (id: string) =>
  infiniteQueryOptions({
    queryKey: ['missions', id, 'reports'],
    ...paged((cursor) => api.GET('/api/missions/{id}/reports', newest(id, 10, cursor))),
  });

export const templatesQuery = queryOptions({
  queryKey: ['mission-templates'],
  queryFn: async () => (await unwrap(api.GET('/api/mission-templates'))).items,
  staleTime: Infinity,
});

export async function updateMission(id: string, body: Input<'missions_update'>): Promise<void> {
  await unwrap(api.PATCH('/api/missions/{id}', { ...byId(id), body }));
  await refresh('missions');
}

export async function steerMission(id: string, verb: 'start' | 'pause' | 'cancel'): Promise<void> {
  await unwrap(api.POST(`/api/missions/{id}/${verb}`, byId(id)));
  await refresh('missions');
}

export const hasEnded = ({ status }: Mission) =>
  ['completed', 'failed', 'cancelled'].includes(status);
