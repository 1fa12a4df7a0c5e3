import { useQuery } from '@tanstack/react-query';
import { Redirect } from 'wouter';
import { refresh } from '../api/cache';
import { api, unwrap } from '../api/client';
import { Loading } from '../ui/Loaded';
import { ErrorNotice } from '../ui/Notice';
import { Page } from '../ui/Page';

async function finish() {
  const query = new URLSearchParams(location.search);
  const given = (name: string) => query.get(name) ?? undefined;
  const body = {
    state: given('state') ?? '',
    code: given('code'),
    iss: given('iss'),
    error: given('error'),
    error_description: given('error_description'),
  };
  const login = await unwrap(api.POST('/api/mcp-servers/finish-login', { body }));
  await refresh('mcp-servers');
  return login;
}

/** Where a browser comes back from logging in to an MCP server. Its code works only once. */
export default function Connected() {
  const login = useQuery({
    queryKey: ['mcp-login', location.search],
    queryFn: finish,
    enabled: (query) => !query.state.error,
    staleTime: Infinity,
    retry: false,
  });
  if (login.data) return <Redirect to={`/mcp-servers/${login.data.server_id}`} replace />;
  return (
    <Page title="Connect to a server" back={{ href: '/mcp-servers', label: 'MCP servers' }}>
      {login.error ? (
        <ErrorNotice lead="You are not connected." error={login.error} />
      ) : (
        <Loading />
      )}
    </Page>
  );
}
