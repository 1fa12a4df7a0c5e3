// What memory adds to a turn. The search itself, on a large shelf, is measured in search.ts.

import assert from 'node:assert/strict';
import { range, unique } from '../support/fixtures.ts';
import { median, medianOf, millisecondsOf } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const TURNS = 30;

const save = ({ api }: Rig, topic: number) =>
  api.json('/api/memories', { text: `On topic ${topic}, they once chose ${unique('option')}.` });

export const memoryWorkloads: Workload[] = [
  {
    name: 'memory',
    rows: [
      { label: '1 × 30 turns, 1,000 memories: first token', unit: ' ms' },
      { label: 'Save a memory', unit: ' ms' },
    ],
    async prepare(rig) {
      for (const topic of range(1000)) await save(rig, topic);
    },
    async measure(rig) {
      const recalling = async () =>
        (await rig.stack.sql('SELECT DISTINCT run_id FROM recalls')).length;
      const before = await recalling();
      const firstToken = median(await rig.covey.converse(TURNS));
      assert.ok((await recalling()) - before > TURNS / 2, 'Most turns should recall something');
      return [firstToken, await medianOf(30, () => millisecondsOf(() => save(rig, 1000)))];
    },
  },
];
