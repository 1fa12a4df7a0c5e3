// One accepted request to the fake model, and the ways to answer it.

import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import {
  Refusal,
  type Encoder,
  type Format,
  type Prompt,
  type Seal,
  type Usage,
} from './format.ts';

export const countTokens = (text: string) => Math.ceil(text.length / 4);

export const promptTokens = ({ system, messages }: Prompt) =>
  countTokens(system + messages.map(({ text }) => text).join(''));

export const withoutClock = (text: string) => text.replace(/(^|\n\n)\[Sent [^\]]*\]/g, '');

export function sendJson(response: ServerResponse, status: number, body: object, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify(body));
}

export class Call {
  readonly at = performance.now();
  /** Settles when the answer is over, whichever side ended it. */
  readonly closed: Promise<void>;
  isClosed = false;
  said = '';
  thought = '';
  private readonly encoder: Encoder;

  constructor(
    readonly headers: IncomingHttpHeaders,
    readonly rawBody: string,
    readonly prompt: Prompt,
    private readonly format: Format,
    private readonly response: ServerResponse,
    seal: Seal,
  ) {
    this.encoder = format.encoder(this.body, prompt, seal);
    this.closed = new Promise((resolve) => response.on('close', resolve));
    response.on('close', () => (this.isClosed = true));
  }

  get body() {
    return JSON.parse(this.rawBody);
  }

  /** The text of each message, less Covey's clock lines. */
  get texts() {
    return this.prompt.messages.map(({ text }) => withoutClock(text));
  }

  get question() {
    return this.texts.at(-1) ?? '';
  }

  /** Streams each piece as a delta of its own. */
  say(...pieces: string[]) {
    this.said += pieces.join('');
    for (const piece of pieces) this.raw(this.encoder.say(piece));
  }

  think(...pieces: string[]) {
    this.thought += pieces.join('');
    for (const piece of pieces) this.raw(this.encoder.think(piece));
  }

  /** Streams bytes as one delta's text without encoding them, valid or not. */
  sayBytes(bytes: Buffer) {
    const [before, after] = this.encoder.say('<bytes>').split('<bytes>');
    this.raw(Buffer.concat([Buffer.from(before), bytes, Buffer.from(after)]));
  }

  /** Writes to the event stream as it is. */
  raw(bytes: string | Buffer) {
    if (this.isClosed || this.response.writableEnded) return;
    if (!this.response.headersSent) {
      this.response.writeHead(200, { 'content-type': 'text/event-stream' });
      this.response.write(this.encoder.start());
    }
    this.response.write(bytes);
  }

  /** Ends the reply properly, as happens by itself when a script returns. */
  finish({ truncated = false, ...counts }: Partial<Usage> & { truncated?: boolean } = {}) {
    const output = countTokens(this.thought + this.said);
    const usage = { input: promptTokens(this.prompt), cached: 0, output, ...counts };
    this.raw(this.encoder.finish(usage, truncated));
    this.response.end();
  }

  /** Answers with an HTTP error in place of a stream. */
  refuse(status: number, message: string, headers = {}, code: string | null = null) {
    const body = this.format.errorBody(new Refusal(status, message, code));
    sendJson(this.response, status, body, headers);
  }

  /** Reports an error inside a stream that began with 200. */
  fail(message: string) {
    this.raw(this.encoder.fail(message));
    this.response.end();
  }

  /** Ends the HTTP response cleanly in the middle of the reply. */
  hangUp() {
    this.raw('');
    this.response.end();
  }

  /** Drops the connection, once what was written has left. */
  async die() {
    await new Promise(setImmediate);
    this.response.socket?.destroySoon();
    await this.closed;
  }
}
