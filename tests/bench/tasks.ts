// Workloads of the task board: how soon a task follows its blocker, and a full board.

import assert from 'node:assert/strict';
import { eventually } from '../support/eventually.ts';
import { range } from '../support/fixtures.ts';
import { median } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const CHAIN = 20;
const CROWD = 200;
const WIDTH = 16;

/** Fills a paused board and lets it go. Gives each task's turn, with its times in milliseconds. */
async function turnsOf({ api, agentId, stack }: Rig, count: number, isChain: boolean) {
  const { id: board_id } = await api.json('/api/projects', { name: 'Bench' });
  await stack.admin.patch(`/api/boards/${board_id}`, { paused: true, width: WIDTH });
  for (const i of range(count)) {
    const blocked_by = isChain && i > 0 ? [`BEN-${i}`] : [];
    const task = { title: 'Step', agent_id: agentId, status: 'queued', board_id, blocked_by };
    await api.json('/api/tasks', task);
  }
  await stack.admin.patch(`/api/boards/${board_id}`, { paused: false });
  const open = 'SELECT FROM nodes WHERE graph_id = $1 AND finished_at IS NULL LIMIT 1';
  await eventually(async () => (await stack.sql(open, board_id)).length === 0);

  const turns = await stack.sql(
    `SELECT 1000 * date_part('epoch', r.created_at) AS queued,
       1000 * date_part('epoch', r.finished_at) AS ended
     FROM nodes n JOIN runs r ON r.id = n.run_id
     WHERE n.graph_id = $1 AND n.status = 'completed' ORDER BY n.number`,
    board_id,
  );
  assert.equal(turns.length, count);
  return turns;
}

export const taskWorkloads: Workload[] = [
  {
    name: 'tasks',
    rows: [
      { label: "A task: from its blocker's last word to its own turn", unit: ' ms' },
      { label: `${CROWD} tasks on a board ${WIDTH} wide`, unit: '/s' },
    ],
    async measure(rig) {
      const chain = await turnsOf(rig, CHAIN, true);
      const crowd = await turnsOf(rig, CROWD, false);
      const spanMs = Math.max(...crowd.map(({ ended }) => ended)) - crowd[0].queued;
      return [
        median(chain.slice(1).map(({ queued }, i) => queued - chain[i].ended)),
        (CROWD / spanMs) * 1000,
      ];
    },
  },
];
