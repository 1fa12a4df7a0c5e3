import { useMutation, useQuery } from '@tanstack/react-query';
import { cache, refresh } from '../../api/cache';
import { api, byId, unwrap } from '../../api/client';
import { hasStatus } from '../../api/error';
import { useOneAtATime } from '../../lib/hooks';
import { toastError } from '../../ui/Notice';
import { fileQuery } from '../files/queries';
import { type Draft, useDrafts } from './drafts';

/** A file as it is on the server, which hints keep fresh, and what has been typed over it. */
export function useEditing(folderId: string, path: string) {
  const query = fileQuery(folderId, path);
  const file = useQuery(query);
  const drafts = useDrafts(folderId);
  const { text, version } = file.data ?? {};
  const stored = typeof text === 'string' && version ? { text, version } : undefined;

  async function send(body: { text: string; version: string | undefined }) {
    const saved = await unwrap(
      api.POST('/api/folders/{id}/file', { ...byId(folderId), body: { path, ...body } }),
    );
    await cache.cancelQueries(query);
    cache.setQueryData(query.queryKey, { ...saved, text: body.text, problem: null });
    // The typing may have gone on meanwhile.
    const base = { text: body.text, version: saved.version ?? '' };
    drafts.set(path, { text: drafts.get(path)?.text ?? body.text, base });
    void refresh('folder', folderId);
  }

  const start = useOneAtATime();
  const saving = useMutation({
    mutationFn: send,
    // The newer file then shows as a conflict.
    onError: async (error) =>
      hasStatus(error, 409) ? refresh(...query.queryKey) : toastError(error),
  });
  const draft = drafts.get(path);

  return {
    file,
    stored,
    draft,
    isSaving: saving.isPending,
    inConflict:
      !!draft && file.data !== undefined && !saving.isPending && draft.base.version !== version,
    setDraft: (next: Draft | undefined) => drafts.set(path, next),

    type: (text: string) => {
      const base = drafts.get(path)?.base ?? stored;
      if (base) drafts.set(path, { text, base });
    },

    /** Replaces that version of the file, or makes it anew if there is none. */
    saveOver: (version: string | undefined) => {
      const text = drafts.get(path)?.text;
      if (text !== undefined) start(() => saving.mutateAsync({ text, version }));
    },
  };
}

export type Editing = ReturnType<typeof useEditing>;
