// Time, and the CPU and memory of a process with all its descendants.

import { readdirSync, readFileSync } from 'node:fs';
import { descendants } from '../support/processes.ts';

const MS_PER_TICK = 10; // USER_HZ is 100 on Linux
const SAMPLE_EVERY_MS = 500;

export const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

export const median = (numbers: number[]) =>
  [...numbers].sort((a, b) => a - b)[Math.ceil(numbers.length / 2) - 1];

export async function millisecondsOf(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of a figure taken several times, one after the other. */
export async function medianOf(times: number, take: () => Promise<number>) {
  const samples: number[] = [];
  while (samples.length < times) samples.push(await take());
  return median(samples);
}

export const medianMs = (times: number, work: () => Promise<unknown>) =>
  medianOf(times, () => millisecondsOf(work));

export const threadsOf = (pid: number) => readdirSync(`/proc/${pid}/task`).length;

function readTree(root: number, file: string) {
  return [root, ...descendants(root).map(({ pid }) => pid)].flatMap((pid) => {
    try {
      return readFileSync(`/proc/${pid}/${file}`, 'utf8');
    } catch (error) {
      // A process may end meanwhile. One that cannot be read would make the sum too small.
      if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code!)) return [];
      throw error;
    }
  });
}

/** User and system time, with that of children that have ended: fields 14 to 17 in proc(5). */
export function cpuMs(root: number) {
  const fieldsFrom3 = (stat: string) => stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const ticks = readTree(root, 'stat').flatMap((stat) => fieldsFrom3(stat).slice(11, 15));
  return sum(ticks.map(Number)) * MS_PER_TICK;
}

export function pssMiB(root: number) {
  const kib = (rollup: string) => Number(/^Pss: +(\d+)/m.exec(rollup)?.[1] ?? 0);
  return sum(readTree(root, 'smaps_rollup').map(kib)) / 1024;
}

export async function peakPssMiB(root: number, work: () => Promise<unknown>) {
  const samples: number[] = [];
  const timer = setInterval(() => samples.push(pssMiB(root)), SAMPLE_EVERY_MS);
  await work().finally(() => clearInterval(timer));
  return Math.max(...samples, pssMiB(root));
}
