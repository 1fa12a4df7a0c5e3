// What the soak watches, and the rule by which each is level.

import { readdirSync, readFileSync } from 'node:fs';
import { median, sum, threadsOf } from '../bench/meters.ts';
import { descendants, offspring } from '../support/processes.ts';
import type { Stack } from '../support/stack.ts';

export const SERVICES = ['chat-1', 'storage', 'sandbox', 'scheduler', 'missions', 'connectors-1'];

/** Samples are in four equal parts. The first is warm-up; the second and fourth are compared. */
export const SAMPLES = 20;
const PART = SAMPLES / 4;

export interface Gauge {
  name: string;
  read(stack: Stack): number | Promise<number>;
  /** Pools fill to their busiest moment so far, so a little rise is no leak. */
  mayRise: number;
  /** For any sample. */
  ceiling?: number;
}

/** Without files and shared memory, which fill as the database does, up to a set size. */
export function ownKiB(pid: number) {
  const rollup = readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8');
  return sum([...rollup.matchAll(/^(?:Pss_Anon|SwapPss): +(\d+)/gm)].map(([, kib]) => Number(kib)));
}

const descriptorsOf = (pid: number) => readdirSync(`/proc/${pid}/fd`).length;

const ofService = (service: string, meter: (pid: number) => number) => (stack: Stack) =>
  meter(stack.launcher.pidOf(service));

const ofFamily = (daemon: string, meter: (pid: number) => number) => (stack: Stack) => {
  const root = stack.launcher.pidOf(daemon);
  const unlessGone = (pid: number) => {
    try {
      return meter(pid);
    } catch (error) {
      if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code!)) return 0;
      throw error;
    }
  };
  return meter(root) + sum(descendants(root).map(({ pid }) => unlessGone(pid)));
};

const serviceGauges = (service: string): Gauge[] => [
  { name: `${service}: KiB`, read: ofService(service, ownKiB), mayRise: 2048, ceiling: 128 * 1024 },
  { name: `${service}: descriptors`, read: ofService(service, descriptorsOf), mayRise: 8 },
  { name: `${service}: threads`, read: ofService(service, threadsOf), mayRise: 4 },
];

async function connections(stack: Stack) {
  const sql = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'";
  return Number((await stack.sql(sql))[0].count);
}

const redisKiB = async (stack: Stack) =>
  Number(/^used_memory:(\d+)/m.exec(await stack.redis('INFO', 'memory'))![1]) >> 10;

const zombies = ({ launcher }: Stack) =>
  offspring(launcher.pid).filter(({ isZombie }) => isZombie).length;

export const GAUGES: Gauge[] = [
  ...SERVICES.flatMap(serviceGauges),
  { name: 'nginx: KiB', read: ofFamily('nginx', ownKiB), mayRise: 2048 },
  { name: 'nginx: descriptors', read: ofFamily('nginx', descriptorsOf), mayRise: 8 },
  { name: 'processes', read: ({ launcher }) => descendants(launcher.pid).length, mayRise: 4 },
  { name: 'zombies', read: zombies, mayRise: 0 },
  { name: 'PostgreSQL: KiB', read: ofFamily('postgres', ownKiB), mayRise: 16 * 1024 },
  { name: 'PostgreSQL: connections', read: connections, mayRise: 4 },
  { name: 'Redis: keys', read: async (stack) => Number(await stack.redis('DBSIZE')), mayRise: 0 },
  { name: 'Redis: KiB', read: redisKiB, mayRise: 512 },
];

/** Medians, since a sample may catch a sweep or a vacuum at work. */
export function judge({ mayRise, ceiling = Infinity }: Gauge, samples: number[]) {
  const early = median(samples.slice(PART, 2 * PART));
  const late = median(samples.slice(3 * PART));
  const most = Math.max(...samples);
  return { early, late, mayRise, most, level: late - early <= mayRise && most <= ceiling };
}
