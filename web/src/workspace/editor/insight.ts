// What the server can tell about a file as it is saved.
import { useQuery } from '@tanstack/react-query';
import { api, unwrap } from '../../api/client';
import type { components } from '../../api/schema';
import { withQuery } from '../files/queries';

export type Problem = components['schemas']['CodeDiagnostic'];

/** Any change in the folder may mend or break a file, so each has it checked again. */
export function useDiagnostics(id: string, path: string, version: string | undefined) {
  const { data, error } = useQuery({
    queryKey: ['folder', id, 'diagnostics', path],
    queryFn: () => unwrap(api.GET('/api/folders/{id}/diagnostics', withQuery(id, { path }))),
    enabled: !!version,
    staleTime: 0,
    retry: false,
  });
  const isCurrent = !error && !!version && data?.version === version;
  return {
    problems: (isCurrent && data.items) || undefined,
    note: error?.message ?? data?.note ?? undefined,
    isUnchecked: !!error || data?.items === null,
  };
}

export const useOutline = (id: string, path: string) =>
  useQuery({
    queryKey: ['folder', id, 'outline', path],
    queryFn: () => unwrap(api.GET('/api/folders/{id}/outline', withQuery(id, { path }))),
    staleTime: 0,
  });
