// Workloads in which the agent calls tools, waits or summarises.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { serve, Site } from '../fakes/site.ts';
import { range, unique } from '../support/fixtures.ts';
import { LiveChat } from './live-chat.ts';
import { median, medianOf, pssMiB, threadsOf } from './meters.ts';
import type { Step } from './mock.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const TURNS = 21;
const PARKED = 1000;
const REST_MS = 1000;
const FILE = range(200).map((line) => `Line ${line} of the notes, which go on and on.\n`);

/** The cheapest call: it needs no sandbox, and does nothing but store its result. */
const todo = (n: number): Step => ['write_todos', { items: [{ text: `Item ${n}` }] }];

async function inNewChat<T>(rig: Rig, work: (chat: LiveChat) => Promise<T>) {
  const chat = await LiveChat.open(rig);
  return work(chat).finally(() => chat.close());
}

/** The two kinds of turn take turns, so that they see the same history and the same load. */
async function sandboxedTrue(chat: LiveChat) {
  const plain: number[] = [];
  const sandboxed: number[] = [];
  for (const turn of range(TURNS)) {
    plain.push(await chat.turn(todo(turn)));
    sandboxed.push(await chat.turn(['shell', { command: 'true' }]));
  }
  return [median(plain), median(sandboxed) - median(plain)];
}

async function readFile(chat: LiveChat) {
  await chat.turn(['write_file', { path: 'notes.txt', content: FILE.join('') }]);
  const read = async () => {
    const ms = await chat.turn(['read_file', { path: 'notes.txt' }]);
    assert.ok(chat.check(1)[0].includes(FILE.at(-1)!.trim()), 'The whole file should be read');
    return ms;
  };
  return [await medianOf(TURNS, read)];
}

async function fetchPage(rig: Rig) {
  const site = new Site();
  await site.start();
  const paragraphs = range(2000).map((i) => `<p>Paragraph ${i}, with <a href="/${i}">a link</a>.`);
  const url = site.put('/page', serve('text/html', paragraphs.join('\n')));
  await rig.stack.restart({ COVEY_ALLOW_ADDRESSES: site.address });

  const fetchOnce = async (chat: LiveChat) => {
    const ms = await chat.turn(['web_fetch', { url }]);
    assert.ok(chat.check(1)[0].includes('Paragraph 1999'), 'The whole page should be read');
    return ms;
  };
  return [await medianOf(TURNS, () => inNewChat(rig, fetchOnce)).finally(() => site.stop())];
}

async function decide({ api }: Rig, chat: LiveChat) {
  await chat.send([todo(0)], 'waiting');
  const [{ id }] = (await api.json('/api/approvals?status=pending')).items;
  const ms = await chat.post(`/api/approvals/${id}/decision`, { allow: true });
  chat.check(1);
  return ms;
}

async function compact(rig: Rig) {
  await rig.covey.converse(50, unique('user'));
  const chat = await LiveChat.open(rig, (await rig.api.json('/api/chats')).items[0].id);
  const ms = await chat.post(`${chat.path}/compactions`, {});
  chat.close();
  rig.checkReply((await rig.api.json(`${chat.path}/compactions`)).items[0].summary);
  return ms;
}

/** One at a time, so that no burst leaves spare threads behind. */
async function park(rig: Rig, runs: number) {
  const question: Step = ['ask_human', { question: 'Which one?' }];
  for (let i = 0; i < runs; i++) await inNewChat(rig, (chat) => chat.send([question], 'waiting'));
}

async function cancelParked({ api, stack }: Rig, expected: number) {
  const runs = (await stack.admin.pages('/api/runs?status=waiting&limit=200')).flat();
  assert.equal(runs.length, expected);
  for (const { id } of runs) await api.json(`/api/runs/${id}/cancel`, {});
}

async function parkedCost(rig: Rig) {
  await rig.stack.launcher.kill('chat-1', 'SIGTERM'); // so that no round reuses memory
  await rig.stack.ready();
  const pid = rig.stack.launcher.pidOf('chat-1');
  const atRest = () => sleep(REST_MS).then(() => ({ threads: threadsOf(pid), mib: pssMiB(pid) }));

  await park(rig, 50);
  await cancelParked(rig, 50);
  const none = await atRest();
  await park(rig, PARKED);
  const many = await atRest();
  await cancelParked(rig, PARKED);
  return [none.threads, many.threads - none.threads, none.mib, many.mib - none.mib];
}

export const toolWorkloads: Workload[] = [
  {
    name: 'sandbox',
    rows: [
      { label: 'A turn with one call that needs no sandbox', unit: ' ms' },
      { label: 'What a sandboxed `true` adds to that turn', unit: ' ms', atMost: 25 },
    ],
    measure: (rig) => inNewChat(rig, sandboxedTrue),
  },
  {
    name: 'steps',
    rows: [{ label: 'A turn with ten calls, one after another', unit: ' ms' }],
    measure: async (rig) => [
      await medianOf(TURNS, () => inNewChat(rig, (chat) => chat.turn(...range(10).map(todo)))),
    ],
  },
  {
    name: 'read',
    rows: [{ label: 'A turn with a `read_file` of 200 lines', unit: ' ms' }],
    measure: (rig) => inNewChat(rig, readFile),
  },
  {
    name: 'fetch',
    rows: [{ label: 'A turn with a `web_fetch` of 100 kB', unit: ' ms' }],
    measure: fetchPage,
  },
  {
    name: 'approval',
    rows: [{ label: 'Approval: decision to whole reply', unit: ' ms' }],
    prepare: ({ stack, agentId }) =>
      stack.admin.patch(`/api/agents/${agentId}`, { tools: { write_todos: 'ask' } }),
    measure: (rig) =>
      inNewChat(rig, async (chat) => [await medianOf(TURNS, () => decide(rig, chat))]),
  },
  {
    name: 'compact',
    rows: [{ label: 'Compact a chat of 50 turns', unit: ' ms' }],
    measure: async (rig) => [await medianOf(3, () => compact(rig))],
  },
  {
    name: 'parked',
    rows: [
      { label: 'covey-chat with no parked run: threads', unit: '' },
      { label: '1,000 parked runs: threads added', unit: '', atMost: 0 },
      { label: 'covey-chat with no parked run: memory', unit: ' MiB' },
      { label: '1,000 parked runs: memory added', unit: ' MiB' },
    ],
    measure: parkedCost,
  },
];
