// The two ways in which Slack reaches an app: signed webhooks, and Socket Mode.

import { createHmac, randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer, type WebSocket } from 'ws';
import type { Workspace } from './workspace.ts';

export type Kind = 'events_api' | 'interactive' | 'slash_commands';

/** Slack waits 3 s and retries within minutes. These suit a slow machine and a short test. */
const ACK_MS = 10_000;
const RETRY_PAUSES_MS = [0, 1000, 5000];
const MAX_SOCKETS = 10;

export interface Transport {
  /** Resolves once it is acknowledged, with what was answered. Only events are retried. */
  deliver(kind: Kind, payload: object): Promise<{ text?: string } | undefined>;
}

export class Webhooks implements Transport {
  url = '';

  constructor(private readonly space: Workspace) {}

  sign(body: string, { secret = this.space.signingSecret, age = 0 } = {}) {
    const timestamp = String(Math.floor(Date.now() / 1000) - age);
    const hash = createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex');
    return { 'x-slack-request-timestamp': timestamp, 'x-slack-signature': `v0=${hash}` };
  }

  async post(body: string, headers: object = this.sign(body)) {
    const type = body.startsWith('{') ? 'application/json' : 'application/x-www-form-urlencoded';
    const all = { 'content-type': type, ...headers };
    const response = await fetch(this.url, {
      method: 'POST',
      body,
      headers: all,
      signal: AbortSignal.timeout(ACK_MS),
    });
    return { status: response.status, text: await response.text() };
  }

  async deliver(kind: Kind, payload: object) {
    const json = JSON.stringify(payload);
    const form = kind === 'interactive' ? { payload: json } : (payload as Record<string, string>);
    const body = kind === 'events_api' ? json : String(new URLSearchParams(form));

    for (let tries = 0; ; tries++) {
      const retry = tries > 0 && {
        'x-slack-retry-num': tries,
        'x-slack-retry-reason': 'http_error',
      };
      const { status, text } = await this.post(body, { ...this.sign(body), ...retry }).catch(
        (error) => ({ status: 0, text: String(error) }),
      );
      if (status === 200) return text ? JSON.parse(text) : undefined;
      if (kind !== 'events_api' || tries === RETRY_PAUSES_MS.length)
        throw new Error(`The webhook was answered with ${status}: ${text}`);
      await sleep(RETRY_PAUSES_MS[tries], undefined, { ref: false });
    }
  }
}

export class Sockets implements Transport {
  /** How many were ever opened, and how often the last one closed. */
  opened = 0;
  gaps = 0;
  private readonly server = new WebSocketServer({ noServer: true });
  private readonly tickets = new Set<string>();
  private readonly unacknowledged = new Map<string, { envelope; settle; socket?: WebSocket }>();
  private readonly frozen = new Set<WebSocket>();

  constructor(private readonly space: Workspace) {}

  get live() {
    return [...this.server.clients].filter((socket) => !this.frozen.has(socket));
  }

  newUrl() {
    const ticket = randomUUID();
    this.tickets.add(ticket);
    return `${this.space.url.replace('http', 'ws')}/link/?ticket=${ticket}&app_id=${this.space.app}`;
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer) {
    if (this.tickets.delete(new URL(request.url!, this.space.url).searchParams.get('ticket') ?? ''))
      return this.server.handleUpgrade(request, stream, head, (socket) => this.greet(socket));
    this.space.violations.push('a socket without a fresh ticket');
    stream.end('HTTP/1.1 401 Unauthorized\r\n\r\n');
  }

  /** It also resolves when there is no socket, and the envelope waits for the next. */
  deliver(type: Kind, payload: object) {
    const id = randomUUID();
    const envelope = {
      envelope_id: id,
      type,
      payload,
      accepts_response_payload: type !== 'events_api',
      retry_attempt: 0,
    };
    return new Promise<undefined>((settle) => {
      this.unacknowledged.set(id, { envelope, settle });
      this.send(id, this.live.at(-1));
    });
  }

  /** Says that the sockets are about to be closed. */
  disconnect(reason: string) {
    for (const socket of this.live) socket.send(JSON.stringify({ type: 'disconnect', reason }));
  }

  /** With a close frame that has no code. */
  hangUp() {
    for (const socket of this.live) socket.close();
  }

  drop() {
    for (const socket of this.server.clients) socket.terminate();
  }

  /** Leaves the sockets open, while nothing passes either way. */
  freeze() {
    for (const socket of this.live) {
      socket.pause();
      this.frozen.add(socket);
    }
  }

  private greet(socket: WebSocket) {
    this.opened++;
    socket.on('error', () => {});
    socket.on('message', (data) => this.acknowledge(JSON.parse(String(data))));
    socket.on('close', () => {
      if (this.live.length === 0) this.gaps++;
      this.retry(this.live.at(-1));
    });
    if (this.live.length > MAX_SOCKETS) {
      this.space.violations.push('too many sockets');
      return socket.send(JSON.stringify({ type: 'disconnect', reason: 'too_many_websockets' }));
    }
    const info = { num_connections: this.live.length, connection_info: { app_id: this.space.app } };
    socket.send(JSON.stringify({ type: 'hello', ...info }));
    this.retry(socket);
  }

  private retry(socket?: WebSocket) {
    for (const [id, entry] of this.unacknowledged) {
      if (entry.socket && this.live.includes(entry.socket)) continue;
      if (entry.socket) entry.envelope.retry_attempt++;
      this.send(id, socket);
    }
  }

  private send(id: string, socket?: WebSocket) {
    const entry = this.unacknowledged.get(id)!;
    entry.socket = socket;
    if (socket) socket.send(JSON.stringify(entry.envelope));
    else entry.settle();
  }

  private acknowledge({ envelope_id: id, payload }) {
    const { envelope, settle } = this.unacknowledged.get(id) ?? {};
    if (typeof id !== 'string') this.space.violations.push('a frame that acknowledges nothing');
    if (envelope && !envelope.accepts_response_payload && payload?.text)
      this.space.violations.push('an answer to an envelope that takes none');
    this.unacknowledged.delete(id);
    settle?.(payload);
  }
}
