// Faults of processes: kills, freezes and graceful stops, and an emptied Redis.

import { setTimeout as sleep } from 'node:timers/promises';
import { signal } from '../../support/processes.ts';
import { RECOVERY_MS } from '../checker/recovery.ts';
import { DAEMONS, SERVICES, STORES, type Daemons } from '../daemons.ts';
import { spell, type Fault, type Faults } from './fault.ts';

/** Leases lapse if one of these is frozen for long. */
const LEASED = ['chat', 'connectors', 'missions', 'postgres'];

const kill =
  (copies: string[]): Fault =>
  async (_, dice, daemons) => {
    const victims = dice.oneIn(3) ? copies : [dice.pick(copies)];
    for (const name of victims) daemons.signal(name, 'SIGKILL');
    return victims.join(' and ');
  };

async function freezeFor(daemons: Daemons, name: string, ms: number) {
  daemons.signal(name, 'SIGSTOP');
  await sleep(ms);
  daemons.signal(name, 'SIGCONT');
  return `${name} for ${ms} ms`;
}

const freeze =
  (copies: string[], kind: string): Fault =>
  ({ leaseMs }, dice, daemons) => {
    const isLong = LEASED.includes(kind) && !dice.oneIn(3);
    return freezeFor(daemons, dice.pick(copies), dice.between(500, 2500) + (isLong ? leaseMs : 0));
  };

const each = (verb: string, kinds: Record<string, string[]>, make: typeof freeze) =>
  Object.fromEntries(
    Object.entries(kinds).map(([kind, copies]) => [`${verb}-${kind}`, make(copies, kind)]),
  );

export const processFaults: Faults = {
  ...each('kill', { ...SERVICES, redis: DAEMONS.redis, nginx: DAEMONS.nginx }, kill),
  ...each('freeze', { ...SERVICES, ...STORES }, freeze),

  /** Its log's writer stops first, so that it loses the last commits that did not wait for the disk. */
  async 'kill-postgres'({ stack }, _, daemons) {
    const [writer] = await stack.sql(
      `SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'`,
    );
    signal(writer.pid, 'SIGSTOP');
    await sleep(500);
    daemons.signal('postgres', 'SIGKILL');
    return 'all of its processes';
  },

  /** For longer than recovery may take, so its runs must go on without it, whatever it has locked. */
  'hang-chat': (_, dice, daemons) =>
    freezeFor(daemons, dice.pick(SERVICES.chat), RECOVERY_MS + 1000),

  /** The second comes while Covey is recovering from the first. */
  async 'kill-two'(_, dice, daemons) {
    const [first, second] = dice.shuffled(Object.values(DAEMONS).flat());
    daemons.signal(first, 'SIGKILL');
    await spell(dice);
    daemons.signal(second, 'SIGKILL');
    return `${first} and then ${second}`;
  },

  /** The other goes on answering, so whatever repeats a broken request gets through at once. */
  async 'kill-nginx-worker'(_, dice, daemons) {
    signal(dice.pick(daemons.childrenOf('nginx')), 'SIGKILL');
    return 'one of two';
  },

  async 'stop-service'(_, dice, daemons) {
    const name = dice.pick(Object.values(SERVICES).flat());
    daemons.signal(name, 'SIGTERM');
    return name;
  },

  async 'empty-redis'({ stack }) {
    await stack.redis('FLUSHALL');
    return 'FLUSHALL';
  },
};
