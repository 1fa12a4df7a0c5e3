// Anthropic Messages, with thinking signatures bound to everything that came before them.

import { createHash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { allowOnly, demand, namedFrame, Refusal } from './format.ts';
import type { Encoder, Format, Prompt, PromptMessage, Seal, Usage } from './format.ts';

const FIELDS =
  'model messages system stream max_tokens thinking output_config cache_control metadata ' +
  'stop_sequences tools tool_choice';
const VERSIONS = ['2023-06-01', '2026-10-21'];
const MEDIA = { image: /^image\/(png|jpeg|gif|webp)$/, document: /^application\/pdf$/ };
const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

const blocks = (content) =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);

function fingerprint({ system, tools, messages }: Prompt) {
  const content = [system, tools, messages.map((m) => [m.role, m.text, m.files, m.calls])];
  return createHash('sha256').update(JSON.stringify(content)).digest('hex');
}

function parseText(block): string {
  allowOnly(block, 'type text cache_control');
  demand(block.text?.trim(), 'text content blocks must contain non-whitespace text');
  return block.text;
}

function parseFile(block) {
  allowOnly(block, 'type source title cache_control');
  const { type, media_type, data } = block.source;
  demand(type === 'base64' && MEDIA[block.type].test(media_type), `Invalid ${block.type} source`);
  return `data:${media_type};base64,${data}`;
}

function parseTool(tool) {
  allowOnly(tool, 'name description input_schema cache_control');
  return { name: tool.name, description: tool.description, parameters: tool.input_schema };
}

function parseCall(block) {
  allowOnly(block, 'type id name input');
  demand(/^[\w-]+$/.test(block.id), "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'");
  return { id: block.id, name: block.name, arguments: JSON.stringify(block.input) };
}

function parseResult(block): PromptMessage {
  allowOnly(block, 'type tool_use_id content is_error');
  const parts = blocks(block.content);
  const texts = parts.filter(({ type }) => type === 'text').map(parseText);
  const files = parts.filter(({ type }) => type !== 'text').map(parseFile);
  return { role: 'tool', text: texts.join('\n\n'), files, callId: block.tool_use_id };
}

/** Gives nothing for a block that is dropped because its prefix has changed. */
function parseThinking(block, before: Prompt, seal: Seal, dropUnbound: boolean) {
  allowOnly(block, 'type thinking signature');
  const signed = seal.open(block.signature ?? '');
  demand(signed && signed.text === block.thinking, 'Invalid `signature` in `thinking` block');
  if (signed.binding === fingerprint(before)) return signed.text;
  demand(dropUnbound, 'The `thinking` block is bound to a different conversation');
  return undefined;
}

function addMessage(prompt: Prompt, message, seal: Seal, dropUnbound: boolean) {
  allowOnly(message, 'role content');
  const { role, content } = message;
  demand(['user', 'assistant'].includes(role), `Unexpected role "${role}"`);
  demand(content?.length, 'all messages must have non-empty content');

  const rest = [...blocks(content)];
  while (role === 'user' && rest[0]?.type === 'tool_result')
    prompt.messages.push(parseResult(rest.shift()));
  if (!rest.length) return;

  const merged = prompt.messages.at(-1)?.role === role ? prompt.messages.pop() : undefined;
  const parsed: PromptMessage = merged ?? { role, text: '', files: [] };
  for (const block of rest) {
    if (block.type === 'text') parsed.text += (parsed.text && '\n\n') + parseText(block);
    else if (block.type in MEDIA && role === 'user') parsed.files.push(parseFile(block));
    else if (block.type === 'thinking' && role === 'assistant')
      parsed.reasoning = parseThinking(block, prompt, seal, dropUnbound);
    else if (block.type === 'tool_use' && role === 'assistant')
      (parsed.calls ??= []).push(parseCall(block));
    else demand(false, `A block of type '${block.type}' is not allowed in a ${role} message`);
  }
  prompt.messages.push(parsed);
}

/** Returns whether thinking blocks with a changed prefix are to be dropped rather than refused. */
function checkThinking({ thinking, max_tokens }, headers: IncomingHttpHeaders) {
  if (!thinking) return false;
  const beta = headers['anthropic-beta']?.includes('thinking-binding-controls-2026-08-01');
  const budget = thinking.type === 'enabled' ? ' budget_tokens' : '';
  allowOnly(thinking, `type display${budget}${beta ? ' block_binding' : ''}`);
  if (budget)
    demand(
      thinking.budget_tokens >= 1024 && thinking.budget_tokens < max_tokens,
      'thinking.budget_tokens must be at least 1024 and less than max_tokens',
    );
  return thinking.block_binding?.prefix_mismatch_behavior === 'drop_block';
}

