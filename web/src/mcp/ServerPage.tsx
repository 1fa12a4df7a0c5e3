import './mcp.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { RefreshCw } from 'lucide-react';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { useCanWrite } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { McpServer } from '../api/types';
import { firstSentence } from '../lib/format';
import { Button } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { FormDialog } from '../ui/Dialog';
import { Missing } from '../ui/Found';
import { Loaded } from '../ui/Loaded';
import { Notice, toast, toastError } from '../ui/Notice';
import { Badge, Page, Section } from '../ui/Page';
import { PowerButton } from '../ui/PowerButton';
import { RecordRow } from '../ui/Record';
import { Connect } from './Connect';
import { joinCommand, splitPairs } from './lines';
import { HOME, serversQuery, serverToolsQuery } from './queries';
import { CredentialsField, EditServer } from './ServerForm';

export default function ServerPage({ id }: { id: string }) {
  return (
    <Loaded query={useQuery(serversQuery)}>
      {(all) => {
        const server = all.find((other) => other.id === id);
        return server ? <Details server={server} /> : <Missing noun="server" list={HOME} />;
      }}
    </Loaded>
  );
}

function Details({ server }: { server: McpServer }) {
  const { id, name, description, enabled, error } = server;
  const canWrite = useCanWrite();

  async function enable(enabled: boolean) {
    await unwrap(api.PATCH('/api/mcp-servers/{id}', { ...byId(id), body: { enabled } }));
    await refresh('mcp-servers');
  }

  return (
    <Page
      title={name}
      intro={description}
      back={{ href: HOME, label: 'MCP servers' }}
      action={canWrite && server.can_edit && <PowerButton enabled={enabled} onEnable={enable} />}
    >
      {!enabled && <Notice>This server is turned off.</Notice>}
      {error && (
        <Notice tone="error">
          <span className="mcp-verbatim">{error}</span>
        </Notice>
      )}
      <Connection server={server} />
      {server.url && canWrite && <Connect server={server} />}
      <Tools server={server} />
    </Page>
  );
}

function whoseCredentials({ has_own_credentials, has_credentials, scope }: McpServer) {
  if (has_own_credentials) return 'It gets your own credentials.';
  if (!has_credentials) return undefined;
  return scope === 'team' ? 'It gets the team’s credentials.' : 'Its credentials are saved.';
}

function Connection({ server }: { server: McpServer }) {
  const [, navigate] = useLocation();
  const [dialog, setDialog] = useState<'edit' | 'credentials'>();
  const close = () => setDialog(undefined);

  async function remove() {
    await unwrap(api.DELETE('/api/mcp-servers/{id}', byId(server.id)));
    navigate(HOME, { replace: true });
    await refresh('mcp-servers');
  }

  return (
    <Section title={server.url ? 'Address' : 'Command'} intro={whoseCredentials(server)}>
      <p>
        <code className="mcp-verbatim">{server.url ?? joinCommand(server.command ?? [])}</code>
      </p>
      {useCanWrite() && (
        <div className="row end wrap">
          {server.can_edit && (
            <DeleteButton label="Delete server" name={server.name} onDelete={remove}>
              Agents lose its tools. Its files and everyone’s credentials for it are deleted.
            </DeleteButton>
          )}
          {(server.scope === 'team' || server.has_own_credentials) && (
            <Button onClick={() => setDialog('credentials')}>Your credentials</Button>
          )}
          {server.can_edit && <Button onClick={() => setDialog('edit')}>Edit</Button>}
        </div>
      )}
      {dialog === 'edit' && <EditServer server={server} onClose={close} />}
      {dialog === 'credentials' && <OwnCredentials server={server} onClose={close} />}
    </Section>
  );
}

function OwnCredentials({ server, onClose }: { server: McpServer; onClose: () => void }) {
  const [text, setText] = useState('');

  async function save() {
    const body = { credentials: splitPairs(text) };
    await unwrap(api.POST('/api/mcp-servers/{id}/credentials', { ...byId(server.id), body }));
    await refresh('mcp-servers');
  }

  return (
    <FormDialog title="Your credentials" submitLabel="Save" onSubmit={save} onClose={onClose}>
      <p className="soft">
        Only your agents use them, and never in a shared chat.
        {server.command && ' Saving deletes the files that this server keeps for you.'}
      </p>
      <CredentialsField
        isRemote={server.url !== null}
        note="Leave this empty to go back to the team’s."
        value={text}
        onValue={setText}
      />
    </FormDialog>
  );
}

function Tools({ server: { id } }: { server: McpServer }) {
  const tools = useQuery(serverToolsQuery(id));
  const test = useMutation({
    mutationFn: () => unwrap(api.POST('/api/mcp-servers/{id}/test', byId(id))),
    onSuccess: async ({ ok, error }) => {
      await refresh('mcp-servers');
      if (ok) toast('The server answers.');
      else toastError(new Error(firstSentence(error ?? '')));
    },
    onError: toastError,
  });
  return (
    <Section
      title="Tools"
      intro="Agents find these by searching. Each agent’s settings say which may run without asking."
      action={
        useCanWrite() && (
          <Button icon={RefreshCw} busy={test.isPending} onClick={() => test.mutate()}>
            Test
          </Button>
        )
      }
    >
      <Loaded query={tools}>
        {({ items }) =>
          items.length > 0 ? (
            <ul className="records">
              {items.map(({ name, own_name, description, read_only }) => (
                <RecordRow
                  key={name}
                  name={own_name}
                  badges={read_only && <Badge>Read-only</Badge>}
                  detail={firstSentence(description)}
                />
              ))}
            </ul>
          ) : (
            <p className="hint">It has listed none.</p>
          )
        }
      </Loaded>
    </Section>
  );
}
