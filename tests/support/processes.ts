// Finds processes by descent, so that a test only ever signals what it started.

import { readdirSync, readFileSync } from 'node:fs';

function inspect(pid: number) {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const [, name, state, parent] = /\((.*)\) (\S) (\d+)/s.exec(stat) ?? [];
    return { pid, name, parent: Number(parent), isZombie: state === 'Z' };
  } catch {
    return undefined;
  }
}

export const isAlive = (pid: number) => inspect(pid)?.isZombie === false;

/** The living descendants of a process, parents before their children. */
export const descendants = (root: number) => offspring(root).filter(({ isZombie }) => !isZombie);

/** The same, with those that have ended and not been reaped. */
export function offspring(root: number) {
  const all = readdirSync('/proc').flatMap((entry) => inspect(Number(entry)) ?? []);
  const found = all.filter(({ parent }) => parent === root);
  for (const { pid } of found) found.push(...all.filter(({ parent }) => parent === pid));
  return found;
}

/** Signals a process, or a group if the id is negative, unless it has gone. */
export function signal(pid: number, name: NodeJS.Signals) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}
