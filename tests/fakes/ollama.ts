// Ollama's own API for its models. As in the real one, a pull answers 200 before it knows whether the
// model exists, tells of any failure in a line, stops when its caller leaves, and resumes.

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { countTokens, sendJson } from './call.ts';

const LAYER_BYTES = [4_000_000_000, 1000];
const DEFAULT_CONTEXT = 4096;

/** A download that has got to the middle of its first layer, and waits to be told what happens. */
export interface Download {
  model: string;
  finish(): void;
  fail(error: string): void;
  /** Ends the answer without a word, as when Ollama is stopped. */
  hangUp(): void;
}

export class FakeOllama {
  /** What its registry has, and what it has itself. */
  readonly library = new Set(['tiny:latest', 'tiny:8b', 'team/other:latest']);
  readonly installed = new Set<string>();
  readonly downloads = new Set<Download>();
  /** For each chat that it answered, the texts that fitted into the context. */
  readonly heard: string[][] = [];
  private readonly server = createServer((request, response) => this.route(request, response));

  static async start() {
    const fake = new FakeOllama();
    await once(fake.server.listen(0, '127.0.0.1'), 'listening');
    return fake;
  }

  get provider() {
    const { port } = this.server.address() as AddressInfo;
    return { kind: 'ollama', base_url: `http://127.0.0.1:${port}/v1` };
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }

  private async route(request: IncomingMessage, response: ServerResponse) {
    const [route, body] = [`${request.method} ${request.url}`, await text(request)];
    if (route === 'GET /api/tags') return sendJson(response, 200, { models: this.tags() });
    if (route === 'POST /api/chat') return this.chat(JSON.parse(body), response);
    if (!['POST /api/pull', 'DELETE /api/delete'].includes(route))
      return response.writeHead(404).end('404 page not found');
    if (!body) return sendJson(response, 400, { error: 'missing request body' });

    const given = JSON.parse(body).model ?? '';
    if (!/^(\w[\w-]*\/)?\w[\w.-]*(:\w[\w.-]*)?$/.test(given))
      return sendJson(response, 400, { error: 'invalid model name' });
    const model = (given.includes(':') ? given : `${given}:latest`).toLowerCase();
    if (request.method === 'POST') return this.pull(model, response);
    if (this.installed.delete(model)) return response.end();
    sendJson(response, 404, { error: `model '${given}' not found` });
  }

  /** Unless it is told not to, it makes room by dropping the oldest messages. */
  private chat({ messages, tools = [], truncate = true, options }, response: ServerResponse) {
    const texts: string[] = messages.map(({ content }) => content);
    const size = () => countTokens(JSON.stringify(tools) + texts.join(''));
    const context = options?.num_ctx ?? DEFAULT_CONTEXT;
    while (truncate && size() > context && texts.length > 2) texts.splice(1, 1);
    if (!truncate && size() > context)
      return sendJson(response, 400, { error: 'the input length exceeds the context length' });

    this.heard.push(texts);
    const lines = [
      { message: { role: 'assistant', content: 'Heard.' }, done: false },
      { done: true, done_reason: 'stop', prompt_eval_count: size(), eval_count: 2 },
    ];
    response.writeHead(200, { 'content-type': 'application/x-ndjson' });
    response.end(lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  }

  private tags() {
    const details = { format: 'gguf', parameter_size: '8.0B', quantization_level: 'Q4_K_M' };
    const size = LAYER_BYTES[0] + LAYER_BYTES[1];
    return [...this.installed].map((name) => ({ name, model: name, size, details }));
  }

  private pull(model: string, response: ServerResponse) {
    const send = (line: object) => response.write(`${JSON.stringify(line)}\n`);
    const fail = (error: string) => void response.end(`${JSON.stringify({ error })}\n`);
    /** A count of 0 is left out. */
    const sendLayer = (index: number, share: number) => {
      const [hex, total] = [String(index).repeat(64), LAYER_BYTES[index]];
      const status = `pulling ${hex.slice(0, 12)}`;
      send({ status, digest: `sha256:${hex}`, total, completed: total * share || undefined });
    };

    response.writeHead(200, { 'content-type': 'application/x-ndjson' });
    send({ status: 'pulling manifest' });
    if (!this.library.has(model)) return fail('pull model manifest: file does not exist');
    [0, 0.25, 0.5].forEach((share) => sendLayer(0, share));

    const finish = () => {
      LAYER_BYTES.forEach((_, index) => sendLayer(index, 1));
      this.installed.add(model);
      for (const status of ['verifying sha256 digest', 'writing manifest', 'success'])
        send({ status });
      response.end();
    };
    const download = { model, finish, fail, hangUp: () => void response.end() };
    this.downloads.add(download);
    response.on('close', () => this.downloads.delete(download));
  }
}
