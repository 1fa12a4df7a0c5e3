// Workloads of a room with a long history: how soon one answer follows another, and reading it.

import assert from 'node:assert/strict';
import { eventually } from '../support/eventually.ts';
import { newAgent, range } from '../support/fixtures.ts';
import { median, medianMs } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const AGENTS = 10;
const QUESTIONS = 5;
const HISTORY = 100_000;

async function newRoom({ stack }: Rig) {
  const [provider] = await stack.admin.list('/api/providers');
  const agents = await Promise.all(range(AGENTS).map(() => newAgent(stack.admin, provider)));
  const input = { name: 'bench', agent_ids: agents.map(({ id }) => id) };
  const { id } = await stack.admin.create('/api/rooms', input);
  await stack.sql(
    `WITH r AS (UPDATE rooms SET last_number = $2 WHERE id = $1 RETURNING owner_id)
     INSERT INTO room_messages (id, room_id, number, kind, owner_id, name, text)
     SELECT gen_random_uuid(), $1, n, 'person', owner_id, 'Ann', 'Message ' || n
     FROM r, generate_series(1, $2) n`,
    ...[id, HISTORY],
  );
  return id;
}

export const roomWorkloads: Workload[] = [
  {
    name: 'rooms',
    rows: [
      { label: 'A room of 100,000 messages: from one answer to the next', unit: ' ms', atMost: 15 },
      { label: 'The same room: its latest page', unit: ' ms' },
    ],
    async measure(rig) {
      const { admin } = rig.stack;
      const id = await newRoom(rig);
      const path = `/api/rooms/${id}`;
      for (const n of range(QUESTIONS)) {
        await rig.api.json(`${path}/messages`, { text: `Question ${n}` });
        await eventually(async () => (await admin.get(path)).answers.length === 0);
      }
      const gaps = await rig.stack.sql(
        `SELECT 1000 * date_part('epoch', started_at - lag(finished_at) OVER (ORDER BY id)) AS ms
         FROM runs WHERE origin_id = $1 AND status = 'completed' ORDER BY id`,
        id,
      );
      assert.equal(gaps.length, AGENTS * QUESTIONS);
      rig.checkReply((await admin.get(`${path}/messages`)).items.at(-1).text);
      return [
        median(gaps.filter((_, index) => index % AGENTS > 0).map(({ ms }) => ms)),
        await medianMs(21, () => rig.api.json(`${path}/messages`)),
      ];
    },
  },
];
