// One chat's transcript: its latest page, then every event after that page, through any outage.
import type { EventSourceMessage } from 'eventsource-parser';
import { checkLogin } from '../../api/cache';
import { api, unwrap } from '../../api/client';
import { isTransient } from '../../api/error';
import { follow, whileVisible } from '../../api/stream';
import type { Message, Run } from '../../api/types';
import { Store } from '../../lib/store';
import { type Turn, TurnBook } from './turns';

const RELOAD_MS = 3000;

interface State {
  /** Absent until the first page has come. */
  turns?: Turn[];
  /** The cursor of the page before the oldest one here. */
  older: string | null;
  connected: boolean;
  error: Error | null;
}

/** What a run has streamed so far. */
export interface Streamed {
  text: string;
  reasoning: string;
}

export class Feed {
  readonly state = new Store<State>({ older: null, connected: true, error: null });
  /** By run id. It is kept apart from `state`, so that a delta redraws one reply, once a frame. */
  readonly streams = new Store<ReadonlyMap<string, Streamed>>(new Map());

  private readonly book = new TurnBook();
  private readonly streamed = new Map<string, Streamed>();
  private eventId = '';
  private frame = 0;
  private stopFollowing = () => {};

  constructor(readonly chatId: string) {}

  /** Returns a function that stops it. */
  start(): () => void {
    this.restart();
    return () => this.stopFollowing();
  }

  readonly restart = () => {
    this.stopFollowing();
    this.stopFollowing = whileVisible((signal) => {
      this.run(signal).catch((error: Error) => {
        if (signal.aborted) return;
        checkLogin(error);
        this.update({ error });
        if (isTransient(error)) setTimeout(() => signal.aborted || this.restart(), RELOAD_MS);
      });
    });
  };

  async loadOlder(limit?: number): Promise<void> {
    const cursor = this.state.get().older;
    if (!cursor) return;
    const page = await this.fetchPage({ cursor, limit });
    if (cursor !== this.state.get().older) return;
    this.book.addPage(page);
    this.update({ turns: this.book.list(), older: page.next });
  }

  private async run(signal: AbortSignal): Promise<void> {
    if (!this.state.get().turns) {
      const page = await this.fetchPage({});
      if (signal.aborted) return;
      this.book.addPage(page);
      this.eventId = page.event_id;
      this.update({ turns: this.book.list(), older: page.next, error: null });
    }
    await follow(
      {
        url: () => `/api/chats/${this.chatId}/events?after=${encodeURIComponent(this.eventId)}`,
        onEvent: (event) => this.apply(event),
        onConnection: (connected) => this.update({ connected, error: null }),
      },
      signal,
    );
  }

  private fetchPage(query: { cursor?: string; limit?: number }) {
    return unwrap(
      api.GET('/api/chats/{id}/messages', { params: { path: { id: this.chatId }, query } }),
    );
  }

  private apply({ id, event, data }: EventSourceMessage): void {
    const body: unknown = JSON.parse(data);
    this.eventId = id ?? this.eventId;
    switch (event) {
      case 'delta':
        return this.append('text', body as Delta);
      case 'reasoning':
        return this.append('reasoning', body as Delta);
      case 'reset':
        return this.setStreamed((body as Delta).run_id, null);
      case 'message':
        return this.addMessage(body as Message);
      case 'run':
        this.book.setRun(body as Run);
        return this.update({ turns: this.book.list() });
    }
  }

  private addMessage(message: Message): void {
    this.book.addMessage(message);
    this.update({ turns: this.book.list() });
    // At once, or for a frame its text would stand there twice.
    if (message.role === 'assistant' && this.streamed.delete(message.run_id ?? ''))
      this.streams.set(new Map(this.streamed));
  }

  private append(part: keyof Streamed, { run_id, text }: Delta): void {
    const old = this.streamed.get(run_id) ?? { text: '', reasoning: '' };
    this.setStreamed(run_id, { ...old, [part]: old[part] + text });
  }

  private setStreamed(runId: string, streamed: Streamed | null): void {
    if (streamed) this.streamed.set(runId, streamed);
    else this.streamed.delete(runId);
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.streams.set(new Map(this.streamed));
    });
  }

  private update(changes: Partial<State>): void {
    this.state.set({ ...this.state.get(), ...changes });
  }
}

interface Delta {
  run_id: string;
  text: string;
}
