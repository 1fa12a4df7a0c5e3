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
  longestGapMs = 0;
  private last = performance.now();

  append(more: string) {
    if (!more) return;
    const waitMs = performance.now() - this.last;
    if (this.text) this.longestGapMs = Math.max(this.longestGapMs, waitMs);
    else this.firstTokenMs = waitMs;
    this.last += waitMs;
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
    return (await this.checkedReply(user, content)).firstTokenMs;
  }

  /** Gives each turn's time to the first token. */
  async converse(turns: number, user = unique('user')) {
    return (await this.replies(turns, user)).map(({ firstTokenMs }) => firstTokenMs);
  }

  /** Starts so many conversations in one instant, and gives their first replies. */
  async burst(conversations: number) {
    return (
      await Promise.all(range(conversations).map(() => this.replies(1, unique('user'))))
    ).flat();
  }

  crowd(conversations: number, turns: number) {
    return Promise.all(range(conversations).map(() => this.converse(turns)));
  }

  protected async replies(turns: number, user: string) {
    const replies: Reply[] = [];
    for (const turn of range(turns))
      replies.push(
        await this.checkedReply(user, `Tell me something about topic ${turn} of ${user}.`),
      );
    return replies;
  }

  private async checkedReply(user: string, content: string) {
    const reply = await this.ask(user, content);
    this.checkReply(reply.text);
    return reply;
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

  protected override async replies(turns: number, user: string) {
    const socket = this.driver.socket(`${this.path}?session_id=${user}`);
    this.sockets.set(user, socket);
    try {
      await once(socket, 'open');
      return await super.replies(turns, user);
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
