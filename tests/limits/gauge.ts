// Holds a piece of work to a cap on the CPU time and the memory that it takes of Covey.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { cpuMs } from '../bench/meters.ts';
import type { Stack } from '../support/stack.ts';

const SERVICES = ['storage', 'chat-1', 'missions', 'scheduler', 'connectors-1', 'sandbox'];
export const STUCK_MS = 300_000;

export interface Cap {
  /** Of every process, PostgreSQL and nginx included. Unlike the clock, load barely changes it. */
  cpuMs: number;
  /** How far any one service may grow. */
  mib: number;
}

const peakMiB = (pid: number) =>
  Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;

async function measure(stack: Stack, work: () => Promise<unknown>): Promise<Cap> {
  const pids = SERVICES.map((name) =>
    Number(readFileSync(`${stack.home}/run/${name}/supervise/pid`, 'utf8')),
  );
  for (const pid of pids) writeFileSync(`/proc/${pid}/clear_refs`, '5'); // forgets the peak
  const before = { peaks: pids.map(peakMiB), cpuMs: cpuMs(stack.launcher.pid) };
  await work();
  return {
    cpuMs: cpuMs(stack.launcher.pid) - before.cpuMs,
    mib: Math.round(Math.max(...pids.map((pid, i) => peakMiB(pid) - before.peaks[i]))),
  };
}

function unlessStuck(name: string, work: Promise<unknown>) {
  const stuck = sleep(STUCK_MS, undefined, { ref: false });
  return Promise.race([work, stuck.then(() => assert.fail(`${name} is stuck`))]);
}

/** Tries every case before it fails, and gives the most that any took. */
export async function holdTo(stack: Stack, cap: Cap, cases: [string, () => Promise<unknown>][]) {
  const faults: string[] = [];
  const most = { cpuMs: 0, mib: 0 };
  for (const [name, work] of cases) {
    const used = await measure(stack, () =>
      unlessStuck(
        name,
        work().catch((error) => faults.push(`${name}: ${error.message.slice(0, 300)}`)),
      ),
    );
    if (used.cpuMs > cap.cpuMs || used.mib > cap.mib)
      faults.push(`${name} took ${used.cpuMs} ms and ${used.mib} MiB`);
    most.cpuMs = Math.max(most.cpuMs, used.cpuMs);
    most.mib = Math.max(most.mib, used.mib);
  }
  assert.ok(faults.length === 0, faults.join('\n'));
  return `at most ${most.cpuMs} ms and ${most.mib} MiB`;
}
