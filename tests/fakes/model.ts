// A scriptable model provider on loopback. It refuses what the real service would refuse, and
// records the rest.

import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { eventually } from '../support/eventually.ts';
import { anthropic } from './anthropic.ts';
import { Call, promptTokens, sendJson } from './call.ts';
import { chat } from './chat.ts';
import { demand, Refusal, type Format, type Prompt, type Seal } from './format.ts';
import { responses } from './responses.ts';
import { echo, type Script } from './scripts.ts';
import { checkTools } from './tools.ts';

const FORMATS = { chat, responses, anthropic };
export type FormatName = keyof typeof FORMATS;
export const formatNames = Object.keys(FORMATS) as FormatName[];

export interface FakeOptions {
  format?: FormatName;
  /** The models that it lists and answers as. */
  ids?: string[];
  key?: string;
  /** A token is four characters. */
  contextTokens?: number;
  /** Answers every call that next() has not provided for. */
  script?: Script;
}

function newSeal(): Seal {
  const secret = randomUUID();
  const sign = (data: string) => createHmac('sha256', secret).update(data).digest('hex');
  return {
    close(text, binding) {
      const data = Buffer.from(JSON.stringify({ text, binding })).toString('base64');
      return `${data}.${sign(data)}`;
    },
    open(sealed) {
      const [data, signature] = sealed.split('.');
      if (signature !== sign(data)) return undefined;
      return JSON.parse(Buffer.from(data, 'base64').toString());
    },
  };
}

export class FakeModel {
  readonly ids: string[];
  readonly key: string;
  readonly contextTokens: number;
  script: Script;
  /** Requests that kept the rules, and why each of the others was refused. */
  readonly calls: Call[] = [];
  readonly refusals: string[] = [];
  connections = 0;
  baseUrl = '';

  private readonly format: Format;
  private readonly queue: Script[] = [];
  private readonly seal = newSeal();
  private readonly server = createServer((request, response) => this.serve(request, response));

  private constructor(options: FakeOptions) {
    this.format = FORMATS[options.format ?? 'chat'];
    this.ids = options.ids ?? ['fake-1'];
    this.key = options.key ?? `sk-fake-${randomUUID()}`;
    this.contextTokens = options.contextTokens ?? 1_000_000;
    this.script = options.script ?? echo;
    this.server.keepAliveTimeout = 0;
    this.server.on('connection', () => this.connections++);
  }

  static async start(options: FakeOptions = {}) {
    const fake = new FakeModel(options);
    await once(fake.server.listen(0, '127.0.0.1'), 'listening');
    const { port } = fake.server.address() as AddressInfo;
    fake.baseUrl = `http://127.0.0.1:${port}${fake.format.basePath}`;
    return fake;
  }

  /** The fields that point a Covey provider here. */
  get endpoint() {
    return { kind: this.format.kind, base_url: this.baseUrl, api_key: this.key };
  }

  /** Answers the next calls with these scripts, one each. */
  next(...scripts: Script[]) {
    this.queue.push(...scripts);
  }

  /** Waits for the call with this index, from 0. */
  call(index: number, timeoutMs?: number) {
    return eventually(() => this.calls[index], `model call ${index}`, timeoutMs);
  }

  /** Resets every new connection. It keeps its port, which something else might otherwise take. */
  breakDown() {
    this.server.on('connection', (socket) => socket.resetAndDestroy());
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }

  private async serve(request: IncomingMessage, response: ServerResponse) {
    try {
      this.format.admit(request.headers, this.key);
      const { pathname, searchParams } = new URL(request.url ?? '', this.baseUrl);
      const route = `${request.method} ${pathname}`;
      if (route === 'GET /v1/models')
        return sendJson(response, 200, this.format.list(this.ids, searchParams));
      if (route !== `POST ${this.format.path}`) throw new Refusal(404, `No route for ${route}.`);
      await this.answer(await this.accept(request, response), response);
    } catch (error) {
      if (request.readableAborted) return;
      if (!(error instanceof Refusal)) throw error;
      this.refusals.push(error.message);
      sendJson(response, error.status, this.format.errorBody(error));
    }
  }

  private async accept(request: IncomingMessage, response: ServerResponse) {
    const { headers } = request;
    demand(headers['content-type']?.startsWith('application/json'), 'The body must be JSON.');
    const rawBody = new TextDecoder('utf-8', { fatal: true }).decode(await buffer(request));
    const body = JSON.parse(rawBody);
    if (!this.ids.includes(body.model))
      throw new Refusal(404, `The model '${body.model}' does not exist.`, 'model_not_found');
    demand(body.stream === true, 'This fake only streams.');

    const prompt = this.format.parse(body, this.seal, headers);
    checkTools(prompt);
    const tokens = promptTokens(prompt);
    if (tokens > this.contextTokens) throw this.format.overflow(tokens, this.contextTokens);
    this.checkReasoningIsOurs(prompt);
    return new Call(headers, rawBody, prompt, this.format, response, this.seal);
  }

  private checkReasoningIsOurs({ messages }: Prompt) {
    for (const { reasoning, calls } of messages) {
      demand(
        !reasoning || this.calls.some(({ thought }) => thought === reasoning),
        'A message holds reasoning that this model did not write.',
      );
      // Anthropic's blocks are bound to their prefix, so they must go once that has changed.
      if (!calls?.length || this.format === anthropic) continue;
      // A script may give several replies the same id.
      const authors = this.calls.filter(({ made }) => made.some(({ id }) => id === calls[0].id));
      demand(
        !authors.length || authors.some(({ thought }) => !thought || thought === reasoning),
        'The reasoning that came with a call must be passed back.',
      );
    }
  }

  private async answer(call: Call, response: ServerResponse) {
    this.calls.push(call);
    await (this.queue.shift() ?? this.script)(call);
    if (!response.writableEnded && !call.isClosed) call.finish();
  }
}
