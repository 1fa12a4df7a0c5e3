// The mock's answer to a peer's calls beside the turn, such as a classifier's. They are not
// streamed, and a peer repeats one unless it gets the JSON that it asked for.

import type { ServerResponse } from 'node:http';

/** A base URL under which the mock answers such calls with this, at once. */
export const withAsides = (baseUrl: string, answer: object) =>
  `${baseUrl}/aside/${Buffer.from(JSON.stringify(answer)).toString('base64url')}/v1`;

/** Says whether the request was such a call. */
export function answerAside(url: string, body: Buffer, response: ServerResponse) {
  const answer = /\/aside\/([\w-]+)/.exec(url)?.[1];
  if (!answer || body.includes('"stream":true')) return false;
  const message = { role: 'assistant', content: Buffer.from(answer, 'base64url').toString() };
  const choices = [{ index: 0, message, finish_reason: 'stop' }];
  const usage = { prompt_tokens: body.length >> 2, completion_tokens: 10 };
  response.writeHead(200, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ id: 'chatcmpl-mock', object: 'chat.completion', choices, usage }));
  return true;
}
