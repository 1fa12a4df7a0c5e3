// Turns that a coding agent takes: a fake one, which answers at once.

import assert from 'node:assert/strict';
import { newCodingScene, steps } from '../support/coding.ts';
import { LiveChat } from './live-chat.ts';
import { medianOf } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const TURNS = 11;
const read = { sessionUpdate: 'tool_call', toolCallId: 'a', kind: 'read', status: 'completed' };

async function measure(rig: Rig) {
  const scene = await newCodingScene(rig.stack);
  const chat = await LiveChat.open(rig, scene.chat.id);
  const turn = (...list: object[]) => chat.post(`${chat.path}/messages`, { text: steps(...list) });

  const word = { say: 'word ' };
  const figures = [
    await turn(word),
    await medianOf(TURNS, () => turn(word)),
    await medianOf(3, () => turn({ ...word, times: 20_000 })),
    await medianOf(3, () => turn({ update: read, times: 200 }, word)),
  ];
  assert.equal((await scene.chat.page()).items.at(-1).text, 'word ');
  chat.close();
  return figures;
}

export const codingWorkloads: Workload[] = [
  {
    name: 'coding',
    rows: [
      { label: 'A coding agent’s first turn in a project, with its start', unit: ' ms' },
      { label: 'A later turn', unit: ' ms' },
      { label: 'One that streams 20,000 pieces', unit: ' ms' },
      { label: 'One with 200 tool calls', unit: ' ms' },
    ],
    measure,
  },
];
