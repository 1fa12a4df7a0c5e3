import { useQuery } from '@tanstack/react-query';
import { GitBranch, KeyRound } from 'lucide-react';
import { useState } from 'react';
import { refresh } from '../../api/cache';
import { api, byId, unwrap } from '../../api/client';
import { formatDay } from '../../lib/format';
import { useFields } from '../../lib/hooks';
import { Button } from '../../ui/Button';
import { DeleteButton } from '../../ui/DeleteButton';
import { FormDialog } from '../../ui/Dialog';
import { TextField } from '../../ui/Field';
import { Loaded } from '../../ui/Loaded';
import { toast } from '../../ui/Notice';
import { Section } from '../../ui/Page';
import { RecordRow } from '../../ui/Record';
import { credentialsQuery } from './queries';

/** A section of the settings. */
export function GitCredentials() {
  const credentials = useQuery(credentialsQuery);

  async function remove(id: string) {
    await unwrap(api.DELETE('/api/git-credentials/{id}', byId(id)));
    await refresh('git-credentials');
  }

  return (
    <Section
      title="Git credentials"
      intro="For cloning, pulling and pushing as you. No agent or command can read them."
      action={<CredentialButton url="" />}
    >
      <Loaded query={credentials}>
        {(all) =>
          all.length > 0 && (
            <ul className="records">
              {all.map(({ id, url, username, created_at }) => (
                <RecordRow
                  key={id}
                  icon={GitBranch}
                  name={url}
                  detail={`As ${username} · stored ${formatDay(created_at)}`}
                >
                  <DeleteButton name={url} onDelete={() => remove(id)}>
                    A transfer that is using it stops.
                  </DeleteButton>
                </RecordRow>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}

export function CredentialButton({ url }: { url: string }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button icon={KeyRound} onClick={() => setOpen(true)}>
        Add a credential
      </Button>
      {open && <CredentialDialog url={url} onClose={() => setOpen(false)} />}
    </>
  );
}

function CredentialDialog({ url, onClose }: { url: string; onClose: () => void }) {
  const { values, bind } = useFields({ url, username: '', token: '' });

  async function save() {
    const body = { ...values, username: values.username.trim() || undefined };
    await unwrap(api.POST('/api/git-credentials', { body }));
    toast('Credential stored.');
    await refresh('git-credentials');
  }

  return (
    <FormDialog title="Git credential" submitLabel="Store" onSubmit={save} onClose={onClose}>
      <TextField
        label="Send it to"
        hint="One repository is safest. A group or a host covers all of its repositories."
        placeholder="https://github.com/acme/shop"
        required
        autoComplete="off"
        {...bind('url')}
      />
      <TextField
        label="Token"
        type="password"
        hint="Stored encrypted, and never shown again. It replaces one for the same address."
        required
        autoComplete="new-password"
        {...bind('token')}
      />
      <TextField
        label="User name"
        hint="Optional: most hosts need none with a token."
        autoComplete="off"
        {...bind('username')}
      />
    </FormDialog>
  );
}
