import { queryOptions } from '@tanstack/react-query';
import { refresh } from '../../api/cache';
import { api, byId, listAll, unwrap } from '../../api/client';
import type { components } from '../../api/schema';

export type Terminal = components['schemas']['Terminal'];

export const terminalsQuery = (project_id: string) =>
  queryOptions({
    queryKey: ['terminals', project_id],
    queryFn: () =>
      listAll(({ params }) =>
        api.GET('/api/terminals', { params: { query: { ...params.query, project_id } } }),
      ),
  });

/** So that shells can be told apart, here and by `covey terminal attach`. */
export function freeName(terminals: Terminal[], number = 1): string {
  const name = number === 1 ? 'Shell' : `Shell ${number}`;
  return terminals.some((other) => other.name === name) ? freeName(terminals, number + 1) : name;
}

export async function openTerminal(
  project_id: string,
  name: string,
  network: boolean,
): Promise<Terminal> {
  const terminal = await unwrap(
    api.POST('/api/terminals', { body: { project_id, name, network } }),
  );
  await refresh('terminals', project_id);
  return terminal;
}

/** One that runs is ended, and keeps its log; one that has ended is taken off the list. */
export async function dismissTerminal({ id, project_id, status }: Terminal): Promise<void> {
  if (status === 'running') await unwrap(api.POST('/api/terminals/{id}/close', byId(id)));
  else await unwrap(api.DELETE('/api/terminals/{id}', byId(id)));
  await refresh('terminals', project_id);
}
