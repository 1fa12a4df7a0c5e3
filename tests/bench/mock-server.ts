// A Chat Completions server cheap enough not to skew a measurement. mock.ts runs it as a process
// of its own, so that its pace does not depend on how busy the driver is.
//
// POST /WORDS/PAUSE_MS/chat/completions streams "r<serial> w1 w2 …", a word to a chunk. The
// numbering lets the driver notice a chunk that was dropped, repeated or moved. A message
// made by askFor() gets its tool calls first. With /lifelike after the pause, the path may end as
// that of any wire format does.

import { readFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import { createSecureServer } from 'node:http2';
import { createServer as createHttpsServer } from 'node:https';
import type { AddressInfo, Server } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { answerAside } from './mock-asides.ts';
import { lifelikeChunks } from './mock-formats.ts';
import { MAX_WORDS, STEPS_MARK, type MockStats, type Step, type TlsDoor } from './mock.ts';

/** What Cloudflare, which stands before several providers, allows on a connection. */
const MAX_STREAMS = 100;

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
let handshakes = 0;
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

/** Node.js would join writes that are made in one turn of its loop. */
async function answerLifelike(response: ServerResponse, url: string, words: number, pause: number) {
  const chunks = lifelikeChunks(url, `r${++calls}`, words, lastBody.length >> 2);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (pause > 0) return drip(response, chunks, pause);
  for (const piece of chunks.slice(0, -1)) {
    response.write(piece);
    await nextTurn();
  }
  response.end(chunks.at(-1));
}

/** Only what follows the last user message is parsed, and only if that asks for steps. */
function nextSteps(): Step[] | undefined {
  const mark = lastBody.lastIndexOf(STEPS_MARK);
  const asked = mark < 0 ? -1 : lastBody.lastIndexOf('{"role":"user"');
  if (asked < 0 || asked > mark) return undefined;
  const { messages } = JSON.parse(`{"messages":[${lastBody.subarray(asked)}`);
  const replies = messages[0].content.split(STEPS_MARK).at(-1).split('\n')[0];
  return JSON.parse(replies)[messages.filter(({ role }) => role === 'assistant').length];
}

function callTools(response: ServerResponse, steps: Step[]) {
  const serial = ++calls;
  const tool_calls = steps.map(([name, args], index) => {
    const call = { name, arguments: JSON.stringify(args) };
    return { index, id: `call_${serial}_${index}`, type: 'function', function: call };
  });
  const usage = { prompt_tokens: lastBody.length >> 2, completion_tokens: 10 };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(`${chunk({ role: 'assistant', tool_calls }, 'tool_calls', usage)}data: [DONE]\n\n`);
}

function serve(request, response) {
  const [, words, pauseMs] = request.url.split('/').map(Number);
  const parts: Buffer[] = [];
  request.on('data', (part) => parts.push(part));
  request.on('end', () => {
    const body = Buffer.concat(parts);
    if (answerAside(request.url, body, response)) return void calls++;
    lastBody = body;
    const steps = nextSteps();
    if (steps) callTools(response, steps);
    else if (request.url.includes('/lifelike/'))
      void answerLifelike(response, request.url, words, pauseMs);
    else answer(response, words, pauseMs);
  });
}

function listen(server: Server) {
  server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () => {
    process.send!((server.address() as AddressInfo).port);
  });
}

function openDoor({ cert, key, http2 }: TlsDoor) {
  const options = { cert: readFileSync(cert), key: readFileSync(key), noDelay: true };
  const settings = { maxConcurrentStreams: MAX_STREAMS };
  const server = http2
    ? createSecureServer({ ...options, settings, allowHTTP1: true }, serve)
    : createHttpsServer({ ...options, keepAliveTimeout: 0 }, serve);
  listen(server.on('secureConnection', () => handshakes++));
}

function sendStats() {
  const { messages, input } = JSON.parse(lastBody.toString());
  const lastMessages = (messages ?? input).length;
  const stats: MockStats = { calls, lastBytes: lastBody.length, lastMessages, handshakes };
  process.send!(stats);
}

listen(createServer({ keepAliveTimeout: 0 }, serve));
process.on('disconnect', () => process.exit());
process.on('message', (order: 'stats' | TlsDoor) =>
  order === 'stats' ? sendStats() : openDoor(order),
);
