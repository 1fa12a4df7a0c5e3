import { useMutation } from '@tanstack/react-query';
import { Download, RefreshCw } from 'lucide-react';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { useMe } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { KnowledgeDocument } from '../api/types';
import { useFields } from '../lib/hooks';
import { Button } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { FormDialog } from '../ui/Dialog';
import { TextField } from '../ui/Field';
import { toastError } from '../ui/Notice';
import { PlaceField, placeOf, scopeOf } from './place';
import { isPending } from './queries';

interface Props {
  document: KnowledgeDocument;
}

export function Controls({ document }: Props) {
  const [editing, setEditing] = useState(false);
  const again = useMutation({
    mutationFn: () => unwrap(api.POST('/api/documents/{id}/refresh', byId(document.id))),
    onSuccess: () => refresh('documents'),
    onError: toastError,
  });
  const mayRepeat = !isPending(document) && (!!document.url || document.status === 'failed');
  return (
    <div className="row wrap">
      {!!document.size && (
        <a className="button plain small" href={`/api/documents/${document.id}/content`}>
          <Download />
          Original
        </a>
      )}
      {document.may_change && (
        <>
          {mayRepeat && (
            <Button small icon={RefreshCw} busy={again.isPending} onClick={() => again.mutate()}>
              {document.url ? 'Fetch again' : 'Try again'}
            </Button>
          )}
          <Button small onClick={() => setEditing(true)}>
            Edit
          </Button>
          <DeleteDocument document={document} />
        </>
      )}
      {editing && <EditDialog document={document} onClose={() => setEditing(false)} />}
    </div>
  );
}

export function DeleteDocument({ document }: Props) {
  const [, navigate] = useLocation();

  async function remove() {
    await unwrap(api.DELETE('/api/documents/{id}', byId(document.id)));
    navigate('/documents', { replace: true });
    await refresh('documents');
  }

  return (
    <DeleteButton name={document.title} onDelete={remove}>
      Agents will no longer find it, and links to it will stop working.
    </DeleteButton>
  );
}

function EditDialog({ document, onClose }: Props & { onClose: () => void }) {
  const me = useMe();
  const { bind, edited } = useFields({ title: document.title, place: placeOf(document) });

  async function save() {
    const { title, place } = edited();
    const body = { title, ...(place && scopeOf(place)) };
    await unwrap(api.PATCH('/api/documents/{id}', { ...byId(document.id), body }));
    await refresh('documents');
  }

  return (
    <FormDialog title="Edit document" submitLabel="Save" onSubmit={save} onClose={onClose}>
      <TextField label="Title" required {...bind('title')} />
      {document.owner_id === me.id && <PlaceField {...bind('place')} />}
    </FormDialog>
  );
}
