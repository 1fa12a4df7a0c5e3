// A Chat Completions server cheap enough not to skew a measurement. mock.ts runs it as a process
// of its own, so that its pace does not depend on how busy the driver is.
//
// POST /WORDS/PAUSE_MS/chat/completions streams "r<serial> w1 w2 …", a word to a chunk. The
// numbering lets the driver notice a chunk that was dropped, repeated or moved. A message
// made by askFor() gets its tool calls first.

import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { MAX_WORDS, STEPS_MARK, type MockStats, type Step } from './mock.ts';

const ENVELOPE = {
  id: 'chatcmpl-mock',
  object: 'chat.completion.chunk',
  created: 1,
  model: 'mock',
};

function chunk(delta: object, finish_reason: string | null = null, usage?: object) {
  const choices = [{ index: 0, delta, finish_reason }];
  return `data: ${JSON.stringify({ ...ENVELOPE, choices, usage })}\n\n`;
}

const WORD_CHUNKS = Array.from({ length: MAX_WORDS }, (_, i) => chunk({ content: ` w${i}` }));

let calls = 0;
let lastBody = Buffer.from('{"messages":[]}');

/** Each chunk is due at a fixed time from the start, so that lateness does not add up. */
function drip(response: ServerResponse, chunks: string[], pauseMs: number) {
  const start = performance.now();
  const send = (index: number) => {
    if (index === chunks.length - 1) return void response.end(chunks[index]);
    response.write(chunks[index]);
    setTimeout(send, start + (index + 2) * pauseMs - performance.now(), index + 1);
  };
  setTimeout(send, pauseMs, 0);
}

function answer(response: ServerResponse, words: number, pauseMs: number) {
  const chunks = WORD_CHUNKS.slice(0, words);
  const usage = { prompt_tokens: lastBody.length >> 2, completion_tokens: words };
  chunks[0] = chunk({ role: 'assistant', content: `r${++calls}` });
  chunks[words - 1] += `${chunk({}, 'stop', usage)}data: [DONE]\n\n`;

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (pauseMs > 0) return drip(response, chunks, pauseMs);
  response.write(chunks[0]);
  response.end(chunks.slice(1).join(''));
}

/** Other requests are not parsed, which keeps them cheap. */
function nextStep(): Step | undefined {
  if (!lastBody.includes(STEPS_MARK)) return undefined;
  const { messages } = JSON.parse(lastBody.toString());
  const asked = messages.findLastIndex(({ role }) => role === 'user');
  const steps = messages[asked].content.split(STEPS_MARK).at(-1).split('\n')[0];
  return JSON.parse(steps)[messages.slice(asked).filter(({ role }) => role === 'tool').length];
}

function callTool(response: ServerResponse, [name, args]: Step) {
  const call = { name, arguments: JSON.stringify(args) };
  const tool_calls = [{ index: 0, id: `call_${++calls}`, type: 'function', function: call }];
  const usage = { prompt_tokens: lastBody.length >> 2, completion_tokens: 10 };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(`${chunk({ role: 'assistant', tool_calls }, 'tool_calls', usage)}data: [DONE]\n\n`);
}

const server = createServer((request, response) => {
  const [, words, pauseMs] = request.url!.split('/').map(Number);
  const parts: Buffer[] = [];
  request.on('data', (part) => parts.push(part));
  request.on('end', () => {
    lastBody = Buffer.concat(parts);
    const step = nextStep();
    if (step) callTool(response, step);
    else answer(response, words, pauseMs);
  });
});
server.keepAliveTimeout = 0;
server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () => {
  process.send!((server.address() as AddressInfo).port);
});

process.on('disconnect', () => process.exit());
process.on('message', () => {
  const lastMessages = JSON.parse(lastBody.toString()).messages.length;
  process.send!({ calls, lastBytes: lastBody.length, lastMessages } satisfies MockStats);
});
