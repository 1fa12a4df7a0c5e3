// Faults of processes: kills, freezes and graceful stops, and an emptied Redis.

import { setTimeout as sleep } from 'node:timers/promises';
import { descendants, signal } from '../../support/processes.ts';
import { COPIES, type World } from '../world.ts';
import { spell, type Fault, type Faults } from './fault.ts';

const STORES = { postgres: ['postgres'], redis: ['redis'] };
const DAEMONS = { ...COPIES, ...STORES, nginx: ['nginx'] };

/** Those whose leases lapse if they are frozen for long, and what renews them. */
const LEASED = ['chat', 'connectors', 'missions', 'postgres'];

/**
 * PostgreSQL's and nginx's own children go with them. So PostgreSQL loses what it has not yet
 * written, as in a power cut: each commit that did not wait for the disk.
 */
function signalAll({ stack }: World, daemon: string, name: NodeJS.Signals) {
  const pid = stack.launcher.pidOf(daemon);
  const children = daemon === 'postgres' || daemon === 'nginx' ? descendants(pid) : [];
  const pids = [pid, ...children.map((child) => child.pid)];
  for (const each of pids) signal(each, name);
  return pids;
}

const kill =
  (copies: string[]): Fault =>
  async (world, dice) => {
    const victims = dice.oneIn(3) ? copies : [dice.pick(copies)];
    for (const daemon of victims) signalAll(world, daemon, 'SIGKILL');
    return victims.join(' and ');
  };

const freeze =
  (copies: string[], hasLeases: boolean): Fault =>
  async (world, dice) => {
    const daemon = dice.pick(copies);
    const ms = dice.between(500, 2500) + (hasLeases && !dice.oneIn(3) ? world.leaseMs : 0);
    const pids = signalAll(world, daemon, 'SIGSTOP');
    await sleep(ms);
    for (const pid of pids) signal(pid, 'SIGCONT');
    return `${daemon} for ${ms} ms`;
  };

const each = (verb: string, daemons: Record<string, string[]>, make) =>
  Object.fromEntries(
    Object.entries(daemons).map(([name, copies]) => [
      `${verb}-${name}`,
      make(copies, LEASED.includes(name)),
    ]),
  );

export const processFaults: Faults = {
  ...each('kill', DAEMONS, kill),
  ...each('freeze', { ...COPIES, ...STORES }, freeze),

  /** The second comes while Covey is recovering from the first. */
  async 'kill-two'(world, dice) {
    const [first, second] = dice.shuffled(Object.values(DAEMONS).flat());
    signalAll(world, first, 'SIGKILL');
    await spell(dice);
    signalAll(world, second, 'SIGKILL');
    return `${first} and then ${second}`;
  },

  /** The other goes on answering, so whatever repeats a broken request gets through at once. */
  async 'kill-nginx-worker'({ stack }, dice) {
    signal(dice.pick(descendants(stack.launcher.pidOf('nginx'))).pid, 'SIGKILL');
    return 'one of two';
  },

  async 'stop-service'(world, dice) {
    const daemon = dice.pick(Object.values(COPIES).flat());
    signalAll(world, daemon, 'SIGTERM');
    return daemon;
  },

  async 'empty-redis'({ stack }) {
    await stack.redis('FLUSHALL');
    return 'FLUSHALL';
  },
};
