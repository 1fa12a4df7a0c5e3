import { useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Output } from '../api/types';
import { Button } from '../ui/Button';
import { CopyBox } from '../ui/CopyBox';
import { FormDialog } from '../ui/Dialog';
import { TextField } from '../ui/Field';
import { Loaded } from '../ui/Loaded';
import { ErrorNotice } from '../ui/Notice';
import { Section } from '../ui/Page';

type Login = Output<'mcp-servers_connection'>;

const INTROS: Record<Login['status'], string> = {
  none: 'If this server uses OAuth, connect your own account there.',
  wanted: 'This server wants you to log in. Agents will use your account only for you.',
  connected: 'You are connected. Agents use your account there only for you.',
  insufficient: 'The server has refused your login, or needs more permission. Connect again.',
};

/** A person's own OAuth login at a server that has an address. */
export function Connect({ server }: { server: { id: string; can_edit: boolean } }) {
  const { id } = server;
  const [givesClient, setGivesClient] = useState(false);
  const login = useQuery({
    queryKey: ['mcp-servers', id, 'connection'],
    queryFn: () => unwrap(api.GET('/api/mcp-servers/{id}/connection', byId(id))),
  });
  const connect = useMutation({
    mutationFn: () => unwrap(api.POST('/api/mcp-servers/{id}/connect', byId(id))),
    onSuccess: ({ url }) => location.assign(url),
  });
  const disconnect = useMutation({
    mutationFn: () => unwrap(api.DELETE('/api/mcp-servers/{id}/connection', byId(id))),
    onSuccess: () => refresh('mcp-servers'),
  });

  return (
    <Loaded query={login}>
      {(data) => (
        <Section title="Your login" intro={INTROS[data.status]}>
          {data.scope && <p className="hint">Permissions: {data.scope}</p>}
          <ErrorNotice error={connect.error ?? disconnect.error} />
          <div className="row end wrap">
            {server.can_edit && <Button onClick={() => setGivesClient(true)}>OAuth client</Button>}
            {(data.scope || ['connected', 'insufficient'].includes(data.status)) && (
              <Button busy={disconnect.isPending} onClick={() => disconnect.mutate()}>
                Disconnect
              </Button>
            )}
            {data.status !== 'connected' && (
              <Button
                tone={data.status === 'none' ? 'plain' : 'primary'}
                busy={connect.isPending}
                onClick={() => connect.mutate()}
              >
                Connect
              </Button>
            )}
          </div>
          {givesClient && <ClientDialog login={data} onClose={() => setGivesClient(false)} />}
        </Section>
      )}
    </Loaded>
  );
}

function ClientDialog({ login, onClose }: { login: Login; onClose: () => void }) {
  const [id, setId] = useState(login.client_id ?? '');
  const [secret, setSecret] = useState('');
  async function save() {
    const body = { client_id: id.trim() || undefined, client_secret: secret.trim() || undefined };
    await unwrap(api.POST('/api/mcp-servers/{id}/client', { ...byId(login.server_id), body }));
    await refresh('mcp-servers');
  }
  return (
    <FormDialog title="OAuth client" submitLabel="Save" onSubmit={save} onClose={onClose}>
      <p className="soft">
        Most servers let Covey register itself. For one that does not, make a client there with this
        redirect address:
      </p>
      <CopyBox text={login.redirect_uri} label="Copy the redirect address" />
      <TextField
        label="Client ID"
        hint="Leave it empty to have Covey register itself."
        autoComplete="off"
        value={id}
        onValue={setId}
      />
      <TextField
        label="Client secret"
        hint="If the client has one, give it each time you save."
        type="password"
        autoComplete="new-password"
        value={secret}
        onValue={setSecret}
      />
    </FormDialog>
  );
}
