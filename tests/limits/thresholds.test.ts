// How late work must be, and how wrong a clock, for the health report to name it.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, renameSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { callTools } from '../fakes/scripts.ts';
import { useBots } from '../support/bots.ts';
import { eventually } from '../support/eventually.ts';
import { newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { viaUseTool } from '../support/tools.ts';
import { ageingOn, DAY, HOUR, MINUTE } from './ageing.ts';

const THEN = 'now() - $1::interval';

/** For each kind, what makes one piece of work that late. */
const STUCK: [kind: string, seconds: number, statement: string][] = [
  [
    'untaken runs',
    MINUTE,
    `WITH said AS (UPDATE messages SET created_at = ${THEN})
     UPDATE runs SET status = 'queued', finished_at = NULL, started_at = NULL, deadline = now(),
     created_at = ${THEN} WHERE origin = 'person' AND conversation_id IS NULL`,
  ],
  ['abandoned runs', MINUTE, `UPDATE runs SET deadline = ${THEN} WHERE status = 'waiting'`],
  ['unread events', 5 * MINUTE, `UPDATE inbox SET event = '{}', created_at = ${THEN}`],
  [
    'late deliveries',
    10 * MINUTE,
    `UPDATE deliveries SET status = 'pending', text = 'a', finished_at = NULL, created_at = ${THEN}`,
  ],
  ['late schedules', 5 * MINUTE, `UPDATE schedules SET next_at = ${THEN}`],
  [
    'stalled missions',
    5 * MINUTE,
    `UPDATE missions SET run_id = NULL, next_at = ${THEN}, changed_at = ${THEN}`,
  ],
  ['stalled graphs', 5 * MINUTE, `UPDATE graphs SET due_at = ${THEN}`],
  ['undeleted folders', HOUR, `INSERT INTO discarded_folders VALUES (gen_random_uuid(), ${THEN})`],
];

describe('a threshold of the health report', () => {
  const stack = useStack();
  const newBot = useBots(stack);
  const { lasts } = ageingOn(stack);
  const report = () => stack.admin.get('/api/health/report');
  const found = async (name: string) =>
    (await report()).findings.find(({ check }) => check === name);

  lasts('a backup that is late', HOUR, async (age) => {
    const late = `last_at = ${THEN}, retry_at = now() + interval '1 h'`;
    await stack.sql(`UPDATE backup_schedule SET ${late}`, `${DAY + age} s`);
    return async () => !/an hour late/.test((await found('backups')).summary);
  });

  describe('with no schedule', () => {
    before(async () => {
      await stack.admin.patch('/api/backup-schedule', { every_hours: 0 });
      await stack.admin.request('POST', '/api/backups');
      await eventually(async () => (await stack.admin.list('/api/backups'))[0]);
    });

    lasts('the newest backup', 7 * DAY, async (age) => {
      const folder = join(stack.home, 'backups');
      const then = new Date(Date.now() - age * 1000).toISOString().replace(/[-:]/g, '');
      const name = readdirSync(folder).find((name) => name.endsWith('.backup'))!;
      renameSync(join(folder, name), join(folder, `covey-${then}-manual.backup`));
      return async () => !/none here from the last week/.test((await found('backups')).summary);
    });
  });

  it("holds for another copy's clock", async (t) => {
    const prefix = `covey:${(await stack.sql('SELECT id FROM installation'))[0].id.slice(0, 8)}`;
    const bus = connect(join(stack.home, 'run/sockets/redis.sock')).setEncoding('utf8');
    t.after(() => bus.destroy());
    bus.write(`SUBSCRIBE ${prefix}:news:roll-call\r\n`);
    await once(bus, 'data');
    let ahead = 0;
    bus.on('data', (news: string) => {
      const call = /\n (\S+) \r/.exec(news)?.[1];
      const copy = {
        id: 'chat-far',
        service: 'chat',
        host: 'far',
        version: '1',
        time_ms: Date.now() + ahead * 1000,
      };
      if (call) void stack.redis('PUBLISH', `${prefix}:roll:${call}`, JSON.stringify(copy));
    });
    for (const [seconds, state] of [
      [1.9, 'ok'],
      [4, 'warning'],
      [58, 'warning'],
      [63, 'failure'],
      [600, 'failure'],
    ] as const)
      for (ahead of [seconds, -seconds]) {
        const { findings } = await eventually(async () =>
          [await report()].find(({ copies }) => copies.some(({ id }) => id === 'chat-far')),
        );
        assert.equal(findings.find(({ check }) => check === 'clocks').state, state, `${ahead} s`);
      }
  });

  describe('with nothing at work', () => {
    before(async () => {
      const { chat, agent } = await newScene(stack);
      await chat.ask('Hello');
      await stack.admin.create('/api/schedules', {
        agent_id: agent.id,
        prompt: 'a',
        every_seconds: DAY,
      });
      await stack.admin.create('/api/tasks', { title: 'a' });
      const waiter = await newScene(stack, {
        script: callTools(viaUseTool('wait', { seconds: DAY })),
      });
      await stack.admin.create('/api/missions', { agent_id: waiter.agent.id, goal: 'a' });
      await eventually(
        async () => (await stack.sql(`SELECT FROM runs WHERE status = 'waiting'`)).length,
      );
      const bot = await newBot('slack');
      const sender = bot.fake.person();
      await bot.ask(bot.fake.dm(sender), sender, 'Hello');
      await bot.settled();
      for (const name of ['scheduler', 'chat-1', 'missions', 'connectors-1'])
        await stack.launcher.down(name, 'SIGTERM');
    });

    for (const [kind, seconds, statement] of STUCK)
      it(`holds for ${kind}`, async () => {
        for (const age of [0.8 * seconds, 1.05 * seconds, 10 * seconds]) {
          await stack.sql(statement, `${age} s`);
          const isNamed = (await report()).stuck.some((work) => work.kind === kind);
          assert.equal(isNamed, age > seconds, `After ${age} s`);
        }
      });
  });
});
