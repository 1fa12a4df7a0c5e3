// OpenAI Responses, stateless: reasoning must come back encrypted, as it was given.

import { randomUUID } from 'node:crypto';
import { allowOnly, demand, namedFrame } from './format.ts';
import type { Encoder, Format, PromptMessage, Seal, Usage } from './format.ts';
import { checkEffort, imageUrl, openai, pdfUrl } from './openai.ts';

const FIELDS =
  'model input instructions stream store include max_output_tokens reasoning temperature top_p ' +
  'text tools tool_choice user prompt_cache_key truncation';

function parseMessage(item): PromptMessage {
  allowOnly(item, 'type id role content status phase');
  const { role, content } = item;
  demand(['system', 'developer', 'user', 'assistant'].includes(role), `Invalid role: '${role}'.`);
  demand(content?.length, "Missing required parameter: 'content'.");

  const textType = role === 'assistant' ? 'output_text' : 'input_text';
  const texts: string[] = [];
  const files: string[] = [];
  for (const part of Array.isArray(content) ? content : [{ type: textType, text: content }]) {
    if (part.type === textType) texts.push(part.text);
    else if (part.type === 'input_image') files.push(imageUrl(part.image_url));
    else if (part.type === 'input_file') files.push(pdfUrl(part));
    else demand(false, `Invalid value: '${part.type}' in a message of role '${role}'.`);
  }
  return { role, text: texts.join('\n\n'), files };
}

function parseReasoning(item, next, seal: Seal) {
  allowOnly(item, 'type id summary content encrypted_content status');
  demand(Array.isArray(item.summary), "Missing required parameter: 'summary'.");
  demand(item.encrypted_content, `Item '${item.id}' not found: nothing is stored.`);
  demand(
    next?.role === 'assistant' || next?.type === 'function_call',
    'A reasoning item came without its following item.',
  );
  const opened = seal.open(item.encrypted_content);
  demand(opened, 'The encrypted content could not be verified.');
  return opened.text;
}

function parseTool(tool) {
  allowOnly(tool, 'type name description parameters strict');
  const { type, strict, ...described } = tool;
  demand(type === 'function', "The type of a tool must be 'function'.");
  demand(strict === false, 'In strict mode, which is the default, all arguments are required.');
  return described;
}

function addCall(messages: PromptMessage[], item, reasoning?: string) {
  allowOnly(item, 'type call_id name arguments');
  demand(item.call_id?.length <= 64, "'call_id' may have at most 64 characters.");
  if (messages.at(-1)?.role !== 'assistant')
    messages.push({ role: 'assistant', text: '', files: [], reasoning });
  const call = { id: item.call_id, name: item.name, arguments: item.arguments };
  (messages.at(-1)!.calls ??= []).push(call);
}

function parseResult(item): PromptMessage {
  allowOnly(item, 'type call_id output');
  return {
    ...parseMessage({ role: 'user', content: item.output }),
    role: 'tool',
    callId: item.call_id,
  };
}

class ResponsesEncoder implements Encoder {
  private readonly id = `resp_${randomUUID()}`;
  private readonly output: object[] = [];
  private sequence = 0;
  private open?: { type: string; id: string; text: string; call?: object };

  constructor(
    private readonly model: string,
    private readonly seal: Seal,
  ) {}

  start() {
    return this.response('created', { status: 'in_progress' });
  }

  think(delta: string) {
    const begun = this.append('reasoning', delta);
    return begun + this.inItem('reasoning_summary_text.delta', { summary_index: 0, delta });
  }

  say(delta: string) {
    const begun = this.append('message', delta);
    return begun + this.inItem('output_text.delta', { content_index: 0, delta });
  }

  call(call_id: string, name: string) {
    const closed = this.closeItem();
    const head = { type: 'function_call', id: `fc_${randomUUID()}` };
    this.open = { ...head, text: '', call: { call_id, name } };
    const item = { ...head, call_id, name, arguments: '', status: 'in_progress' };
    return closed + this.inItem('output_item.added', { item });
  }

