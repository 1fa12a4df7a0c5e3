import { useState } from 'react';
import { api, byId } from '../../api/client';
import type { GitTransfer } from '../../api/types';
import { Button } from '../../ui/Button';
import { TextField } from '../../ui/Field';
import { Empty } from '../../ui/Page';
import type { Place } from '../frame/tabs';
import { CredentialButton } from './Credentials';
import { useChange } from './queries';
import { TransferNotice, useTransfer } from './Transfer';

/** For a folder that has no repository. */
export function Start({ transfer, ...place }: Place & { transfer?: GitTransfer | null }) {
  const id = place.folderId;
  const [url, setUrl] = useState('');
  const clone = useTransfer(id, () =>
    api.POST('/api/projects/{id}/git/clone', { ...byId(id), body: { url } }),
  );
  const init = useChange(id, () =>
    api.POST('/api/projects/{id}/git/init', { ...byId(id), body: {} }),
  );

  if (!place.canWrite)
    return <Empty title="No repository" intro="Nobody has cloned or started one here." />;
  return (
    <div className="git-body">
      <form
        className="git-start stack"
        onSubmit={(event) => {
          event.preventDefault();
          clone.mutate();
        }}
      >
        <h2>Clone a repository</h2>
        <TextField
          label="Address"
          hint="For a private one, add a credential first. Agents cannot read it."
          placeholder="https://github.com/acme/shop.git"
          required
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          value={url}
          onValue={setUrl}
        />
        <TransferNotice {...place} transfer={transfer} />
        <div className="row wrap">
          <Button type="submit" tone="primary" busy={clone.isPending}>
            Clone
          </Button>
          <CredentialButton url={url} />
          <span className="grow" />
          {!transfer && (
            <Button tone="quiet" busy={init.isPending} onClick={() => init.mutate()}>
              Start a new repository
            </Button>
          )}
        </div>
      </form>
    </div>
  );
}
