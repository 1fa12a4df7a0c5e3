// Holds a piece of work to a cap on the CPU time and the memory that it takes of Covey.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { cpuMs } from '../bench/meters.ts';
import { watchMemory } from '../support/memory.ts';
import type { Stack } from '../support/stack.ts';

const SERVICES = ['storage', 'chat-1', 'missions', 'scheduler', 'connectors-1', 'sandbox'];
export const STUCK_MS = 300_000;
const OTHERS_MIB = 1024;

export interface Cap {
  /** Of every process, PostgreSQL and nginx included. Unlike the clock, load barely changes it. */
  cpuMs: number;
  /** How far any one service may grow. */
  mib: number;
  /** How far all processes together may grow: by default, OTHERS_MIB more than one service. */
  treeMib?: number;
}

const peakMiB = (pid: number) =>
  Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;

async function measure(stack: Stack, work: () => Promise<unknown>): Promise<Required<Cap>> {
  const pids = SERVICES.map((name) =>
    Number(readFileSync(`${stack.home}/run/${name}/supervise/pid`, 'utf8')),
  );
  const endWatch = watchMemory(() => stack.launcher.pid);
  const before = { peaks: pids.map(peakMiB), cpuMs: cpuMs(stack.launcher.pid) };
  await work();
  const { first, peak } = endWatch();
  return {
    treeMib: peak - first,
    cpuMs: cpuMs(stack.launcher.pid) - before.cpuMs,
    mib: Math.round(Math.max(...pids.map((pid, i) => peakMiB(pid) - before.peaks[i]))),
  };
}

function unlessStuck(name: string, work: Promise<unknown>) {
  const stuck = sleep(STUCK_MS, undefined, { ref: false });
  return Promise.race([work, stuck.then(() => assert.fail(`${name} is stuck`))]);
}

const describe = ({ cpuMs, mib, treeMib }: Cap) =>
  `${cpuMs} ms, ${mib} MiB in a service and ${treeMib} MiB in all`;

/** Tries every case before it fails, and gives the most that any took. */
export async function holdTo(stack: Stack, cap: Cap, cases: [string, () => Promise<unknown>][]) {
  const faults: string[] = [];
  const allowed = { treeMib: cap.mib + OTHERS_MIB, ...cap };
  const most = { cpuMs: 0, mib: 0, treeMib: 0 };
  for (const [name, work] of cases) {
    const used = await measure(stack, () =>
      unlessStuck(
        name,
        work().catch((error) => faults.push(`${name}: ${error.message.slice(0, 300)}`)),
      ),
    );
    const figures = ['cpuMs', 'mib', 'treeMib'] as const;
    if (figures.some((figure) => used[figure] > allowed[figure]))
      faults.push(`${name} took ${describe(used)}`);
    for (const figure of figures) most[figure] = Math.max(most[figure], used[figure]);
  }
  assert.ok(faults.length === 0, faults.join('\n'));
  return `at most ${describe(most)}`;
}
