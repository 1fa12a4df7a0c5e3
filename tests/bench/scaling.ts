// How throughput grows with copies of covey-chat. Each copy is held to so small a share of a core
// that the copies are the limit, and not the machine.

import { range } from '../support/fixtures.ts';
import { cpuMs, millisecondsOf, sum } from './meters.ts';
import { whileHeld, whyNoQuotas } from './quota.ts';
import type { Rig } from './rig.ts';
import type { Row, Workload } from './workload.ts';

export const COPIES = [1, 2, 4, 8];
export const SHARE = 0.04;
const CONVERSATIONS_A_COPY = 8;
const TURNS = 10;

/** Restarts Covey with that many, and gives their process ids. */
export async function runCopies(rig: Rig, copies: number) {
  await rig.restart({ COVEY_CHAT_COPIES: String(copies) });
  // A new copy has yet to open its connections and prepare its statements.
  await rig.covey.crowd(CONVERSATIONS_A_COPY * copies, 3);
  return range(copies).map((i) => rig.stack.launcher.pidOf(`chat-${i + 1}`));
}

/** Turns a second, and the copies' CPU for each. */
async function throughput(rig: Rig, copies: number) {
  const pids = await runCopies(rig, copies);
  const conversations = CONVERSATIONS_A_COPY * copies;
  const cpuBefore = sum(pids.map(cpuMs));
  const ms = await whileHeld(pids, SHARE, () =>
    millisecondsOf(() => rig.covey.crowd(conversations, TURNS)),
  );
  const turns = conversations * TURNS;
  return { rate: (turns / ms) * 1000, cpu: (sum(pids.map(cpuMs)) - cpuBefore) / turns };
}

export const RATE_ROWS = COPIES.map((copies): Row => {
  const subject = copies === 1 ? '1 copy' : `${copies} copies, each`;
  return { label: `${subject} on ${SHARE * 100}% of a core: turns`, unit: '/s' };
});

export const scalingWorkload: Workload = {
  name: 'scaling',
  skip: whyNoQuotas(),
  rows: [
    ...RATE_ROWS,
    { label: '8 copies against 1', unit: '×' },
    { label: '1 copy: its CPU a turn', unit: ' ms' },
    { label: '8 copies: their CPU a turn', unit: ' ms' },
  ],
  async measure(rig) {
    const taken: { rate: number; cpu: number }[] = [];
    for (const copies of COPIES) taken.push(await throughput(rig, copies));
    const [one, most] = [taken[0], taken.at(-1)!];
    return [...taken.map(({ rate }) => rate), most.rate / one.rate, one.cpu, most.cpu];
  },
};