  argue(delta: string) {
    this.open!.text += delta;
    return this.inItem('function_call_arguments.delta', { delta });
  }

  fail(message: string) {
    return this.response('failed', { status: 'failed', error: { code: 'server_error', message } });
  }

  finish({ input, cached, output }: Usage, truncated: boolean) {
    const status = truncated ? 'incomplete' : 'completed';
    const usage = {
      input_tokens: input,
      input_tokens_details: { cached_tokens: cached },
      output_tokens: output,
      total_tokens: input + output,
    };
    const incomplete_details = truncated ? { reason: 'max_output_tokens' } : null;
    return this.closeItem() + this.response(status, { status, usage, incomplete_details });
  }

  private append(type: 'reasoning' | 'message', text: string) {
    const begun = this.open?.type === type ? '' : this.closeItem() + this.openItem(type);
    this.open!.text += text;
    return begun;
  }

  private openItem(type: 'reasoning' | 'message') {
    const id = `${type === 'message' ? 'msg' : 'rs'}_${randomUUID()}`;
    this.open = { type, id, text: '' };
    if (type === 'reasoning')
      return (
        this.inItem('output_item.added', { item: { id, type, summary: [] } }) +
        this.inItem('reasoning_summary_part.added', {
          summary_index: 0,
          part: { type: 'summary_text', text: '' },
        })
      );
    return (
      this.inItem('output_item.added', {
        item: { id, type, role: 'assistant', status: 'in_progress', content: [] },
      }) +
      this.inItem('content_part.added', {
        content_index: 0,
        part: { type: 'output_text', text: '', annotations: [] },
      })
    );
  }

  private closeItem() {
    if (!this.open) return '';
    const { type, id, text, call } = this.open;
    const fields =
      type === 'reasoning'
        ? { summary: [{ type: 'summary_text', text }], encrypted_content: this.seal.close(text) }
        : {
            role: 'assistant',
            status: 'completed',
            content: [{ type: 'output_text', text, annotations: [] }],
          };
    const item = { id, type, ...(call ? { ...call, arguments: text, status: 'completed' } : fields) };
    const done = this.inItem('output_item.done', { item });
    this.output.push(item);
    this.open = undefined;
    return done;
  }

  private inItem(type: string, data: object) {
    return this.event(type, { item_id: this.open?.id, output_index: this.output.length, ...data });
  }

  private response(type: string, fields: object) {
    const { id, model, output } = this;
    const head = { id, object: 'response', created_at: 1_700_000_000 };
    return this.event(type, { response: { ...head, model, output, ...fields } });
  }

  private event(type: string, data: object) {
    return namedFrame(`response.${type}`, { sequence_number: this.sequence++, ...data });
  }
}

export const responses: Format = {
  ...openai,
  kind: 'openai',
  path: '/v1/responses',

  parse(body, seal) {
    allowOnly(body, FIELDS);
    allowOnly(body.reasoning ?? {}, 'effort summary');
    checkEffort(body.reasoning?.effort);
    demand((body.max_output_tokens ?? 16) >= 16, "'max_output_tokens' must be at least 16.");
    demand((body.prompt_cache_key ?? '').length <= 64, "'prompt_cache_key' is too long.");
    demand(body.input?.length, "Missing required parameter: 'input'.");

    const items = Array.isArray(body.input) ? body.input : [{ role: 'user', content: body.input }];
    const messages: PromptMessage[] = [];
    let reasoning: string | undefined;
    for (const [i, item] of items.entries()) {
      if (item.type === 'reasoning') {
        reasoning = parseReasoning(item, items[i + 1], seal);
        continue;
      }
      if (item.type === 'function_call') addCall(messages, item, reasoning);
      else if (item.type === 'function_call_output') messages.push(parseResult(item));
      else messages.push({ ...parseMessage(item), reasoning });
      reasoning = undefined;
    }
    return { system: body.instructions ?? '', tools: body.tools?.map(parseTool) ?? [], messages };
  },

  encoder: (body, _prompt, seal) => new ResponsesEncoder(body.model, seal),
};
