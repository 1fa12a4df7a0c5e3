// What OpenAI's two formats have in common.

import { demand, Refusal, type Format } from './format.ts';

export const openai: Pick<Format, 'basePath' | 'admit' | 'overflow' | 'errorBody' | 'list'> = {
  basePath: '/v1',

  admit(headers, key) {
    // Some services quote the key that they refuse, so this one does too.
    const given = headers.authorization?.replace(/^Bearer /, '') ?? '';
    if (given !== key)
      throw new Refusal(401, `Incorrect API key provided: ${given}.`, 'invalid_api_key');
  },

  overflow: (tokens, limit) =>
    new Refusal(
      400,
      `Your input of ${tokens} tokens exceeds this model's context window of ${limit}.`,
      'context_length_exceeded',
    ),

  errorBody: ({ status, message, code }) => ({
    error: {
      message,
      type: status >= 500 ? 'server_error' : 'invalid_request_error',
      param: null,
      code,
    },
  }),

  list: (ids) => ({
    object: 'list',
    data: ids.map((id) => ({ id, object: 'model', created: 1_700_000_000, owned_by: 'fake' })),
  }),
};

export function checkEffort(effort?: string) {
  const known = [undefined, 'none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];
  demand(known.includes(effort), `Invalid reasoning effort: '${effort}'.`);
}

export function imageUrl(url: string) {
  demand(/^data:image\/(png|jpeg|gif|webp);base64,/.test(url), 'Unsupported image.');
  return url;
}

export function pdfUrl({ filename, file_data }) {
  demand(filename, "Missing required parameter: 'filename'.");
  demand(file_data?.startsWith('data:application/pdf;base64,'), 'Unsupported file data.');
  return file_data;
}
