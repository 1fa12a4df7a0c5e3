// What someone has written but not yet sent. It is kept in the browser until Covey accepts it.
import type { Attachment, Chat } from '../../api/types';
import { forgetAll, load, save } from '../../lib/saved';
import { Store } from '../../lib/store';

const PREFIX = 'drafts:';

interface Content {
  text: string;
  attachments: Attachment[];
}

export interface DraftState extends Content {
  /** Changes with the content: sending the same draft twice makes one message. */
  dedupeKey: string;
  /** The chat that was made for a first message that has not been accepted yet. */
  chat?: { id: string; agent_id: string; project_id?: string; mode: Chat['mode'] };
}

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');
const blank = (): DraftState => ({ text: '', attachments: [], dedupeKey: newKey() });

/**
 * Each tab keeps its own draft of a chat. All are also in a list that the tabs share, so that one
 * whose tab has closed comes back in the next.
 */
export class Draft extends Store<DraftState> {
  constructor(private readonly key: string) {
    super(load<DraftState>(key, 'sessionStorage') ?? load<DraftState[]>(key)?.at(-1) ?? blank());
  }

  override set(state: DraftState): void {
    const kept = state.text || state.attachments.length > 0 ? state : null;
    const all = (load<DraftState[]>(this.key) ?? [])
      .filter(({ dedupeKey }) => dedupeKey !== this.get().dedupeKey)
      .concat(kept ?? []);
    save(this.key, all.length > 0 ? all : null);
    save(this.key, kept, 'sessionStorage');
    super.set(state);
  }

  edit(changes: Partial<Content>): void {
    this.set({ ...this.get(), ...changes, dedupeKey: newKey() });
  }

  attach(file: Attachment): void {
    this.edit({ attachments: [...this.get().attachments, file] });
  }

  /** Takes out what was sent or removed, and keeps whatever was added meanwhile. */
  subtract(gone: Content): void {
    const { text, attachments } = this.get();
    this.edit({
      text: text.startsWith(gone.text) ? text.slice(gone.text.length) : text,
      attachments: attachments.filter((file) => !gone.attachments.includes(file)),
    });
  }

  keepChat(chat: DraftState['chat']): void {
    this.set({ ...this.get(), chat });
  }

  moveTo(other: Draft): void {
    const [ours, theirs] = [this.get(), other.get()];
    other.edit({
      text: [theirs.text, ours.text].filter(Boolean).join('\n\n'),
      attachments: [...theirs.attachments, ...ours.attachments],
    });
    this.clear();
  }

  clear(): void {
    this.set(blank());
  }
}

const drafts = new Map<string, Draft>();

export function draftOf(userId: string, chatId: string): Draft {
  const key = `${PREFIX}${userId}:${chatId}`;
  const draft = drafts.get(key) ?? new Draft(key);
  drafts.set(key, draft);
  return draft;
}

export function forgetDrafts(): void {
  forgetAll(PREFIX);
}
