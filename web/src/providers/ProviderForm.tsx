import './providers.css';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useMe } from '../account/me';
import { VisibilityField } from '../account/Visibility';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Input, Preset, Provider } from '../api/types';
import { useFields } from '../lib/hooks';
import { joinCommand, splitCommand } from '../mcp/lines';
import { CheckField, TextField } from '../ui/Field';
import { Form } from '../ui/Form';

import { Disclosure } from '../ui/Page';
import { type CodingAgent, CodingAgentFields } from './CodingAgentFields';
import { Models } from './Models';
import { discoverModels, MOST_OFFERED } from './queries';

interface Props {
  preset: Preset;
  /** The provider to change; absent when adding one. */
  provider?: Provider;
  /** The one that a new provider starts with. */
  codingAgent?: CodingAgent;
  submitLabel: string;
  cancel: ReactNode;
  onSaved?: () => void;
}

/** For a form that is sent with no model named. */
async function findAllModels(target: Input<'providers_discover'>) {
  const found = await discoverModels(target);
  if (found.length === 0) throw new Error('The provider lists no models. Add one by its name.');
  if (found.length > MOST_OFFERED)
    throw new Error(`The provider has ${found.length} models. Press Find models, and pick some.`);
  return found;
}

export function ProviderForm({
  preset,
  provider,
  codingAgent,
  submitLabel,
  cancel,
  onSaved,
}: Props) {
  const isAdmin = useMe().role === 'admin';
  const [savedUrl] = useState(provider?.base_url ?? preset.base_url ?? '');
  // The models that came from the server at this address, and go when it changes.
  const [found, setFound] = useState<string[]>([]);
  const { values, change, bind, edited } = useFields({
    name: provider?.name ?? '',
    base_url: savedUrl,
    api_key: '',
    use_env_key: !provider && preset.env_key !== null,
    models: provider?.models ?? preset.models,
    visibility: provider?.visibility,
    coding_agent: provider?.coding_agent ?? codingAgent ?? null,
    command: joinCommand(provider?.command ?? []),
  });

  const scripted = preset.format === 'scripted';
  const isLogin = preset.format === 'login';
  const baseUrl = values.base_url.trim();
  const keepsKey = !!provider?.has_key && baseUrl === savedUrl;
  // The server sends its own key only to the preset's address.
  const envKey = baseUrl === preset.base_url ? preset.env_key : null;
  const usesEnvKey = envKey !== null && values.use_env_key;
  const access = {
    base_url:
      baseUrl === (provider ? savedUrl : preset.base_url) ? undefined : baseUrl || undefined,
    ...(usesEnvKey ? { use_env_key: true } : { api_key: values.api_key.trim() || undefined }),
  };
  const unchanged = provider && !access.base_url && !values.api_key && !usesEnvKey;
  const target = unchanged
    ? { provider_id: provider.id }
    : { ...access, kind: preset.kind, base_url: baseUrl || undefined };

  const save = useMutation({
    mutationFn: async () => {
      const { name, models, visibility } = provider ? edited() : values;
      const { coding_agent } = values;
      const command = coding_agent && splitCommand(values.command);
      const body = {
        ...access,
        name: name || undefined,
        models: models?.length === 0 ? await findAllModels(target) : models,
        visibility,
        coding_agent,
        command,
      };
      await unwrap(
        provider
          ? api.PATCH('/api/providers/{id}', { ...byId(provider.id), body })
          : api.POST('/api/providers', { body: { ...body, kind: preset.kind } }),
      );
      await refresh('providers');
      onSaved?.();
    },
  });

  const ownServer = preset.local || !preset.base_url;
  const address = (
    <TextField
      label="Address"
      type="url"
      autoFocus={ownServer && !provider}
      required
      placeholder="https://…/v1"
      hint={
        isAdmin
          ? 'As the machine that runs Covey reaches it.'
          : 'A public address. Only an admin can add a private one.'
      }
      value={values.base_url}
      onValue={(base_url) => {
        change({ base_url, models: values.models.filter(({ id }) => !found.includes(id)) });
        setFound([]);
      }}
    />
  );

  const leadsWithProgram = !!(provider?.coding_agent ?? codingAgent);
  const program = (
    <CodingAgentFields
      required={isLogin}
      program={bind('coding_agent')}
      command={bind('command')}
    />
  );

  return (
    <Form action={save} submitLabel={submitLabel} buttons={cancel}>
      {leadsWithProgram && program}
      {isLogin && (
        <TextField
          label="Login"
          type="password"
          autoComplete="new-password"
          required={!keepsKey}
          placeholder={keepsKey ? 'Saved. Leave empty to keep it.' : undefined}
          hint="For Claude Code, what “claude setup-token” prints. The program is given it, so it is used only in chats and projects that are yours alone."
          {...bind('api_key')}
        />
      )}
      {!scripted && !isLogin && (
        <>
          {ownServer && address}
          {envKey && (
            <CheckField
              label={`Use the key in ${envKey}`}
              hint="Found in the server’s environment."
              {...bind('use_env_key')}
            />
          )}
          {!usesEnvKey && (
            <TextField
              label={preset.needs_key ? 'API key' : 'API key (if it needs one)'}
              type="password"
              autoFocus={!ownServer && !provider}
              autoComplete="new-password"
              required={!keepsKey && (preset.needs_key || provider?.has_key)}
              placeholder={keepsKey ? 'Saved. Leave empty to keep it.' : undefined}
              hint={<KeyHint preset={preset} />}
              {...bind('api_key')}
            />
          )}
          <Models
            key={baseUrl}
            target={target}
            onFound={(ids) => setFound([...found, ...ids])}
            {...bind('models')}
          />
        </>
      )}
      <Disclosure summary="More settings">
        <TextField
          label="Name"
          placeholder={values.coding_agent ? undefined : preset.label}
          {...bind('name')}
        />
        {!scripted && !ownServer && address}
        {!leadsWithProgram && program}
        {values.visibility && !isLogin && (
          <VisibilityField
            hint="Others can use its models at your cost. They never see the key."
            {...bind('visibility')}
            value={values.visibility}
          />
        )}
      </Disclosure>
      {!provider && (
        <p className="hint">
          {isAdmin && !isLogin
            ? 'Your team will be able to use this provider. You can make it private afterwards.'
            : 'Only you will be able to use this provider.'}
        </p>
      )}
    </Form>
  );
}

function KeyHint({ preset }: { preset: Preset }) {
  return (
    <>
      Stored encrypted, and never shown again.{' '}
      {preset.key_url && (
        <a href={preset.key_url} target="_blank" rel="noreferrer">
          Get a key from {preset.label}
        </a>
      )}
    </>
  );
}
