// Workloads over a year of records: usage, the audit log, and a person's export.

import assert from 'node:assert/strict';
import { millisecondsOf, medianMs } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

/**
 * Row n of $1, evenly over the last year, by one of 50 people. Its id sorts by time. Hardly any two
 * in a quarter of an hour have the same person, so the sums of usage save nothing: their worst case.
 */
const SERIES = `FROM generate_series(1, $1::integer) n,
  LATERAL (SELECT now() - interval '365 days' * (1 - n::float8 / $1) AS time,
    lpad(to_hex(n), 32, '0')::uuid AS id, md5((n % 50)::text)::uuid AS person) r`;

async function fill({ stack, agentId }: Rig, rows: number) {
  await stack.sql(
    `INSERT INTO ledger (id, created_at, user_id, agent_id, run_id, model, purpose, input_tokens,
       cached_tokens, cache_write_tokens, output_tokens, reasoning_tokens, nano_usd, unpriced,
       estimated, milliseconds)
     SELECT id, time, person, $2, id, 'model-' || n % 7, 'reply', n % 9000, 0, 0, n % 700, 0,
       n % 5000000, false, false, 900 ${SERIES}`,
    rows,
    agentId,
  );
  await stack.sql(
    `INSERT INTO audit_log (id, created_at, user_id, action, subject_id, outcome, details, address)
     SELECT id, time, person, 'agents update', $2, 'done', '{"instructions":"…"}', '192.0.2.1'
     ${SERIES}`,
    rows,
    agentId,
  );
  while ((await stack.sql('SELECT sum_up_usage() AS more'))[0].more); // as the hourly sweep has
  await stack.sql('VACUUM ANALYZE ledger, usage_quarters, audit_log');
}

function recordsOf(name: string, rows: number): Workload {
  const labels = [
    'usage by day, 30 days',
    'usage by day, all',
    'usage by person, all',
    'a page of the audit log',
    'the ledger as CSV',
    'the audit log as CSV',
  ];
  return {
    name,
    rows: labels.map((what) => ({
      label: `${rows.toLocaleString('en')} rows: ${what}`,
      unit: ' ms',
    })),
    prepare: (rig) => fill(rig, rows),
    async measure({ api }) {
      const addUp = (by: string) => async () => {
        const path = `/api/usage?from=2000-01-01&time_zone=Europe/Paris&by=${by}`;
        assert.equal((await api.json(path)).total.calls, rows);
      };
      return [
        await medianMs(3, () => api.json('/api/usage?time_zone=Europe/Paris')),
        await millisecondsOf(addUp('day')),
        await millisecondsOf(addUp('user')),
        await medianMs(11, () => api.json('/api/audit')),
        await millisecondsOf(() => api.drain('/api/ledger/export')),
        await millisecondsOf(() => api.drain('/api/audit/export')),
      ];
    },
  };
}

export const recordWorkloads: Workload[] = [
  recordsOf('records', 100_000),
  recordsOf('million', 1_000_000),
  {
    name: 'export',
    rows: [{ label: 'Export 100 chats of 50 turns', unit: ' ms' }],
    prepare: ({ covey }) => covey.crowd(100, 50),
    measure: async ({ api }) => [await millisecondsOf(() => api.drain('/api/me/export'))],
  },
];
