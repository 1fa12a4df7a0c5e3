// Watches how much memory a process and all its descendants take.

import { readFileSync, writeFileSync } from 'node:fs';
import { descendants } from './processes.ts';

const LEAST_PAUSE_MS = 100;
/** Among thousands of processes a sample takes long, so the pause is so many times as long. */
const PAUSE_PER_SAMPLE = 20;

/** A process may end at any moment. One that has changed its user may not let us reset its peak. */
function unlessGone<T>(work: () => T) {
  try {
    return work();
  } catch (error) {
    if (!/^(ENOENT|ESRCH|EACCES)$/.test((error as NodeJS.ErrnoException).code!)) throw error;
  }
}

const treeOf = (root: number) => [root, ...descendants(root).map(({ pid }) => pid)];

/**
 * The sum of what each has to itself, which leaves out mapped files and PostgreSQL's fixed buffers.
 * To that comes the furthest that any one has fallen from its peak, for a spike between samples.
 */
function sampleMiB(root: number) {
  let [own, spike] = [0, 0];
  for (const pid of treeOf(root)) {
    const status = unlessGone(() => readFileSync(`/proc/${pid}/status`, 'utf8')) ?? '';
    const kib = (name: string) => Number(RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(status)?.[1] ?? 0);
    own += kib('RssAnon');
    spike = Math.max(spike, kib('VmHWM') - kib('VmRSS'));
  }
  return Math.round((own + spike) / 1024);
}

/** Has the kernel forget their peaks. Gives a function that ends the watch, with its figures in MiB. */
export function watchMemory(root: () => number) {
  for (const pid of treeOf(root())) unlessGone(() => writeFileSync(`/proc/${pid}/clear_refs`, '5'));
  let peak = 0;
  let timer: NodeJS.Timeout;
  function sample() {
    const began = performance.now();
    peak = Math.max(peak, sampleMiB(root()));
    const pause = Math.max(LEAST_PAUSE_MS, PAUSE_PER_SAMPLE * (performance.now() - began));
    timer = setTimeout(sample, pause).unref();
  }
  sample();
  const first = peak;
  return () => {
    clearTimeout(timer);
    return { first, peak: Math.max(peak, sampleMiB(root())) };
  };
}
