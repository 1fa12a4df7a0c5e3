// What it costs to watch an installation, and to clear out its old records.

import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { millisecondsOf, medianMs } from './meters.ts';
import type { Workload } from './workload.ts';

const CHATS = 1000;
const ENTRIES = 100_000;

export const operatingWorkloads: Workload[] = [
  {
    name: 'watching',
    rows: ['a scrape of the metrics', 'the health report'].map((label) => ({ label, unit: ' ms' })),
    measure: async ({ api }) => [
      await medianMs(21, () => api.drain('/api/metrics')),
      await medianMs(21, () => api.json('/api/health/report')),
    ],
  },
  {
    name: 'retain',
    rows: [
      { label: '1,000 old chats, 100,000 entries: preview', unit: ' ms' },
      { label: '1,000 old chats, 100,000 entries: removal', unit: ' ms' },
    ],
    async measure({ api, stack }) {
      await stack.sql(
        `INSERT INTO chats (id, owner_id, updated_at) SELECT gen_random_uuid(), $1, '2001-01-01'
         FROM generate_series(1, ${CHATS})`,
        stack.admin.id,
      );
      await stack.sql(
        `INSERT INTO audit_log (id, created_at, action, outcome, details)
         SELECT gen_random_uuid(), timestamptz '2001-01-01' + n * interval '1 s', 'agents update',
           'done', '{}' FROM generate_series(1, ${ENTRIES}) n`,
      );
      await stack.sql('ANALYZE chats, audit_log');
      const preview = () => api.json('/api/retention/preview?chats_days=3650&audit_days=3650');
      assert.equal((await preview()).chats, CHATS);
      const left = "SELECT FROM audit_log WHERE created_at < '2002-01-01' LIMIT 1";
      const figures = [
        await medianMs(3, preview),
        await millisecondsOf(async () => {
          await stack.admin.patch('/api/retention', { chats_days: 3650, audit_days: 3650 });
          while ((await stack.sql(left)).length > 0) await setTimeout(250);
        }),
      ];
      await stack.admin.patch('/api/retention', { chats_days: null, audit_days: null });
      return figures;
    },
  },
];
