// Chat Completions, with the reasoning_content extension.

import { allowOnly, demand, frame, type Format, type PromptMessage } from './format.ts';
import { checkEffort, imageUrl, openai, pdfUrl } from './openai.ts';

const FIELDS =
  'model messages stream stream_options max_tokens max_completion_tokens reasoning_effort ' +
  'temperature top_p stop tools tool_choice user prompt_cache_key store';

function parseMessage(message): PromptMessage {
  const { role, content, reasoning_content: reasoning } = message;
  demand(['system', 'developer', 'user', 'assistant'].includes(role), `Invalid role: '${role}'.`);
  allowOnly(message, role === 'assistant' ? 'role content reasoning_content' : 'role content');
  demand(content?.length, `A message of role '${role}' must have content.`);

  const texts: string[] = [];
  const files: string[] = [];
  for (const part of Array.isArray(content) ? content : [{ type: 'text', text: content }]) {
    allowOnly(part, `type ${part.type}`);
    demand(part.type === 'text' || role === 'user', 'Only user messages may hold files.');
    if (part.type === 'text') texts.push(part.text);
    else if (part.type === 'image_url') files.push(imageUrl(part.image_url.url));
    else if (part.type === 'file') files.push(pdfUrl(part.file));
    else demand(false, `Invalid content type: '${part.type}'.`);
  }
  return { role, text: texts.join('\n\n'), files, reasoning };
}

export const chat: Format = {
  ...openai,
  kind: 'openai-compatible',
  path: '/v1/chat/completions',

  parse(body) {
    allowOnly(body, FIELDS);
    checkEffort(body.reasoning_effort);
    demand(!(body.max_tokens && body.max_completion_tokens), 'Set only one output limit.');
    demand(body.messages?.length, "'messages' must not be empty.");
    const messages: PromptMessage[] = body.messages.map(parseMessage);
    const system = ['system', 'developer'].includes(messages[0].role) ? messages.shift() : null;
    // Many local models' templates insist on this.
    demand(
      messages.every(({ role }, i) => role === (i % 2 ? 'assistant' : 'user')),
      'Conversation roles must alternate user/assistant/user/assistant.',
    );
    return { system: system?.text ?? '', messages };
  },

  encoder(body) {
    const head = { id: 'chatcmpl-fake', object: 'chat.completion.chunk', model: body.model };
    const chunk = (delta: object, finish_reason: string | null = null) =>
      frame({ ...head, choices: [{ index: 0, delta, finish_reason }] });
    return {
      start: () => chunk({ role: 'assistant', content: '' }),
      think: (text) => chunk({ reasoning_content: text }),
      say: (text) => chunk({ content: text }),
      fail: (message) => frame({ error: { message, type: 'server_error', code: null } }),
      finish({ input, cached, output }, truncated) {
        const usage = {
          prompt_tokens: input,
          completion_tokens: output,
          total_tokens: input + output,
          prompt_tokens_details: { cached_tokens: cached },
        };
        return (
          chunk({}, truncated ? 'length' : 'stop') +
          (body.stream_options?.include_usage ? frame({ ...head, choices: [], usage }) : '') +
          'data: [DONE]\n\n'
        );
      },
    };
  },
};
