// Workloads of a team: a cap, a crowd and a shared chat.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/eventually.ts';
import { addPerson, range, type Person } from '../support/fixtures.ts';
import { share } from '../support/sharing.ts';
import { Driver } from './driver.ts';
import { median, millisecondsOf, sum } from './meters.ts';
import { readPages } from './requests.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const W2_TURNS = 32 * 10;
const CROWD = 1000;
const CROWD_PACE = { words: 200, pauseMs: 200 };

async function withDriver<T>({ stack }: Rig, person: Person, work: (api: Driver) => Promise<T>) {
  const api = new Driver(stack.url, person.token);
  return work(api).finally(() => api.close());
}

const w2Rate = async ({ covey }: Rig) =>
  (W2_TURNS / (await millisecondsOf(() => covey.crowd(32, 10)))) * 1000;

async function cappedW2Rate(rig: Rig) {
  const { admin } = rig.stack;
  const budget = await admin.create('/api/budgets', { scope: 'team', period: 'month', usd: 1000 });
  const rate = await w2Rate(rig);
  const path = `/api/budgets/${budget.id}`;
  assert.ok((await admin.get(path)).spent_usd > budget.spent_usd, 'The cap should count the calls');
  await admin.delete(path);
  return rate;
}

/** The median time to a first token, while someone else's replies are all streaming. */
async function firstTokenInCrowd(rig: Rig, api: Driver) {
  const { id: agent_id } = (await api.json('/api/agents')).items.find((a) => a.name === 'slow');
  const callsBefore = (await rig.mock.stats()).calls;
  const start = async () => {
    const chat = await api.json('/api/chats', { agent_id });
    return (await api.json(`/api/chats/${chat.id}/messages`, { text: 'Take your time.' })).run_id;
  };
  const runs: string[] = await Promise.all(range(CROWD).map(start));
  await eventually(async () => (await rig.mock.stats()).calls === callsBefore + CROWD);

  const times = await rig.covey.converse(30);
  const ended = await Promise.all(runs.map((id) => api.json(`/api/runs/${id}/cancel`, {})));
  assert.ok(
    ended.every(({ status }) => status === 'cancelled'),
    'The crowd should outlast the measurement',
  );
  await sleep(1000); // for the cancelled calls to settle
  return median(times);
}

export const teamWorkloads: Workload[] = [
  {
    name: 'cap',
    rows: [
      { label: 'W2 under a team cap: turns', unit: '/s' },
      { label: 'W2 under a team cap: against W2 without', unit: '×', atLeast: 0.8 },
    ],
    prepare: w2Rate,
    // In this order, so that a machine that drifts favours neither.
    async measure(rig) {
      const free = [await w2Rate(rig)];
      const capped = [await cappedW2Rate(rig), await cappedW2Rate(rig)];
      free.push(await w2Rate(rig));
      return [sum(capped) / capped.length, sum(capped) / sum(free)];
    },
  },
  {
    name: 'fair',
    rows: [{ label: "First token beside another's 1,000 runs", unit: ' ms' }],
    prepare: (rig) => rig.addTeamAgent('slow', CROWD_PACE),
    measure: async (rig) => [
      await withDriver(rig, await addPerson(rig.stack), (api) => firstTokenInCrowd(rig, api)),
    ],
  },
  {
    name: 'shared',
    rows: [
      { label: "Read 50 messages of another's chat, 16 clients", unit: '/s' },
      { label: "Read 50 messages of another's chat: CPU a page", unit: ' ms' },
    ],
    prepare: ({ covey }) => covey.converse(25),
    async measure(rig) {
      const [{ id }] = (await rig.api.json('/api/chats')).items;
      const reader = await addPerson(rig.stack, 'viewer');
      await share(rig.stack.admin, { chat_id: id }, reader, 'view');
      const path = `/api/chats/${id}/messages`;
      return withDriver(rig, reader, (api) => readPages({ api, pid: rig.pid }, path));
    },
  },
];
