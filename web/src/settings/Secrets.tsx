import { useQuery } from '@tanstack/react-query';
import { LockKeyhole, Plus } from 'lucide-react';
import { useState } from 'react';
import { refresh } from '../api/cache';
import { api, byId, listAll, unwrap } from '../api/client';
import type { Secret } from '../api/types';
import { useFields } from '../lib/hooks';
import { splitWords } from '../lib/text';
import { Button } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { FormDialog } from '../ui/Dialog';
import { TextField } from '../ui/Field';
import { Loaded } from '../ui/Loaded';
import { Section } from '../ui/Page';
import { RecordRow } from '../ui/Record';

export function Secrets() {
  const secrets = useQuery({
    queryKey: ['secrets'],
    queryFn: () => listAll((page) => api.GET('/api/secrets', page)),
  });
  const [open, setOpen] = useState<{ secret?: Secret }>();

  async function remove(id: string) {
    await unwrap(api.DELETE('/api/secrets/{id}', byId(id)));
    await refresh('secrets');
  }

  return (
    <Section
      title="Secrets"
      intro="Keys that agents in your chats can send to the hosts that you name, but never read."
      action={
        <Button icon={Plus} onClick={() => setOpen({})}>
          New secret
        </Button>
      }
    >
      <Loaded query={secrets}>
        {(all) =>
          all.length > 0 && (
            <ul className="records">
              {all.map((secret) => (
                <RecordRow
                  key={secret.id}
                  icon={LockKeyhole}
                  name={secret.name}
                  detail={`{{secret:${secret.name}}} · ${secret.hosts.join(', ')}`}
                >
                  <Button small onClick={() => setOpen({ secret })}>
                    Edit
                  </Button>
                  <DeleteButton name={secret.name} onDelete={() => remove(secret.id)}>
                    Requests that use it will fail.
                  </DeleteButton>
                </RecordRow>
              ))}
            </ul>
          )
        }
      </Loaded>
      {open && <SecretDialog {...open} onClose={() => setOpen(undefined)} />}
    </Section>
  );
}

function SecretDialog({ secret, onClose }: { secret?: Secret; onClose: () => void }) {
  const { values, bind, edited } = useFields({
    name: secret?.name ?? '',
    hosts: secret?.hosts.join(', ') ?? '',
    value: '',
  });
  const changes = edited();
  const keepsValue = secret !== undefined && changes.hosts === undefined;

  async function save() {
    const hosts = splitWords(values.hosts);
    await unwrap(
      secret
        ? api.PATCH('/api/secrets/{id}', {
            ...byId(secret.id),
            body: { ...changes, hosts: keepsValue ? undefined : hosts },
          })
        : api.POST('/api/secrets', { body: { ...values, hosts } }),
    );
    await refresh('secrets');
  }

  return (
    <FormDialog
      title={secret ? 'Edit secret' : 'New secret'}
      submitLabel="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <TextField
        label="Name"
        hint="Such as GITHUB_TOKEN. Tell the agent to use it by this name."
        required
        autoComplete="off"
        {...bind('name')}
      />
      <TextField
        label="Hosts"
        hint="Where it may be sent, such as api.github.com. Put commas between several."
        required
        autoComplete="off"
        {...bind('hosts')}
      />
      <TextField
        label="Value"
        type="password"
        autoComplete="new-password"
        hint="Stored encrypted, and never shown again."
        required={!keepsValue}
        placeholder={keepsValue ? 'Saved. Leave empty to keep it.' : undefined}
        {...bind('value')}
      />
    </FormDialog>
  );
}
