// An embedding model on loopback, in OpenAI's format and with its limits. A text's vector is the
// sum of a fixed random one for each word, and words that it is told are alike share theirs.

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { sendJson } from './call.ts';

const KEY = 'sk-fake-embedder';
const DIMENSIONS = { 'embed-small': 384, 'embed-large': 1536 };

function addWord(vector: number[], word: string) {
  let state = [...word].reduce((hash, c) => Math.imul(hash ^ c.codePointAt(0)!, 16777619), 1) || 1;
  for (let i = 0; i < vector.length; i++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    vector[i] += state >> 24;
  }
}

export class FakeEmbedder {
  /** Maps a word to the one whose vector it has. */
  readonly alike = new Map<string, string>();
  /** Each call that reached it. */
  readonly calls: { model: string; input: string[] }[] = [];
  /** A token is four characters. */
  maxTokens = 8192;
  /** OpenAI's limit; others take as few as 10. */
  maxInputs = 2048;
  /** A status to answer with, or no answer at all. */
  fault?: number | 'silence';
  /** A text for which it gives a vector of zeros. */
  blindTo?: string;
  delayMs = 0;
  baseUrl = '';

  private readonly server = createServer((request, response) => this.serve(request, response));

  static async start() {
    const fake = new FakeEmbedder();
    fake.server.keepAliveTimeout = 0;
    fake.server.unref();
    await once(fake.server.listen(0, '127.0.0.1'), 'listening');
    fake.baseUrl = `http://127.0.0.1:${(fake.server.address() as AddressInfo).port}/v1`;
    return fake;
  }

  /** The fields that make it a Covey provider. */
  get provider() {
    return { kind: 'openai-compatible', base_url: this.baseUrl, api_key: KEY, visibility: 'team' };
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }

  private embed(text: string, dimensions: number) {
    const vector = new Array<number>(dimensions).fill(0);
    for (const word of text.toLowerCase().match(/\p{L}{3,}/gu) ?? [text])
      addWord(vector, this.alike.get(word) ?? word);
    return text === this.blindTo ? vector.fill(0) : vector;
  }

  private async serve(request: IncomingMessage, response: ServerResponse) {
    const refuse = (status: number, message: string) =>
      sendJson(response, status, { error: { message } });
    if (`${request.method} ${request.url}` !== 'POST /v1/embeddings')
      return refuse(404, 'No route.');
    if (request.headers.authorization !== `Bearer ${KEY}`) return refuse(401, 'Incorrect API key.');

    const { model, input } = (await json(request)) as (typeof this.calls)[number];
    this.calls.push({ model, input });
    if (this.fault === 'silence') return;
    if (this.delayMs) await sleep(this.delayMs);
    if (this.fault) return refuse(this.fault, 'Out of order.');
    if (!(model in DIMENSIONS)) return refuse(404, `The model '${model}' does not exist.`);
    if (!input.length || input.length > this.maxInputs || input.includes(''))
      return refuse(400, "'$.input' is invalid.");
    const tokens = input.map(({ length }) => Math.ceil(length / 4));
    if (tokens.some((count) => count > this.maxTokens))
      return refuse(400, `This model's maximum context length is ${this.maxTokens} tokens.`);

    // Only `index` says which text an entry is for.
    const data = input.map((text, index) => ({
      index,
      embedding: this.embed(text, DIMENSIONS[model]),
    }));
    const usage = { prompt_tokens: tokens.reduce((a, b) => a + b) };
    sendJson(response, 200, { object: 'list', model, data: data.reverse(), usage });
  }
}
