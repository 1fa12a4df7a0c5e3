// Workloads that hold conversations.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { LiveChat } from './live-chat.ts';
import { cpuMs, median, medianOf, millisecondsOf, peakPssMiB } from './meters.ts';
import { Rig } from './rig.ts';
import type { Subject } from './subject.ts';
import { SETTLE_MS } from './turn-cost.ts';
import type { Row, Workload } from './workload.ts';

const W2_MARGINS = { margin: 100, compiledMargin: 2 };

/** Gives the figures of burstRows(). */
async function allAtOnce({ talker, direct, pid }: Subject, conversations: number) {
  const aloneMs = await millisecondsOf(() => direct.burst(conversations));
  let [ms, gaps] = [NaN, [NaN]];
  const peak = await peakPssMiB(pid, async () => {
    ms = await millisecondsOf(async () => {
      gaps = (await talker.burst(conversations)).map(({ longestGapMs }) => longestGapMs);
    });
  });
  return [ms / 1000, ms / aloneMs, peak, median(gaps)];
}

const burstRows = (subject: string, slowdown: number, memory: Partial<Row>): Row[] => [
  { label: `${subject}: all done`, unit: ' s' },
  { label: `${subject}: against the mock alone`, unit: '×', atMost: slowdown },
  { label: `${subject}: peak memory`, unit: ' MiB', ...memory },
  { label: `${subject}: a reply's longest pause`, unit: ' ms' },
];

async function sendToReply(rig: Rig) {
  const chat = await LiveChat.open(rig);
  return [await medianOf(30, () => chat.turn()).finally(() => chat.close())];
}

export const comparedTurnWorkloads: Workload<Subject>[] = [
  {
    name: 'w1',
    rows: [{ label: '1 × 30 turns: first token', unit: ' ms', atMost: 8, margin: 10 }],
    measure: async ({ talker }) => [median(await talker.converse(30))],
  },
  {
    name: 'w2',
    rows: [
      { label: '32 × 10 turns: turns', unit: '/s', atLeast: 390, ...W2_MARGINS },
      { label: '32 × 10 turns: CPU a turn', unit: ' ms', atMost: 3, ...W2_MARGINS },
      { label: 'Model calls a turn', unit: '', atMost: 1 },
    ],
    async measure({ talker, mock, pid }) {
      const turns = 32 * 10;
      const before = { calls: (await mock.stats()).calls, cpu: cpuMs(pid) };
      const ms = await millisecondsOf(() => talker.crowd(32, 10));
      await sleep(SETTLE_MS);
      const calls = (await mock.stats()).calls - before.calls;
      return [(turns / ms) * 1000, (cpuMs(pid) - before.cpu) / turns, calls / turns];
    },
  },
  {
    name: 'w3',
    pace: { words: 200, pauseMs: 20 },
    rows: burstRows('200 replies of 4 s', 1.1, { atMost: 200, margin: 6 }),
    measure: (server) => allAtOnce(server, 200),
  },
  {
    name: 'w4',
    rows: [
      { label: '1 × 200 turns: first token at the end', unit: ' ms', atMost: 14, margin: 5 },
      { label: '1 × 200 turns: messages sent to the model by then', unit: '' },
    ],
    async measure(server) {
      const times = await server.talker.converse(200);
      const { lastMessages } = await server.mock.stats();
      if (server instanceof Rig) assert.ok(lastMessages >= 399, 'The whole history should be sent');
      return [median(times.slice(-9)), lastMessages];
    },
  },
  {
    name: 'prompt',
    rows: [{ label: 'First request to the model', unit: ' kB', atMost: 13, margin: 3 }],
    async measure({ talker, mock }) {
      await talker.converse(1);
      return [(await mock.stats()).lastBytes / 1000];
    },
  },
];

export const turnWorkloads: Workload[] = [
  ...comparedTurnWorkloads,
  {
    name: 'w5',
    pace: { words: 50, pauseMs: 200 },
    rows: burstRows('2,000 replies of 10 s', 1.2, { atMost: 1024 }),
    measure: (rig) => allAtOnce(rig, 2000),
  },
  {
    name: 'send',
    rows: [{ label: 'Native API: send to whole reply', unit: ' ms' }],
    measure: sendToReply,
  },
];
