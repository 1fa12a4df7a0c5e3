// One provider that speaks all four formats of the model relay. Coding agents use far more of each
// than Covey does, so unlike FakeModel it checks only the key, the model and the output limit.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { anthropic } from './anthropic.ts';
import { Call, sendJson } from './call.ts';
import { chat } from './chat.ts';
import { demand, frame, Refusal, type Encoder, type Format } from './format.ts';
import { responses } from './responses.ts';
import { say, type Script } from './scripts.ts';

function geminiEncoder(): Encoder {
  let name = '';
  let args = '';
  const usageMetadata = { promptTokenCount: 1 };
  const chunk = (parts: object[], more = {}, usage: object = usageMetadata) =>
    frame({ candidates: [{ content: { role: 'model', parts }, ...more }], usageMetadata: usage });
  return {
    start: () => '',
    think: (text) => chunk([{ text, thought: true }]),
    say: (text) => chunk([{ text }]),
    call: (_id, called) => ((name = called), ''),
    argue: (piece) => ((args += piece), ''),
    fail: (message) => frame({ error: { code: 500, message, status: 'INTERNAL' } }),
    finish: ({ input, cached, output, reasoning = 0 }, truncated) =>
      chunk(
        [name ? { functionCall: { name, args: JSON.parse(args) } } : { text: '' }],
        { finishReason: truncated ? 'MAX_TOKENS' : 'STOP' },
        {
          promptTokenCount: input,
          cachedContentTokenCount: cached,
          candidatesTokenCount: output - reasoning,
          thoughtsTokenCount: reasoning,
          totalTokenCount: input + output,
        },
      ),
  };
}

const gemini: Format = {
  ...chat,
  admit(headers, key) {
    if (headers['x-goog-api-key'] !== key) throw new Refusal(400, 'API key not valid.');
  },
  encoder: geminiEncoder,
  errorBody: ({ status, message }) => ({ error: { code: status, message } }),
};

/** What a call that does not stream is answered: 100 tokens in, and 10 out. */
const WHOLE = new Map<Format, object>([
  [
    anthropic,
    {
      type: 'message',
      role: 'assistant',
      content: [{ type: 'text', text: 'Whole.' }],
      stop_reason: 'end_turn',
      usage: { input_tokens: 100, output_tokens: 10 },
    },
  ],
  [
    chat,
    {
      choices: [{ message: { role: 'assistant', content: 'Whole.' }, finish_reason: 'stop' }],
      usage: { prompt_tokens: 100, completion_tokens: 10 },
    },
  ],
  [responses, { status: 'completed', output: [], usage: { input_tokens: 100, output_tokens: 10 } }],
  [
    gemini,
    {
      candidates: [{ content: { role: 'model', parts: [{ text: '{}' }] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 10 },
    },
  ],
]);

const GEMINI_PATH = /^\/v1beta\/models\/(.+):(generateContent|streamGenerateContent|countTokens)$/;
const BASE_PATHS = {
  anthropic: '',
  openai: '/v1',
  'openai-compatible': '/v1',
  google: '/v1beta/openai',
};
export type VendorKind = keyof typeof BASE_PATHS;

function formatOf(path: string) {
  if (GEMINI_PATH.test(path)) return gemini;
  if (/^\/v1\/messages(\/count_tokens)?$/.test(path)) return anthropic;
  if (/^\/v1(beta\/openai)?\/chat\/completions$/.test(path)) return chat;
  return path === responses.path ? responses : undefined;
}

export class FakeVendor {
  readonly key = `sk-fake-${randomUUID()}`;
  script: Script = say('Hello.');
  /** Streamed calls, and the address of every request. */
  readonly calls: Call[] = [];
  readonly urls: string[] = [];
  private readonly server = createServer((request, response) => this.serve(request, response));

  private constructor(private readonly models: string[]) {}

  static async start(...models: string[]) {
    const fake = new FakeVendor(models);
    await once(fake.server.listen(0, '127.0.0.1'), 'listening');
    return fake;
  }

  /** The fields that point a Covey provider here. */
  endpoint(kind: VendorKind) {
    const { port } = this.server.address() as AddressInfo;
    return { kind, base_url: `http://127.0.0.1:${port}${BASE_PATHS[kind]}`, api_key: this.key };
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }

  private async serve(request: IncomingMessage, response: ServerResponse) {
    this.urls.push(request.url!);
    const [path, query] = request.url!.split('?');
    const format = formatOf(path);
    if (!format) return sendJson(response, 404, {});
    try {
      format.admit(request.headers, this.key);
      const rawBody = await text(request);
      const body = JSON.parse(rawBody);
      const model = GEMINI_PATH.exec(path)?.[1] ?? body.model;
      if (!this.models.includes(model)) throw new Refusal(404, `No model '${model}'.`);
      if (/count_?tokens$/i.test(path))
        return sendJson(response, 200, { input_tokens: 7, totalTokens: 7 });
      if (format === anthropic)
        demand(
          body.max_tokens > (body.thinking?.budget_tokens ?? 0),
          'max_tokens must be greater than thinking.budget_tokens',
        );
      if (!body.stream && query !== 'alt=sse') return sendJson(response, 200, WHOLE.get(format)!);

      const prompt = { system: rawBody, tools: [], messages: [] };
      const seal = { close: (thought: string) => thought, open: () => undefined };
      const call = new Call(request.headers, rawBody, prompt, format, response, seal);
      this.calls.push(call);
      await this.script(call);
      if (!response.writableEnded && !call.isClosed) call.finish();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      sendJson(response, error.status, format.errorBody(error));
    }
  }
}
