// Conversations with a server whose model is the mock, in the server's own protocol.

import { once } from 'node:events';
import { WebSocket } from 'ws';
import { range, unique } from '../support/fixtures.ts';
import { readEvents, type Driver } from './driver.ts';

export const AGENT = 'bench';

/** A reply as it streams in, timed from when this was made. */
class Reply {
  text = '';
  firstTokenMs = NaN;
  private readonly start = performance.now();

  append(more: string) {
    if (!this.text) this.firstTokenMs = performance.now() - this.start;
    this.text += more;
  }

  replace(whole: string) {
    if (this.text) this.text = whole;
    else this.append(whole);
  }
}

/** Speaks Chat Completions to any server that keeps a conversation for each user. */
export class Talker {
  constructor(
    protected readonly driver: Driver,
    protected readonly path: string,
    private readonly checkReply: (text: string) => void,
    protected readonly model = AGENT,
  ) {}

  /** Gives the milliseconds until the first token. */
  async turn(user: string, content: string) {
    const { text, firstTokenMs } = await this.ask(user, content);
    this.checkReply(text);
    return firstTokenMs;
  }

  /** Gives each turn's time to the first token. */
  async converse(turns: number, user = unique('user')) {
    const times: number[] = [];
    for (const turn of range(turns))
      times.push(await this.turn(user, `Tell me something about topic ${turn} of ${user}.`));
    return times;
  }

  crowd(conversations: number, turns: number) {
    return Promise.all(range(conversations).map(() => this.converse(turns)));
  }

  protected async ask(user: string, content: string) {
    const reply = new Reply();
    const body = { model: this.model, user, stream: true, messages: [{ role: 'user', content }] };
    await readEvents(await this.driver.open(this.path, body), (_, { error, choices }) => {
      if (error) throw new Error(error.message);
      reply.append(choices[0]?.delta.content ?? '');
    });
    return reply;
  }
}

/** SwarmClaw's chats must be made first, and it may rewrite a reply that it has streamed. */
export class SwarmClawTalker extends Talker {
  /** By user. */
  readonly chats = new Map<string, string>();

  protected override async ask(user: string, message: string) {
    const chat = await this.chatOf(user);
    const reply = new Reply();
    const stream = await this.driver.open(`${this.path}/${chat}/chat`, { message });
    await readEvents(stream, (_, { t: type, text = '' }) => {
      if (type === 'err') throw new Error(text);
      if (type === 'd') reply.append(text);
      if (type === 'r' || type === 'reset') reply.replace(text);
    });
    return reply;
  }

  private async chatOf(user: string) {
    if (!this.chats.has(user)) {
      const { id } = await this.driver.json(this.path, { name: user, agentId: this.model });
      this.chats.set(user, id);
    }
    return this.chats.get(user);
  }
}

/** ZeroClaw keeps an agent for each WebSocket, so a conversation stays on one. */
export class ZeroClawTalker extends Talker {
  /** By user. */
  private readonly sockets = new Map<string, WebSocket>();

  override async converse(turns: number, user = unique('user')) {
    const socket = this.driver.socket(`${this.path}?session_id=${user}`);
    this.sockets.set(user, socket);
    try {
      await once(socket, 'open');
      return await super.converse(turns, user);
    } finally {
      this.sockets.delete(user);
      socket.close();
    }
  }

  protected override async ask(user: string, content: string) {
    const socket = this.sockets.get(user)!;
    const reply = new Reply();
    await new Promise<void>((resolve, reject) => {
      socket.onclose = () => reject(new Error('The socket closed before the reply was done'));
      socket.onerror = ({ error }) => reject(error);
      socket.onmessage = ({ data }) => {
        const event = JSON.parse(String(data));
        if (event.type === 'error') reject(new Error(event.message));
        if (event.type === 'chunk') reply.append(event.content);
        if (event.type === 'done') resolve();
      };
      socket.send(JSON.stringify({ type: 'message', content }));
    });
    return reply;
  }
}
