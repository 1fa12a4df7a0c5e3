// Unsaved text. It outlasts its editor, so opening another file or page loses nothing.
import { useMe } from '../../account/me';
import { Store, useStore } from '../../lib/store';
import { moved } from '../files/paths';

export interface Draft {
  text: string;
  /** The file as it was when the typing began. */
  base: { text: string; version: string };
}

const all = new Store<ReadonlyMap<string, Draft>>(new Map());

addEventListener('beforeunload', (event) => all.get().size > 0 && event.preventDefault());

export function useDrafts(folderId: string) {
  const prefix = `${useMe().id}/${folderId}/`;
  const keys = [...useStore(all).keys()].filter((key) => key.startsWith(prefix));
  return {
    paths: keys.map((key) => key.slice(prefix.length)),
    get: (path: string) => all.get().get(prefix + path),

    /** Text that is the same as its base is no draft. */
    set(path: string, draft: Draft | undefined) {
      const next = new Map(all.get());
      if (draft && draft.text !== draft.base.text) next.set(prefix + path, draft);
      else next.delete(prefix + path);
      all.set(next);
    },

    move(from: string, to: string) {
      const entries = [...all.get()];
      all.set(
        new Map(entries.map(([key, draft]) => [moved(key, prefix + from, prefix + to), draft])),
      );
    },
  };
}
