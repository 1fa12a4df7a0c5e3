// What a turn costs each part of Covey, from which docs/scaling.md works out where they run out.

import { setTimeout as sleep } from 'node:timers/promises';
import { cpuMs, sum } from './meters.ts';
import type { Rig } from './rig.ts';
import { runCopies } from './scaling.ts';
import { SETTLE_MS } from './turn-cost.ts';
import type { Workload } from './workload.ts';

/** How much each counter grows for a turn. */
async function perTurn(rig: Rig, read: () => Promise<number[]>, [chats, turns]: number[]) {
  const before = await read();
  await rig.covey.crowd(chats, turns);
  await sleep(SETTLE_MS);
  return (await read()).map((after, i) => (after - before[i]) / (chats * turns));
}

/** CPU in milliseconds, finer than /proc gives it, then commands, then kilobytes in and out. */
async function redisCounters({ stack }: Rig) {
  const info = await stack.redis('INFO');
  const field = (name: string) => Number(new RegExp(`^${name}:(.*)`, 'm').exec(info)![1]);
  return {
    cpu: (field('used_cpu_sys') + field('used_cpu_user')) * 1000,
    commands: field('total_commands_processed'),
    kB: (field('total_net_input_bytes') + field('total_net_output_bytes')) / 1000,
  };
}

async function cpuByPart(rig: Rig) {
  const parts = ['chat-1', 'postgres', 'nginx'].map((name) => rig.stack.launcher.pidOf(name));
  return [...parts.map(cpuMs), (await redisCounters(rig)).cpu];
}

const DATABASE_COUNTERS = `SELECT
  (SELECT sum(calls) FROM counted.pg_stat_statements),
  pg_snapshot_xmax(pg_current_snapshot())::text,
  (SELECT wal_sync FROM pg_stat_wal),
  (pg_current_wal_lsn() - '0/0') / 1000 AS wal,
  pg_database_size(current_database()) / 1000.0 AS size`;

/** A connection reports its WAL flushes late while it is idle, and at once when it closes. */
async function traffic(rig: Rig) {
  await rig.stack.launcher.restart('chat-1');
  await rig.stack.ready();
  const [database] = await rig.stack.sql(DATABASE_COUNTERS);
  const { commands, kB } = await redisCounters(rig);
  return [...Object.values(database).map(Number), commands, kB];
}

async function countStatements(rig: Rig) {
  await rig.stack.sql(`ALTER SYSTEM SET shared_preload_libraries = 'pg_stat_statements'`);
  await rig.restart();
  await rig.stack.sql('CREATE SCHEMA counted; CREATE EXTENSION pg_stat_statements SCHEMA counted');
}

const FEW_AND_MANY = [1, 8];

/** Every copy hears what any publishes, so these costs grow with the copies. */
function fanOut(name: string, kind: string, load: number[]): Workload {
  return {
    name,
    rows: FEW_AND_MANY.flatMap((copies) => {
      const turn = `${kind}, ${copies === 1 ? '1 copy' : `${copies} copies`}`;
      return [
        { label: `${turn}: covey-chat's CPU`, unit: ' ms' },
        { label: `${turn}: Redis's CPU`, unit: ' ms' },
        { label: `${turn}: Redis's traffic`, unit: ' kB' },
      ];
    }),
    async measure(rig) {
      const figures: number[] = [];
      for (const copies of FEW_AND_MANY) {
        const pids = await runCopies(rig, copies);
        const read = async () => {
          const { cpu, kB } = await redisCounters(rig);
          return [sum(pids.map(cpuMs)), cpu, kB];
        };
        figures.push(...(await perTurn(rig, read, load)));
      }
      return figures;
    },
  };
}

export const costWorkloads: Workload[] = [
  {
    name: 'parts',
    rows: ['covey-chat', 'PostgreSQL', 'nginx', 'Redis'].map((part) => ({
      label: `CPU a turn: ${part}`,
      unit: ' ms',
    })),
    prepare: ({ covey }) => covey.crowd(32, 3),
    measure: (rig) => perTurn(rig, () => cpuByPart(rig), [32, 20]),
  },
  {
    name: 'traffic',
    rows: [
      { label: 'A turn: SQL statements', unit: '' },
      { label: 'A turn: commits that write', unit: '' },
      { label: 'A turn: WAL flushes', unit: '' },
      { label: 'A turn: WAL', unit: ' kB' },
      { label: 'A turn: growth of the database', unit: ' kB' },
      { label: 'A turn: Redis commands', unit: '' },
      { label: 'A turn: Redis traffic', unit: ' kB' },
    ],
    prepare: countStatements,
    measure: (rig) => perTurn(rig, () => traffic(rig), [32, 20]),
  },
  { ...fanOut('fanout', 'An instant turn', [32, 20]), rounds: 1 },
  { ...fanOut('slowfanout', 'A reply of 4 s', [200, 1]), rounds: 1, pace: { words: 200, pauseMs: 20 } },
];
