// Whatever is cached under ["folder", ID] is refetched when a hint says that its files changed.
import { infiniteQueryOptions, queryOptions } from '@tanstack/react-query';
import { api, asBytes, paged, unwrap } from '../../api/client';
import { hasStatus } from '../../api/error';

const PAGE = 200;
const LANES = 3;
const lanes: Promise<unknown>[] = [];

/** Each request starts a sandbox, so a tree with many open folders asks a few at a time. */
function inTurn<Answer>(request: () => Promise<Answer>): Promise<Answer> {
  const before = lanes.length < LANES ? undefined : lanes.shift();
  const answer = Promise.resolve(before).then(request, request);
  lanes.push(answer);
  return answer;
}

export const withQuery = <Query>(id: string, query: Query) => ({ params: { path: { id }, query } });

export const listingQuery = (id: string, path: string) =>
  infiniteQueryOptions({
    queryKey: ['folder', id, 'listing', path],
    ...paged((cursor) =>
      inTurn(() =>
        api.GET(
          '/api/folders/{id}/files',
          withQuery(id, { path: path || '.', cursor, limit: PAGE }),
        ),
      ),
    ),
  });

/** Null if there is no such file. */
export const fileQuery = (id: string, path: string) =>
  queryOptions({
    queryKey: ['folder', id, 'file', path],
    queryFn: () =>
      unwrap(api.GET('/api/folders/{id}/file', withQuery(id, { path }))).catch((error: unknown) => {
        if (hasStatus(error, 404)) return null;
        throw error;
      }),
    staleTime: 0,
  });

export const fetchFile = (id: string, path: string) =>
  unwrap(api.GET('/api/folders/{id}/download', { ...withQuery(id, { path }), parseAs: 'blob' }));

export const uploadFile = (id: string, into: string, file: File, replace: boolean) =>
  unwrap(
    api.POST('/api/folders/{id}/upload', {
      ...withQuery(id, { name: file.name, into: into || '.', replace }),
      ...asBytes(file),
    }),
  );
