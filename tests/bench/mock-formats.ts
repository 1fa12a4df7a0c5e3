// A reply in each wire format, with the members that OpenAI and Anthropic put around its words.
// OpenAI numbers its events and pads them at random, so no two have the same envelope.

import { randomBytes } from 'node:crypto';
import { laterWords } from './mock.ts';

interface Format {
  opening: string;
  word(text: string, index: number): string;
  closing(text: string, input: number, output: number): string;
}

const padding = (index: number) => randomBytes(1 + (index % 11)).toString('base64url');
const data = (value: object) => `data: ${JSON.stringify(value)}\n\n`;
const event = (type: string, rest: object = {}) => `event: ${type}\n${data({ type, ...rest })}`;

const CHUNK = {
  id: `chatcmpl-${padding(10)}${padding(10)}`,
  object: 'chat.completion.chunk',
  created: 1_799_000_000,
  model: 'mock',
  service_tier: 'default',
  system_fingerprint: 'fp_0123456789',
};

function chunk(delta: object, index: number, finish_reason: string | null = null) {
  const choices = [{ index: 0, delta, logprobs: null, finish_reason }];
  return data({ ...CHUNK, choices, usage: null, obfuscation: padding(index) });
}

const completions: Format = {
  opening: chunk({ role: 'assistant', content: '', refusal: null }, 0),
  word: (content, index) => chunk({ content }, index),
  closing: (_, prompt_tokens, completion_tokens) =>
    chunk({}, 0, 'stop') +
    data({ ...CHUNK, choices: [], usage: { prompt_tokens, completion_tokens } }) +
    'data: [DONE]\n\n',
};

const ITEM = { id: `msg_${randomBytes(25).toString('hex')}`, type: 'message', role: 'assistant' };
const PLACE = { item_id: ITEM.id, output_index: 0, content_index: 0 };

const responses: Format = {
  opening:
    event('response.created', { response: { status: 'in_progress', output: [] } }) +
    event('response.output_item.added', { output_index: 0, item: { ...ITEM, content: [] } }),
  word: (delta, index) =>
    event('response.output_text.delta', {
      sequence_number: index + 2,
      ...PLACE,
      delta,
      logprobs: [],
      obfuscation: padding(index),
    }),
  closing(text, input_tokens, output_tokens) {
    const part = { type: 'output_text', annotations: [], text };
    const item = { ...ITEM, status: 'completed', content: [part] };
    const usage = { input_tokens, output_tokens };
    return (
      event('response.output_text.done', { ...PLACE, text }) +
      event('response.content_part.done', { ...PLACE, part }) +
      event('response.output_item.done', { output_index: 0, item }) +
      event('response.completed', { response: { status: 'completed', output: [item], usage } })
    );
  },
};

const messages: Format = {
  opening:
    event('message_start', { message: { ...ITEM, model: 'mock', content: [] } }) +
    event('content_block_start', { index: 0, content_block: { type: 'text', text: '' } }),
  word: (text) => event('content_block_delta', { index: 0, delta: { type: 'text_delta', text } }),
  closing: (_, input_tokens, output_tokens) =>
    event('content_block_stop', { index: 0 }) +
    event('message_delta', {
      delta: { stop_reason: 'end_turn' },
      usage: { input_tokens, output_tokens },
    }) +
    event('message_stop'),
};

const FORMATS: Record<string, Format> = { completions, responses, messages };
const written = new Map<string, { text: string; chunks: string[] }>();

/** An opening and a chunk for each word, in the format that the path ends in. The first word is given. */
export function lifelikeChunks(path: string, first: string, words: number, input: number) {
  const format = FORMATS[path.split('/').at(-1)!];
  if (!written.has(path)) {
    const later = laterWords({ words, pauseMs: 0, lifelike: true });
    const chunks = later.map((word, index) => format.word(word, index + 1));
    written.set(path, { text: later.join(''), chunks });
  }
  const { text, chunks } = written.get(path)!;
  const all = [format.opening, format.word(first, 0), ...chunks];
  all[words] += format.closing(first + text, input, words);
  return all;
}
