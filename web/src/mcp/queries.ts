import { queryOptions } from '@tanstack/react-query';
import { api, byId, listAll, unwrap } from '../api/client';

export const HOME = '/mcp-servers';

export const serversQuery = queryOptions({
  queryKey: ['mcp-servers'],
  queryFn: () => listAll((page) => api.GET('/api/mcp-servers', page)),
});

export const serverToolsQuery = (id: string) =>
  queryOptions({
    queryKey: ['mcp-servers', id, 'tools'],
    queryFn: () => unwrap(api.GET('/api/mcp-servers/{id}/tools', byId(id))),
  });
