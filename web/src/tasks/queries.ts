import { infiniteQueryOptions, queryOptions } from '@tanstack/react-query';
import { refresh } from '../api/cache';
import { api, byId, listAll, paged, unwrap } from '../api/client';
import type { Input, Task } from '../api/types';

export interface Filter {
  board_id: string;
  status?: string;
  priority?: Task['priority'];
  label?: string;
  agent_id?: string;
  user_id?: string;
  q?: string;
  limit?: number;
}

export const boardsQuery = queryOptions({
  queryKey: ['tasks', 'boards'],
  queryFn: () => listAll((page) => api.GET('/api/boards', page)),
});

export const boardQuery = (id: string) =>
  queryOptions({
    queryKey: ['tasks', 'boards', id],
    queryFn: () => unwrap(api.GET('/api/boards/{id}', byId(id))),
  });

export const tasksQuery = (filter: Filter) =>
  infiniteQueryOptions({
    queryKey: ['tasks', 'list', filter],
    ...paged((cursor) => api.GET('/api/tasks', { params: { query: { ...filter, cursor } } })),
  });

export const taskQuery = (id: string) =>
  queryOptions({
    queryKey: ['tasks', id],
    queryFn: () => unwrap(api.GET('/api/tasks/{id}', byId(id))),
  });

export const taskDiffQuery = (id: string) =>
  queryOptions({
    queryKey: ['tasks', id, 'diff'],
    queryFn: () => unwrap(api.GET('/api/tasks/{id}/diff', byId(id))),
  });

/** Waits for a change, and then for the page to show it. */
export async function shown(change: Promise<unknown>): Promise<void> {
  await change;
  await refresh('tasks');
}

export const updateTask = (id: string, body: Input<'tasks_update'>) =>
  shown(unwrap(api.PATCH('/api/tasks/{id}', { ...byId(id), body })));

export const updateBoard = (id: string, body: Input<'boards_update'>) =>
  shown(unwrap(api.PATCH('/api/boards/{id}', { ...byId(id), body })));
