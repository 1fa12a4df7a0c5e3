// Follows server-sent events as a browser does: after a break it comes back with Last-Event-ID.

import assert from 'node:assert/strict';
import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { open, type Client } from './client.ts';
import { eventually } from './eventually.ts';

const RECORDS = { message: 'Message', run: 'Run' };
const RECONNECT_MS = 50;

const parse = ({ id, event, data }: EventSourceMessage) => ({
  id,
  type: event ?? 'message',
  data: JSON.parse(data),
});

export type LiveEvent = ReturnType<typeof parse>;

export interface ListenOptions {
  lastId?: string;
  /** Drops the connection just after any event for which this is true, and resumes. */
  cutAfter?: (event: LiveEvent) => boolean;
}

/** A run's streamed text as a reader should see it: the pieces since its last reset. */
export function streamedText(events: LiveEvent[], runId: string, type = 'delta') {
  const ofRun = events.filter(({ data }) => data.run_id === runId);
  return ofRun
    .slice(ofRun.findLastIndex((event) => event.type === 'reset') + 1)
    .filter((event) => event.type === type)
    .map(({ data }) => data.text)
    .join('');
}

export class Listener {
  private static readonly active = new Set<Listener>();

  readonly events: LiveEvent[] = [];
  comments = 0;
  connections = 0;
  /** The status that refused a reconnection, after which the listener gives up. */
  refusedWith?: number;
  lastId?: string;
  private response?: IncomingMessage;

  private constructor(
    private readonly client: Client,
    private readonly path: string,
    private readonly options: ListenOptions,
  ) {
    this.lastId = options.lastId;
  }

  /** Returns once the stream is open. */
  static async start(client: Client, path: string, options: ListenOptions = {}) {
    const listener = new Listener(client, path, options);
    const response = await listener.connect();
    assert.equal(response.statusCode, 200, `GET ${path}`);
    assert.match(response.headers['content-type'] ?? '', /^text\/event-stream/);
    Listener.active.add(listener);
    void listener.follow(response);
    return listener;
  }

  static closeAll() {
    for (const listener of Listener.active) listener.close();
  }

  close() {
    Listener.active.delete(this);
    this.cut();
  }

  /** Drops the connection; the listener then resumes. */
  cut() {
    this.response?.destroy();
  }

  /** The data of each event of this type, for one run or for all. */
  of(type: string, runId?: string) {
    return this.events
      .filter((event) => event.type === type)
      .map(({ data }) => data)
      .filter((data) => !runId || (type === 'run' ? data.id : data.run_id) === runId);
  }

  text(runId: string, type = 'delta') {
    return streamedText(this.events, runId, type);
  }

  /** Waits for an event of this type, and gives its data. */
  until(type: string, runId?: string) {
    return eventually(() => this.of(type, runId)[0], `a ${type} event`);
  }

  untilText(runId: string, text: string) {
    return eventually(() => this.text(runId) === text, `the text "${text.slice(0, 80)}"`);
  }

  untilRun(runId: string, status = 'completed', timeoutMs?: number) {
    const find = () => this.of('run', runId).find((run) => run.status === status);
    return eventually(find, `an event saying that run ${runId} is ${status}`, timeoutMs);
  }

  private connect() {
    const resume = this.lastId && { 'last-event-id': this.lastId };
    return open(this.client.url + this.path, 'GET', { ...this.client.headers, ...resume });
  }

  private async follow(response?: IncomingMessage) {
    while (Listener.active.has(this)) {
      const status = response?.statusCode ?? 503;
      if (response && status === 200) await this.consume(response);
      response?.destroy();
      if (status >= 400 && status < 500) {
        this.refusedWith = status;
        return this.close();
      }
      await sleep(RECONNECT_MS);
      if (Listener.active.has(this)) response = await this.connect().catch(() => undefined);
    }
    response?.destroy();
  }

  private consume(response: IncomingMessage) {
    this.response = response;
    this.connections++;
    const parser = createParser({
      onComment: () => this.comments++,
      onEvent: (message) => response.destroyed || this.receive(parse(message)),
    });
    response.setEncoding('utf8').on('data', (text) => parser.feed(text));
    return new Promise((resolve) => response.on('error', resolve).on('close', resolve));
  }

  private receive(event: LiveEvent) {
    if (event.type in RECORDS) this.client.contract.checkRecord(RECORDS[event.type], event.data);
    this.events.push(event);
    this.lastId = event.id ?? this.lastId;
    if (this.options.cutAfter?.(event)) this.cut();
  }
}
