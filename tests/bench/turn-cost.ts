// What some turns cost all of Covey's processes.

import { setTimeout as sleep } from 'node:timers/promises';
import { cpuMs } from './meters.ts';
import type { Rig } from './rig.ts';

/** Long enough for whatever follows a reply to be counted as part of its turn. */
export const SETTLE_MS = 300;

/** The work's own figure, and then the milliseconds of CPU for each of its turns. */
export async function withCpu(rig: Rig, turns: number, work: () => Promise<number>) {
  const before = cpuMs(rig.pid);
  const figure = await work();
  await sleep(SETTLE_MS);
  return [figure, (cpuMs(rig.pid) - before) / turns];
}

export const rowsWithCpu = (subject: string, measure: string, unit = ' ms') => [
  { label: `${subject}: ${measure}`, unit },
  { label: `${subject}: CPU a turn`, unit: ' ms' },
];
