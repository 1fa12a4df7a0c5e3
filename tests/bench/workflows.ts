// Workloads of workflows: how soon one step follows another, and how fast a list is gone through.

import assert from 'node:assert/strict';
import { eventually } from '../support/eventually.ts';
import { range, unique } from '../support/fixtures.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const ROUNDS = 50;
const ITEMS = 100;

/** From the start of a run of this one step to its end. */
async function millisecondsOf({ api, agentId, stack }: Rig, step: object) {
  const definition = JSON.stringify({ name: unique('flow-'), steps: [{ id: 'all', ...step }] });
  const workflow = await api.json('/api/workflows', { definition });
  const { id } = await api.json(`/api/workflows/${workflow.id}/run`, { agent_id: agentId });
  const ended = `SELECT status, 1000 * date_part('epoch', finished_at - created_at) AS ms
    FROM workflow_runs WHERE id = $1 AND finished_at IS NOT NULL`;
  const { status, ms } = await eventually(async () => (await stack.sql(ended, id))[0]);
  assert.equal(status, 'completed');
  return ms;
}

export const workflowWorkloads: Workload[] = [
  {
    name: 'workflows',
    rows: [
      { label: `A workflow of ${ROUNDS} turns in a row: each step`, unit: ' ms' },
      { label: `A workflow over ${ITEMS} items: steps`, unit: '/s' },
    ],
    async measure(rig) {
      const round = { id: 'one', prompt: 'Improve on this: {{one}}' };
      const item = { id: 'one', prompt: 'Look at {{item}}.' };
      const inRow = await millisecondsOf(rig, { repeat: [round], max: ROUNDS });
      const wide = await millisecondsOf(rig, { for_each: range(ITEMS), width: 8, do: [item] });
      return [inRow / ROUNDS, (ITEMS / wide) * 1000];
    },
  },
];
