// Turns that the five workloads leave out: many calls, a large message and a long history.

import assert from 'node:assert/strict';
import { range, unique } from '../support/fixtures.ts';
import { LiveChat } from './live-chat.ts';
import { medianOf } from './meters.ts';
import { askFor, askForReplies, type Step } from './mock.ts';
import { providerWorkloads } from './providers.ts';
import type { Rig } from './rig.ts';
import { rowsWithCpu, withCpu } from './turn-cost.ts';
import type { Workload } from './workload.ts';
import { Writing } from './writing.ts';

const MIB = 2 ** 20;
const HISTORY = { turns: 60, bytes: 600_000 }; // 150,000 tokens of four bytes

const writing = new Writing();
const todo = (n: number): Step => ['write_todos', { items: [{ text: `Item ${n}` }] }];
const command = (n: number): Step => ['shell', { command: `echo ${n}` }];

const timesWithCpu = (rig: Rig, times: number, turn: () => Promise<number>) =>
  withCpu(rig, times, () => medianOf(times, turn));

async function callsInOneReply(rig: Rig, steps: Step[]) {
  const chat = await LiveChat.open(rig);
  const ms = await chat.post(`${chat.path}/messages`, { text: askForReplies([steps]) });
  chat.close();
  chat.check(steps.length);
  return ms;
}

function largeMessage(rig: Rig, bytes: number, times: number) {
  const text = writing.text(bytes);
  return timesWithCpu(rig, times, () => rig.covey.turn(unique('user'), text));
}

/** In each turn the person pastes something, and the agent writes a file and replies. */
async function longChat(rig: Rig) {
  const user = unique('user');
  const share = Math.floor(HISTORY.bytes / HISTORY.turns / 4);
  for (const turn of range(HISTORY.turns)) {
    const write: Step = ['write_file', { path: `${turn}.md`, content: writing.text(share) }];
    await rig.covey.turn(user, `${writing.text(share * 2)}\n${askFor([write])}`);
  }
  assert.ok((await rig.mock.stats()).lastBytes > HISTORY.bytes, 'The whole should be sent');
  return { user, id: (await rig.api.json('/api/chats')).items[0].id };
}

async function onLongHistory(rig: Rig) {
  const { user, id } = await longChat(rig);
  const plain = await timesWithCpu(rig, 15, () => rig.covey.turn(user, 'What comes next?'));
  const chat = await LiveChat.open(rig, id);
  const calls = await timesWithCpu(rig, 5, () => chat.turn(...range(10).map(todo)));
  chat.close();
  return [...plain, ...calls];
}

export const longTurnWorkloads: Workload[] = [
  ...providerWorkloads,
  {
    name: 'calls',
    rows: [
      ...rowsWithCpu('Ten calls in one reply', 'whole turn'),
      ...rowsWithCpu('Ten sandboxed calls in one reply', 'whole turn'),
    ],
    measure: async (rig) => [
      ...(await timesWithCpu(rig, 15, () => callsInOneReply(rig, range(10).map(todo)))),
      ...(await timesWithCpu(rig, 5, () => callsInOneReply(rig, range(10).map(command)))),
    ],
  },
  {
    name: 'large',
    rows: [
      ...rowsWithCpu('A message of 100 KiB', 'first token'),
      ...rowsWithCpu('A message of 1 MiB', 'first token'),
    ],
    measure: async (rig) => [
      ...(await largeMessage(rig, 100 * 1024, 15)),
      ...(await largeMessage(rig, MIB, 5)),
    ],
  },
  {
    name: 'history',
    rows: [
      ...rowsWithCpu('150,000 tokens of history', 'first token'),
      ...rowsWithCpu('The same with ten calls in a row', 'whole turn'),
    ],
    measure: onLongHistory,
  },
];
