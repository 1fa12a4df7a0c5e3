import { useMutation } from '@tanstack/react-query';
import { X } from 'lucide-react';
import { cache } from '../../api/cache';
import { api, byId } from '../../api/client';
import type { GitTransfer } from '../../api/types';
import { Button, IconButton } from '../../ui/Button';
import { Notice, toastError } from '../../ui/Notice';
import type { Place } from '../frame/tabs';
import { change, remoteQuery, useChange } from './queries';

const DOING = { clone: 'Cloning', fetch: 'Fetching', pull: 'Pulling', push: 'Pushing' };

/** For a clone, fetch, pull or push. A failure that TransferNotice shows is not told twice. */
export function useTransfer(id: string, call: () => Parameters<typeof change>[1]) {
  return useMutation({
    mutationFn: () => change(id, call()),
    onError: (error) => {
      const shown = cache.getQueryData(remoteQuery(id).queryKey)?.transfer?.error;
      if (shown !== error.message) toastError(error);
    },
  });
}

export function TransferNotice({
  folderId: id,
  canWrite,
  transfer,
}: Place & { transfer?: GitTransfer | null }) {
  const stop = useChange(id, () => api.POST('/api/projects/{id}/git/stop', byId(id)));
  if (!transfer) return null;
  const onClick = () => stop.mutate();
  return transfer.error ? (
    <Notice
      tone="error"
      action={canWrite && <IconButton small label="Dismiss" icon={X} onClick={onClick} />}
    >
      <strong>The {transfer.kind} failed. </strong>
      <span className="git-words">{transfer.error}</span>
    </Notice>
  ) : (
    <Notice
      action={
        canWrite && (
          <Button small busy={stop.isPending} onClick={onClick}>
            Stop
          </Button>
        )
      }
    >
      <strong>{DOING[transfer.kind]}… </strong>
      {transfer.progress}
    </Notice>
  );
}
