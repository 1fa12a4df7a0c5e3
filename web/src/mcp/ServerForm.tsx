import { useLocation } from 'wouter';
import { useMe } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { McpServer } from '../api/types';
import { useFields } from '../lib/hooks';
import { FormDialog } from '../ui/Dialog';
import { CheckField, NumberField, SelectField, TextArea, TextField } from '../ui/Field';
import { Disclosure } from '../ui/Page';
import { joinCommand, joinPairs, splitCommand, splitPairs } from './lines';
import { HOME } from './queries';

function useServerFields(server?: McpServer) {
  return useFields({
    kind: server?.command ? 'command' : 'url',
    name: server?.name ?? '',
    description: server?.description ?? '',
    url: server?.url ?? '',
    command: joinCommand(server?.command ?? []),
    network: server?.network ?? false,
    settings: joinPairs(server?.settings ?? {}),
    credentials: '',
    forTeam: server?.scope === 'team',
    trust_hints: server?.trust_hints ?? false,
    timeout_seconds: server?.timeout_seconds ?? null,
  });
}

type Fields = ReturnType<typeof useServerFields>;

/** Only what was edited, so that the rest keeps its value or takes the preset's. */
function bodyOf({ values, edited }: Fields) {
  const { name, description, trust_hints, timeout_seconds, forTeam, ...way } = edited();
  const { kind, credentials } = values;
  const scope = forTeam ? ('team' as const) : ('private' as const);
  return {
    name,
    description,
    trust_hints,
    timeout_seconds: timeout_seconds ?? undefined,
    scope: forTeam === undefined ? undefined : scope,
    credentials: kind !== 'browser' && credentials.trim() ? splitPairs(credentials) : undefined,
    ...(kind === 'url' && { url: way.url?.trim() }),
    ...(kind === 'command' && {
      command: way.command === undefined ? undefined : splitCommand(way.command),
      settings: way.settings === undefined ? undefined : splitPairs(way.settings),
      network: way.network,
    }),
  };
}

interface CredentialsProps {
  isRemote: boolean;
  note: string;
  value: string;
  onValue: (value: string) => void;
}

export function CredentialsField({ isRemote, note, ...field }: CredentialsProps) {
  return (
    <TextArea
      label={isRemote ? 'Headers' : 'Secret variables'}
      rows={2}
      autoComplete="off"
      spellCheck={false}
      placeholder={isRemote ? 'Authorization: Bearer …' : 'API_KEY=…'}
      hint={`One on each line. Stored encrypted, and never shown again. ${note}`}
      {...field}
    />
  );
}

function WayFields({ values, bind }: Fields) {
  if (values.kind === 'url')
    return (
      <TextField
        label="Address"
        type="url"
        required
        placeholder="https://example.com/mcp"
        {...bind('url')}
      />
    );
  return (
    <>
      <TextField
        label="Command"
        required
        spellCheck={false}
        placeholder="npx -y @modelcontextprotocol/server-memory"
        hint="It runs in the sandbox, once for each person, in a folder of its own."
        {...bind('command')}
      />
      <CheckField
        label="Let it reach the internet"
        hint="npx and uvx need this to fetch the server."
        {...bind('network')}
      />
    </>
  );
}

function ServerFields({ fields, server }: { fields: Fields; server?: McpServer }) {
  const { values, bind } = fields;
  const me = useMe();
  const isBrowser = values.kind === 'browser';
  const notes = [
    values.forTeam && 'Everyone who has none of their own will use these.',
    server?.has_credentials && 'Those that are saved stay, unless you name one without a value.',
  ];
  return (
    <>
      <TextField
        label="Name"
        required={!isBrowser}
        placeholder={isBrowser ? 'browser' : undefined}
        hint="Lower-case letters, digits and hyphens. It begins the names of its tools."
        {...bind('name')}
      />
      {!isBrowser && <WayFields {...fields} />}
      {!isBrowser && (
        <CredentialsField
          isRemote={values.kind === 'url'}
          note={notes.filter(Boolean).join(' ')}
          {...bind('credentials')}
        />
      )}
      {me.role === 'admin' && (server?.owner_id ?? me.id) === me.id && (
        <CheckField
          label="For the whole team"
          hint="Otherwise only you can use it, and not in shared chats."
          {...bind('forTeam')}
        />
      )}
      <Disclosure summary="More settings">
        <TextField
          label="Description"
          hint="Helps agents to find its tools."
          {...bind('description')}
        />
        {values.kind === 'command' && (
          <TextArea
            label="Other variables"
            rows={2}
            placeholder="MODE=quiet"
            {...bind('settings')}
          />
        )}
        <NumberField label="Seconds for a call" min={1} max={600} {...bind('timeout_seconds')} />
        <CheckField
          label="Trust its read-only tools"
          hint="Tools that the server calls read-only run without asking. Whatever an agent passes them still reaches the server."
          {...bind('trust_hints')}
        />
      </Disclosure>
    </>
  );
}

export function NewServer({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  const fields = useServerFields();
  const isBrowser = fields.values.kind === 'browser';

  async function add() {
    const body = { ...bodyOf(fields), preset: isBrowser ? ('browser' as const) : undefined };
    const { id } = await unwrap(api.POST('/api/mcp-servers', { body }));
    await refresh('mcp-servers');
    navigate(`${HOME}/${id}`);
  }

  return (
    <FormDialog
      kind="wide"
      title="Add an MCP server"
      submitLabel="Add"
      onSubmit={add}
      onClose={onClose}
    >
      <SelectField
        label="Kind"
        hint={
          isBrowser &&
          'Whoever runs Covey must have installed chromium-headless-shell and @playwright/mcp.'
        }
        {...fields.bind('kind')}
      >
        <option value="url">At an address</option>
        <option value="command">A command</option>
        <option value="browser">A web browser (Playwright)</option>
      </SelectField>
      <ServerFields fields={fields} />
    </FormDialog>
  );
}

export function EditServer({ server, onClose }: { server: McpServer; onClose: () => void }) {
  const fields = useServerFields(server);

  async function save() {
    await unwrap(api.PATCH('/api/mcp-servers/{id}', { ...byId(server.id), body: bodyOf(fields) }));
    await refresh('mcp-servers');
  }

  return (
    <FormDialog
      kind="wide"
      title="Edit server"
      submitLabel="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <p className="soft">
        A change to where or how it runs deletes its files, and each person’s own credentials.
      </p>
      <ServerFields fields={fields} server={server} />
    </FormDialog>
  );
}
