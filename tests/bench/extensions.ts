// What an extension's hooks add to a turn.

import { archiveOf, EXAMPLE, install } from '../support/extensions.ts';
import { LiveChat } from './live-chat.ts';
import { medianOf } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const TURNS = 21;

async function turnWithCall(rig: Rig) {
  const chat = await LiveChat.open(rig);
  const turn = () => chat.turn(['write_todos', { items: [{ text: 'Item' }] }]);
  return medianOf(TURNS, turn).finally(() => chat.close());
}

async function hookCost(rig: Rig) {
  const plain = await turnWithCall(rig);
  const { id } = await install(rig.stack.admin, archiveOf(EXAMPLE));
  const hooked = await turnWithCall(rig);
  await rig.stack.admin.delete(`/api/extensions/${id}`);
  return [(hooked - plain) / 3];
}

export const extensionWorkloads: Workload[] = [
  {
    name: 'hooks',
    rows: [
      { label: "What each of the example extension's three hooks adds to a turn", unit: ' ms' },
    ],
    measure: hookCost,
  },
];
