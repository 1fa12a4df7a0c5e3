import { infiniteQueryOptions, queryOptions } from '@tanstack/react-query';
import { refresh } from '../api/cache';
import { api, byId, listAll, paged, unwrap } from '../api/client';
import type { components } from '../api/schema';
import type { Input } from '../api/types';
import { passGate } from './gate';

type Records = components['schemas'];

export type Swarm = Records['Swarm'];
export type SwarmSummary = Records['SwarmSummary'];
export type Member = Records['SwarmMember'];
export type Message = Records['SwarmMessage'];

/** Every hint refreshes what is under this key: a busy swarm changes these many times a second. */
const TRAFFIC = 'swarm-traffic';

export const swarmsQuery = infiniteQueryOptions({
  queryKey: ['swarms'],
  ...paged((cursor) => api.GET('/api/swarms', { params: { query: { cursor } } })),
});

export const swarmQuery = (id: string) =>
  queryOptions({
    queryKey: ['swarms', id],
    queryFn: () => unwrap(api.GET('/api/swarms/{id}', byId(id))),
  });

const pageOf = (id: string, cursor?: string) => ({
  params: { path: { id }, query: { limit: 20, cursor } },
});

export const overlayQuery = (id: string) =>
  infiniteQueryOptions({
    queryKey: ['swarms', id, 'overlay'],
    ...paged((cursor) => api.GET('/api/swarms/{id}/overlay', pageOf(id, cursor))),
  });

export const membersQuery = (id: string) =>
  queryOptions({
    queryKey: [TRAFFIC, id, 'members'],
    queryFn: () =>
      listAll(({ params }) =>
        api.GET('/api/swarms/{id}/members', { params: { ...params, path: { id } } }),
      ),
  });

export const messagesQuery = (id: string) =>
  infiniteQueryOptions({
    queryKey: [TRAFFIC, id, 'messages'],
    ...paged((cursor) => api.GET('/api/swarms/{id}/messages', pageOf(id, cursor))),
  });

/** Those that are not simply a message's delivery. */
export const problemsQuery = (id: string) =>
  infiniteQueryOptions({
    queryKey: [TRAFFIC, id, 'events'],
    ...paged((cursor) =>
      api.GET('/api/swarms/{id}/events', {
        params: { path: { id }, query: { level: 'warning', limit: 20, cursor } },
      }),
    ),
  });

export const namesIn = ({ agents, objects }: Swarm) =>
  [...agents, ...objects].map(({ name }) => name);

/** An agent's config, for what was typed as its part. */
export const configOf = (part: string) => (part.trim() ? { instructions: part } : {});

export const refreshSwarms = () => Promise.all([refresh('swarms'), refresh(TRAFFIC)]);

export async function applyOps(id: string, ...ops: Input<'swarms_overlay'>['ops']): Promise<void> {
  await passGate(
    api.POST('/api/swarms/{id}/overlay', { ...byId(id), body: { ops } }),
    'Not changed.',
  );
  await refreshSwarms();
}
