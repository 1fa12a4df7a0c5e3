// What people do during the soak. Each visit is to a new chat, and checks how its runs end.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { readEvents } from '../bench/driver.ts';
import { askFor } from '../bench/mock.ts';
import { Talker } from '../bench/talker.ts';
import { range, unique } from '../support/fixtures.ts';
import type { Conversation } from './conversation.ts';
import { checkReply, HOARDED_MESSAGES, type Visit, type Visitor } from './town.ts';

async function repeat(times: number, work: () => Promise<unknown>) {
  for (let i = 0; i < times; i++) await work();
}

async function answered(chat: Conversation, runId: string) {
  const run = await chat.ended(runId);
  checkReply(run.reply!);
  return run;
}

async function stalled(chat: Conversation) {
  const runId = await chat.send();
  await chat.until(runId, (run) => run.hasBegun);
  return runId;
}

async function sendAhead(chat: Conversation) {
  const runIds = await Promise.all(range(10).map(() => chat.send()));
  for (const runId of runIds) await answered(chat, runId);
}

async function dropAndResume(chat: Conversation, beginning: string) {
  const runId = await chat.send();
  await chat.until(runId, (run) => run.hasBegun || run.status === 'completed');
  chat.hangUp();
  await chat.listen(beginning);
  await answered(chat, runId);
}

async function useTools(chat: Conversation) {
  const shell = (command: string) => chat.send(askFor([['shell', { command }]]));
  const sleeper = await shell('sleep 600 & sleep 600');
  await chat.until(sleeper, (run) => run.hasCalled);
  await sleep(200); // so that most have started
  await chat.cancel(sleeper);

  const written = askFor([['write_file', { path: 'notes.txt', content: unique('note') }]]);
  assert.equal((await answered(chat, await chat.send(written))).result!.is_error, false);
  assert.match((await answered(chat, await shell('seq 30000'))).result!.text, /^30000$/m);
}

async function park(chat: Conversation) {
  const runId = await chat.send(askFor([['ask_human', { question: 'Which one?' }]]));
  await chat.until(runId, (run) => run.status === 'waiting');
  await chat.cancel(runId);
}

async function deleteMidRun({ api, open }: Visitor) {
  const chat = await open('stalling');
  await stalled(chat);
  await api.remove(chat.path);
  chat.hangUp();
}

async function converseOverV1({ api, countTurn }: Visitor) {
  range(10).forEach(countTurn);
  await new Talker(api, '/v1/chat/completions', checkReply, 'quick').converse(10);
}

async function dropV1({ api, countTurn }: Visitor) {
  countTurn();
  const messages = [{ role: 'user', content: 'Tell me something.' }];
  const body = { model: 'slow', user: unique('user'), stream: true, messages };
  const stream = await api.open('/v1/chat/completions', body);
  await once(stream, 'data');
  stream.destroy();
}

/** Asks for more than the sockets on the way can hold, and reads none of it for a while. */
async function fallBehind({ town }: Visitor) {
  const stream = await town.admin.open(`${town.hoard}/events?after=${town.beginning}`);
  await sleep(2000);
  return stream;
}

async function catchUp(visitor: Visitor) {
  const stream = await fallBehind(visitor);
  let messages = 0;
  await readEvents(stream, (name) => {
    if (name === 'message' && ++messages === HOARDED_MESSAGES) stream.destroy();
  }).catch(() => {});
  assert.equal(messages, HOARDED_MESSAGES);
}

export const VISITS: Visit[] = [
  {
    name: 'plain',
    weight: 350,
    pay: ({ inChat }) =>
      inChat('quick', (chat) => repeat(10, async () => answered(chat, await chat.send()))),
  },
  { name: 'queued', weight: 200, pay: ({ inChat }) => inChat('quick', sendAhead) },
  { name: '/v1', weight: 100, pay: converseOverV1 },
  { name: '/v1, dropped', weight: 50, pay: dropV1 },
  {
    name: 'cancelled',
    weight: 100,
    pay: ({ inChat }) =>
      inChat('stalling', (chat) => repeat(5, async () => chat.cancel(await stalled(chat)))),
  },
  {
    name: 'listener dropped',
    weight: 100,
    pay: ({ inChat, town }) =>
      inChat('slow', (chat) => repeat(4, () => dropAndResume(chat, town.beginning))),
  },
  {
    name: 'provider failed',
    weight: 60,
    pay: ({ inChat }) =>
      inChat('failing', (chat) => repeat(3, async () => chat.ended(await chat.send(), 'failed'))),
  },
  { name: 'deleted mid-run', weight: 60, pay: deleteMidRun },
  { name: 'parked', weight: 40, pay: ({ inChat }) => inChat('quick', park) },
  { name: 'sandboxed', weight: 40, pay: ({ inChat }) => inChat('quick', useTools) },
  { name: 'slow listener', weight: 1, pay: catchUp },
  {
    name: 'slow listener, dropped',
    weight: 1,
    pay: async (visitor) => (await fallBehind(visitor)).destroy(),
  },
];
