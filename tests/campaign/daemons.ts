// Covey's processes, found ahead of a fault. Looking for them takes long enough to pause the load,
// and a blow that followed at once would find Covey idle.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually.ts';
import { descendants, isAlive, signal } from '../support/processes.ts';
import type { Stack } from '../support/stack.ts';

export const SERVICES = {
  chat: ['chat-1', 'chat-2'],
  connectors: ['connectors-1', 'connectors-2'],
  scheduler: ['scheduler', 'scheduler-2'],
  missions: ['missions', 'missions-2'],
  storage: ['storage', 'storage-2'],
  sandbox: ['sandbox'],
};
export const STORES = { postgres: ['postgres'], redis: ['redis'] };
export const DAEMONS = { ...SERVICES, ...STORES, nginx: ['nginx'] };

export class Daemons {
  private readonly ended = new Set<string>();

  private constructor(private readonly pids: Map<string, number>) {}

  /** Waits until all of them run. */
  static find({ home, launcher }: Stack) {
    const pidOf = (name: string) =>
      Number(readFileSync(join(home, 'run', name, 'supervise/pid'), 'utf8'));
    return eventually(() => {
      const ours = new Set(descendants(launcher.pid).map(({ pid }) => pid));
      const pids = new Map(
        Object.values(DAEMONS)
          .flat()
          .map((name) => [name, pidOf(name)]),
      );
      return [...pids.values()].every((pid) => ours.has(pid)) ? new Daemons(pids) : undefined;
    }, 'every daemon to run');
  }

  childrenOf(name: string) {
    const pid = this.pids.get(name);
    return readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')
      .split(' ')
      .filter(Boolean)
      .map(Number);
  }

  /** PostgreSQL's and nginx's children get it too. */
  signal(name: string, which: NodeJS.Signals) {
    const children = name === 'postgres' || name === 'nginx' ? this.childrenOf(name) : [];
    for (const pid of [this.pids.get(name)!, ...children]) signal(pid, which);
    if (which === 'SIGKILL' || which === 'SIGTERM') this.ended.add(name);
  }

  /** One that is still draining would be found again, and its end then taken for a crash. */
  async awaitEnded() {
    const areGone = () => [...this.ended].every((name) => !isAlive(this.pids.get(name)!));
    await eventually(areGone, `${[...this.ended]} to end`);
  }

  /** The services that have ended since they were found, though nobody ended them. */
  crashed() {
    return Object.values(SERVICES)
      .flat()
      .filter((name) => !this.ended.has(name) && !isAlive(this.pids.get(name)!));
  }
}
