// The workload of waves: what Covey adds between a wave's last worker and its audit, and in all.

import { eventually } from '../support/eventually.ts';
import { newScene, range } from '../support/fixtures.ts';
import { crew, task } from '../support/waves.ts';
import type { Workload } from './workload.ts';

export const waveWorkloads: Workload[] = [
  {
    name: 'waves',
    rows: [
      { label: 'From the last worker of a wave to its audit', unit: ' ms' },
      { label: 'Seven tasks in two waves, from start to DONE', unit: ' ms' },
    ],
    async measure({ api, stack }) {
      const { agent } = await newScene(stack, { script: crew(range(7).map((i) => task(`T${i}`))) });
      const { id } = await api.json('/api/missions', {
        agent_id: agent.id,
        goal: 'Go.',
        waves: {},
      });
      const times = `SELECT 1000 * date_part('epoch', changed_at - created_at) AS whole,
          (SELECT 1000 * date_part('epoch', max(created_at) FILTER (WHERE origin = 'mission')
            - max(finished_at) FILTER (WHERE origin = 'task')) FROM runs WHERE mission_id = $1) AS gap
        FROM missions WHERE id = $1 AND status = 'completed'`;
      const { gap, whole } = await eventually(async () => (await stack.sql(times, id))[0]);
      return [gap, whole];
    },
  },
];
