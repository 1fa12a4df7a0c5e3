// One accepted request to the fake model, and the ways to answer it.

import { randomBytes } from 'node:crypto';
import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import {
  Refusal,
  type Encoder,
  type Format,
  type Prompt,
  type Seal,
  type ToolCall,
  type Usage,
} from './format.ts';

export const countTokens = (text: string) => Math.ceil(text.length / 4);

export function promptTokens({ system, tools, messages }: Prompt) {
  const texts = messages.flatMap(({ text, calls = [] }) => [
    text,
    ...calls.map((c) => c.arguments),
  ]);
  return countTokens(system + (tools.length ? JSON.stringify(tools) : '') + texts.join(''));
}

export const withoutClock = (text: string) => text.replace(/(^|\n\n)\[Sent [^\]]*\]/g, '');

export function sendJson(response: ServerResponse, status: number, body: object, headers = {}) {
  const text = JSON.stringify(body);
  // With its length, since node-fetch on Node.js 18 takes a chunked answer for one cut short.
  const length = { 'content-length': Buffer.byteLength(text) };
  response.writeHead(status, { 'content-type': 'application/json', ...length, ...headers });
  response.end(text);
}

export class Call {
  readonly at = performance.now();
  /** Settles when the answer is over, whichever side ended it. */
  readonly closed: Promise<void>;
  isClosed = false;
  said = '';
  thought = '';
  readonly made: ToolCall[] = [];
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

  /** The most tokens that the answer may have, in whichever format. */
  get outputLimit(): number | undefined {
    const { max_tokens, max_completion_tokens, max_output_tokens } = this.body;
    return max_tokens ?? max_completion_tokens ?? max_output_tokens;
  }

  /** The text of each message, less Covey's clock lines. */
  get texts() {
    return this.prompt.messages.map(({ text }) => withoutClock(text));
  }

  get question() {
    return this.texts.at(-1) ?? '';
  }

  /** The tool messages since the model last spoke. */
  get results() {
    const { messages } = this.prompt;
    const since = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
    return since.filter(({ role }) => role === 'tool');
  }

  /** Streams a tool call, with its arguments in fragments. Text is sent as it is, JSON or not. */
  tool(name: string, args: object | string = {}, id = `call_${randomBytes(8).toString('hex')}`) {
    const text = typeof args === 'string' ? args : JSON.stringify(args);
    this.made.push({ id, name, arguments: text });
    this.raw(this.encoder.call(id, name));
    const characters = [...text];
    const size = Math.ceil(characters.length / 3);
    for (let at = 0; at < characters.length; at += size)
      this.raw(this.encoder.argue(characters.slice(at, at + size).join('')));
    return id;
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
    const output = countTokens(
      this.thought + this.said + this.made.map((c) => c.arguments).join(''),
    );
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
