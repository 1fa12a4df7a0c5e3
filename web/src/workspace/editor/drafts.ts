// Unsaved text. It outlasts its editor, so another file, another page or a reload loses nothing.
import { useMe } from '../../account/me';
import { load, save } from '../../lib/saved';
import { Store, useStore } from '../../lib/store';
import { moved } from '../files/paths';

export interface Draft {
  text: string;
  /** The file as it was when the typing began. */
  base: { text: string; version: string };
}

/** Logging out forgets the keys that begin so. */
const KEY = 'drafts:files';
/** A longer file would slow the typing, and soon fill the browser's storage. */
const MOST_STORED = 200_000;

const all = new Store<ReadonlyMap<string, Draft>>(
  new Map(load<[string, Draft][]>(KEY, 'sessionStorage')),
);

// A phone discards a page in the background without asking.
all.watch(() => {
  const small = [...all.get()].filter(
    ([, { text, base }]) => Math.max(text.length, base.text.length) <= MOST_STORED,
  );
  save(KEY, small, 'sessionStorage');
});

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