export function cacheBreakpoints(body): number {
  const inMessages = body.messages.flatMap((m) => blocks(m.content));
  const all = [body, ...(body.tools ?? []), ...blocks(body.system), ...inMessages];
  return all.filter((holder) => holder.cache_control).length;
}

class MessagesEncoder implements Encoder {
  private index = -1;
  private open?: 'thinking' | 'text' | 'tool_use';
  private reason = 'end_turn';
  private thinking = '';

  constructor(
    private readonly model: string,
    private readonly sign: (thinking: string) => string,
  ) {}

  start() {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const head = { id: 'msg_fake', type: 'message', role: 'assistant', model: this.model };
    const message = { ...head, content: [], stop_reason: null, usage };
    return namedFrame('message_start', { message }) + namedFrame('ping', {});
  }

  think(thinking: string) {
    this.thinking += thinking;
    return this.enter('thinking') + this.delta({ type: 'thinking_delta', thinking });
  }

  say(text: string) {
    return this.enter('text') + this.delta({ type: 'text_delta', text });
  }

  call(id: string, name: string) {
    const left = this.leave();
    this.open = this.reason = 'tool_use';
    const content_block = { type: 'tool_use', id, name, input: {} };
    return left + namedFrame('content_block_start', { index: ++this.index, content_block });
  }

  argue(partial_json: string) {
    return this.delta({ type: 'input_json_delta', partial_json });
  }

  fail(message: string) {
    return namedFrame('error', { error: { type: 'overloaded_error', message } });
  }

  finish({ input, cached, output }: Usage, truncated: boolean) {
    const delta = { stop_reason: truncated ? 'max_tokens' : this.reason, stop_sequence: null };
    const usage = {
      input_tokens: input - cached,
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: cached,
      output_tokens: output,
    };
    return (
      this.leave() + namedFrame('message_delta', { delta, usage }) + namedFrame('message_stop', {})
    );
  }

  private enter(type: 'thinking' | 'text') {
    if (this.open === type) return '';
    const left = this.leave();
    this.open = type;
    const content_block =
      type === 'text' ? { type, text: '' } : { type, thinking: '', signature: '' };
    return left + namedFrame('content_block_start', { index: ++this.index, content_block });
  }

  private leave() {
    if (!this.open) return '';
    const signed =
      this.open === 'thinking'
        ? this.delta({ type: 'signature_delta', signature: this.sign(this.thinking) })
        : '';
    return signed + namedFrame('content_block_stop', { index: this.index });
  }

  private delta(delta: object) {
    return namedFrame('content_block_delta', { index: this.index, delta });
  }
}

export const anthropic: Format = {
  kind: 'anthropic',
  basePath: '',
  path: '/v1/messages',

  admit(headers, key) {
    if (headers['x-api-key'] !== key && headers.authorization !== `Bearer ${key}`)
      throw new Refusal(401, 'invalid x-api-key');
    demand(
      VERSIONS.includes(String(headers['anthropic-version'])),
      'anthropic-version: header is required and must name a known version',
    );
  },

  parse(body, seal, headers) {
    allowOnly(body, FIELDS);
    demand(body.max_tokens >= 1, 'max_tokens: Field required');
    demand(body.messages?.length, 'messages: at least one message is required');
    demand(body.messages.at(-1).role === 'user', 'The conversation must end with a user message');
    demand(cacheBreakpoints(body) <= 4, 'A maximum of 4 blocks with cache_control may be provided');
    const dropUnbound = checkThinking(body, headers);
    const prompt = {
      system: blocks(body.system || [])
        .map(parseText)
        .join('\n\n'),
      tools: body.tools?.map(parseTool) ?? [],
      messages: [],
    };
    for (const message of body.messages) addMessage(prompt, message, seal, dropUnbound);
    return prompt;
  },

  encoder: (body, prompt, seal) =>
    new MessagesEncoder(body.model, (thinking) => seal.close(thinking, fingerprint(prompt))),

  overflow: (tokens, limit) =>
    new Refusal(400, `prompt is too long: ${tokens} tokens > ${limit} maximum`),

  errorBody: ({ status, message }) => ({
    type: 'error',
    error: { type: ERROR_TYPES[status] ?? 'api_error', message },
    request_id: 'req_fake',
  }),

  list(ids, query) {
    const limit = Number(query.get('limit') ?? 20);
    demand(limit >= 1 && limit <= 1000, 'limit: must be between 1 and 1000');
    const start = ids.indexOf(query.get('after_id') ?? '') + 1;
    const page = ids.slice(start, start + limit);
    return {
      data: page.map((id) => ({ type: 'model', id, display_name: id })),
      has_more: start + limit < ids.length,
      first_id: page[0] ?? null,
      last_id: page.at(-1) ?? null,
    };
  },
};
