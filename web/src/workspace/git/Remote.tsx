import { ArrowDown, ArrowUp, Globe, RefreshCw } from 'lucide-react';
import { useState } from 'react';
import { api, byId } from '../../api/client';
import type { GitRemote, GitStatus } from '../../api/types';
import { Button, IconButton } from '../../ui/Button';
import { FormDialog } from '../../ui/Dialog';
import { TextField } from '../../ui/Field';
import { toast } from '../../ui/Notice';
import type { Place } from '../frame/tabs';
import { CredentialButton } from './Credentials';
import { change } from './queries';
import { useTransfer } from './Transfer';

interface Props extends Place {
  status: GitStatus;
  remote: GitRemote;
}

export function RemoteButtons({ folderId: id, status, remote: { url } }: Props) {
  const [editing, setEditing] = useState(false);
  return (
    <div className="row">
      {url && <TransferButtons id={id} url={url} status={status} />}
      {url ? (
        <IconButton small label="Remote" icon={Globe} onClick={() => setEditing(true)} />
      ) : (
        <Button small icon={Globe} onClick={() => setEditing(true)}>
          Add a remote
        </Button>
      )}
      {editing && <RemoteDialog id={id} saved={url ?? ''} onClose={() => setEditing(false)} />}
    </div>
  );
}

/** Each names the address that is shown, so that it cannot go to one that was set since. */
function TransferButtons({ id, url, status }: { id: string; url: string; status: GitStatus }) {
  const { branch, ahead, behind } = status;
  const options = { ...byId(id), body: { url } };
  const fetch = useTransfer(id, () => api.POST('/api/projects/{id}/git/fetch', options));
  const pull = useTransfer(id, () => api.POST('/api/projects/{id}/git/pull', options));
  const push = useTransfer(id, () =>
    api.POST('/api/projects/{id}/git/push', {
      ...options,
      body: { url, branch: branch ?? undefined },
    }),
  );
  return (
    <>
      <IconButton
        small
        label="Fetch"
        icon={RefreshCw}
        busy={fetch.isPending}
        onClick={() => fetch.mutate()}
      />
      <Button
        small
        icon={ArrowDown}
        busy={pull.isPending}
        onClick={() => pull.mutate(undefined, { onSuccess: () => toast('Up to date.') })}
      >
        Pull {behind || ''}
      </Button>
      <Button
        small
        icon={ArrowUp}
        title={`To ${url}`}
        busy={push.isPending}
        onClick={() => push.mutate(undefined, { onSuccess: () => toast(`Pushed to ${url}.`) })}
      >
        Push {ahead || ''}
      </Button>
    </>
  );
}

function RemoteDialog({ id, saved, onClose }: { id: string; saved: string; onClose: () => void }) {
  const [url, setUrl] = useState(saved);
  const save = () =>
    change(id, api.POST('/api/projects/{id}/git/remote', { ...byId(id), body: { url } }));
  return (
    <FormDialog title="Remote" submitLabel="Save" onSubmit={save} onClose={onClose}>
      <TextField
        label="Address"
        hint="Where everyone in this project pulls and pushes, each with their own credential."
        placeholder="https://github.com/acme/shop.git"
        required
        autoComplete="off"
        value={url}
        onValue={setUrl}
      />
      <div className="row">
        <CredentialButton url={url} />
      </div>
    </FormDialog>
  );
}
