// Workloads of delegation: from sending workers to their results being back in the chat.

import { eventually } from '../support/eventually.ts';
import { range } from '../support/fixtures.ts';
import { median } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const FLEET = 50;

async function roundTripMs({ api, agentId, stack }: Rig, size: number) {
  const { id } = await api.json('/api/chats', { agent_id: agentId });
  const workers = range(size).map(() => ({}));
  await api.json('/api/workers', { chat_id: id, task: 'Say hello.', workers });
  const sql = `SELECT 1000 * date_part('epoch', r.created_at - g.created_at) AS ms
    FROM runs r JOIN graphs g ON g.id = r.chat_id WHERE g.id = $1 AND r.status = 'completed'`;
  return (await eventually(async () => (await stack.sql(sql, id))[0])).ms;
}

export const workerWorkloads: Workload[] = [
  {
    name: 'workers',
    rows: [
      { label: 'One worker: sent, run and handed back', unit: ' ms' },
      { label: `A fleet of ${FLEET}, four at a time: the same`, unit: ' ms' },
    ],
    async measure(rig) {
      const singles: number[] = [];
      while (singles.length < 9) singles.push(await roundTripMs(rig, 1));
      return [median(singles), await roundTripMs(rig, FLEET)];
    },
  },
];
