// The limits on time that Covey looks at as it works, tried by moving stored times back.

import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FakeDiscord } from '../fakes/discord.ts';
import { GuardedServer } from '../fakes/mcp-oauth.ts';
import { FakeMcpHttp } from '../fakes/mcp.ts';
import { say } from '../fakes/scripts.ts';
import { serve, Site } from '../fakes/site.ts';
import { ringAlarm } from '../support/alarm.ts';
import { useBots } from '../support/bots.ts';
import { Chat } from '../support/chat.ts';
import { Crew, spawn, waitFor } from '../support/crew.ts';
import { eventually } from '../support/eventually.ts';
import { newBusyScene, newPerson, newScene, unique } from '../support/fixtures.ts';
import { addServer } from '../support/mcp.ts';
import { useStack } from '../support/stack.ts';
import {
  decide,
  parked,
  pendingApproval,
  runTools,
  startTools,
  viaUseTool,
} from '../support/tools.ts';
import { Visitor } from '../support/visitor.ts';
import { ageingOn, DAY, HOUR, MINUTE, type Maker } from './ageing.ts';

const always = (answer: boolean) => async () => answer;

describe('a window of time', () => {
  const [site, mcp, guarded] = [new Site(), new FakeMcpHttp('modern'), new GuardedServer()];
  const env = { COVEY_ALLOW_ADDRESSES: '', COVEY_DRAIN_MS: '100' };
  before(async () => {
    await Promise.all([site.start(), mcp.start()]);
    env.COVEY_ALLOW_ADDRESSES = site.address;
  });
  const stack = useStack({ env });
  before(() => guarded.start(`${stack.url}/mcp-login`));
  after(() => [site, mcp, guarded].forEach((fake) => fake.stop()));
  const newBot = useBots(stack);
  const { backdate, lasts } = ageingOn(stack);

  it('holds for messages that are collected', async () => {
    const { chat } = await newBusyScene(stack);
    const send = async () => (await chat.send('a', { queue: 'collect' })).run_id;
    const first = await send();
    await sleep(1000);
    assert.equal(await send(), first);
    await sleep(3000);
    assert.notEqual(await send(), first);
  });

  lasts('telling a stranger again', 5 * MINUTE, async (age) => {
    const { id, fake, settled } = await newBot('slack', { allow_senders: [] });
    const sender = fake.person();
    async function greet() {
      await fake.say(fake.dm(sender), sender, 'Hello');
      const unread = 'SELECT FROM inbox WHERE connector_id = $1 AND event IS NOT NULL';
      await eventually(async () => (await stack.sql(unread, id)).length === 0);
      await settled();
    }
    await greet();
    await backdate('identities.told_at', age, 'connector_id', id);
    await greet();
    return always(fake.shown(fake.dm(sender)).length === 1);
  });

  async function refusedDelivery(headers = {}) {
    const url = site.put(`/${unique('a')}`, serve('text/plain', '', 503, headers));
    const { id } = await stack.admin.create('/api/subscriptions', {
      name: 'a',
      url,
      events: ['task.failed'],
    });
    const { delivery_id } = await stack.admin.expect(202, 'POST', `/api/subscriptions/${id}/ping`);
    const read = () => stack.admin.get(`/api/deliveries/${delivery_id}`);
    await eventually(async () => (await read()).tries);
    return read;
  }

  lasts('trying a delivery', DAY, async (age) => {
    const read = await refusedDelivery();
    const { id, tries } = await read();
    await backdate('deliveries.give_up_at', age, 'id', id);
    await eventually(async () => (await read()).tries > tries);
    return async () => (await read()).status !== 'failed';
  });

  it("holds for a subscriber's Retry-After", async () => {
    for (const [asked, minutes] of [
      [59 * MINUTE, 59],
      [10 * HOUR, 60],
    ]) {
      const { due_at } = await (await refusedDelivery({ 'retry-after': asked }))();
      assert.equal(Math.round((Date.parse(due_at) - Date.now()) / 60_000), minutes);
    }
  });

  lasts("a post's nonce on Discord", 2 * MINUTE, async (age) => {
    const { id, fake, settled } = await newBot('discord');
    const sender = fake.person();
    const swallowed = fake.swallowNextPost();
    await fake.say(fake.dm(sender), sender, 'Hello');
    await swallowed;
    await backdate('deliveries.doubt_since', age, 'connector_id', id);
    (fake as FakeDiscord).routes.nonces.clear(); // so that the repeat shows
    for (const isDown of [true, false]) await fake.setDown(isDown);
    await settled();
    return always(!fake.shown(fake.dm(sender))[1].text.includes('Sent again'));
  });

  it("holds for Discord's history", async () => {
    const bot = await newBot('discord');
    const fake = bot.fake as FakeDiscord;
    const sender = fake.person();
    const dm = fake.dm(sender);
    await bot.ask(dm, sender, 'Hello');
    await stack.launcher.down('connectors-1', 'SIGTERM');
    fake.gateway.forgetSessions();
    const { messages } = fake.world.channels.get(dm.channel);
    for (const [content, age] of [
      ['ancient', 10 * DAY],
      ['older', DAY + 300],
      ['younger', DAY - 300],
    ] as const) {
      const id = String(BigInt(Date.now() - age * 1000 - Date.UTC(2015, 0)) << 22n);
      fake.write(dm.channel, sender, { content, id });
    }
    messages.sort((a, b) => Number(BigInt(a.id) - BigInt(b.id)));
    await stack.sql(
      `UPDATE connectors SET cursor = cursor::jsonb || '{"seen": "1"}' WHERE id = $1`,
      bot.id,
    );
    await stack.launcher.up('connectors-1');
    await bot.hears(dm, /younger/);
    assert.doesNotMatch(bot.model.calls.at(-1)!.rawBody, /ancient|: ?older|"older/);
  });

  lasts("an MCP server's login link", 30 * MINUTE, async (age) => {
    const { id } = await addServer(stack.admin, { url: guarded.url });
    let { url } = await stack.admin.expect(200, 'POST', `/api/mcp-servers/${id}/connect`);
    for (const visitor = new Visitor(stack); !url.startsWith(stack.url);)
      url = await visitor.step(url, url.includes('/interaction/') ? 'account=a' : undefined);
    await backdate('mcp_grants.begun_at', age, 'server_id', id);
    const brought = Object.fromEntries(new URL(url).searchParams);
    const { status, text } = await stack.admin.request(
      'POST',
      '/api/mcp-servers/finish-login',
      brought,
    );
    if (status !== 200) assert.match(text, /half an hour/);
    return always(status === 200);
  });

  lasts("an MCP server's list of tools", HOUR, async (age) => {
    const { id, name } = await addServer(stack.admin, { url: mcp.url, scope: 'team' });
    await stack.admin.expect(200, 'POST', `/api/mcp-servers/${id}/test`);
    await backdate('mcp_servers.listed_at', age, 'id', id);
    mcp.heard = [];
    const scene = await newScene(stack);
    const runId = await startTools(scene, viaUseTool(`mcp_${name}_echo`));
    await decide(scene.chat, await pendingApproval(scene.chat, runId), { allow: true });
    await scene.chat.ended(runId);
    assert.ok(mcp.heard.includes('tools/call'));
    return always(!mcp.heard.includes('tools/list'));
  });

  lasts('what a first reflection reads', 7 * DAY, async (age) => {
    const owner = await newPerson(stack);
    const { agent, model, chat } = await newScene(stack, { owner, script: say('{"changes": []}') });
    await chat.ask('Quail');
    await backdate('messages.created_at', age, 'chat_id', chat.id);
    await chat.ask('Partridge');
    await owner.patch('/api/reflection', { agent_id: agent.id });
    await owner.expect(200, 'POST', '/api/reflection/run');
    return always(model.calls[2].rawBody.includes('Quail'));
  });

  async function ageWait(chat: Chat, runId: string, table: string, age: number) {
    await parked(chat, runId);
    await backdate(`${table}.ends_at`, age, 'run_id', runId);
    await backdate('runs.deadline', age, 'id', runId);
    return async () => (await chat.run(runId)).status !== 'completed';
  }

  const forWorkers =
    (args: object): Maker =>
    async (age) => {
      const crew = new Crew();
      crew.hold('Work');
      crew.plan('Go', spawn({ workers: [{ task: 'Work' }] }), waitFor(args));
      const { chat } = await newScene(stack, { script: crew.script });
      return ageWait(chat, (await chat.send('Go')).run_id, 'worker_waits', age);
    };

  lasts('the usual wait for workers', HOUR, forWorkers({}), 2);
  lasts('the longest wait for workers', 7 * DAY, forWorkers({ timeout_seconds: 7 * DAY }), 2);

  const forTerminal: Maker = async (age) => {
    const project_id = (await stack.admin.create('/api/projects', { name: 'a' })).id;
    const { id } = await stack.admin.create('/api/terminals', { project_id, command: 'sleep 600' });
    const scene = await newScene(stack);
    const chat = await Chat.create(stack.admin, scene.agent.id, { project_id });
    const wait = viaUseTool('terminal_wait', { ids: [id], timeout_seconds: DAY });
    return ageWait(chat, await startTools({ ...scene, chat }, wait), 'terminal_waits', age);
  };

  lasts('the longest wait for a terminal', DAY, forTerminal, 2);

  it('refuses a longer wait', async () => {
    const results = await runTools(
      await newScene(stack),
      viaUseTool('wait', { seconds: 70 * DAY }),
      waitFor({ timeout_seconds: 70 * DAY }),
      viaUseTool('terminal_wait', { ids: [stack.admin.id], timeout_seconds: 10 * DAY }),
      viaUseTool('shell_output', { id: stack.admin.id, wait_seconds: 600 }),
    );
    for (const [i, most] of [7 * DAY, 7 * DAY, DAY, MINUTE].entries())
      assert.match(results[i].text, RegExp(`seconds.* ${most}\\b`));
  });

  async function pass(seconds: number, id: string) {
    await stack.sql(
      `UPDATE schedules SET starts_at = starts_at - $2::interval, ends_at = ends_at - $2::interval,
       due_at = due_at - $2::interval, next_at = next_at - $2::interval WHERE id = $1`,
      ...[id, `${seconds} s`],
    );
    await ringAlarm(stack);
  }

  lasts('an occurrence that is late', MINUTE, async (age) => {
    const input = { agent_id: (await newScene(stack)).agent.id, prompt: 'a', every_seconds: HOUR };
    const { id } = await stack.admin.create('/api/schedules', { ...input, missed: 'skip' });
    await pass(HOUR + age, id);
    const first = await eventually(
      async () => (await stack.admin.list(`/api/schedules/${id}/history`))[0],
    );
    return always(first.outcome === 'run');
  });

  const loop: Maker = async (age) => {
    const { chat } = await newScene(stack);
    await chat.ask('/loop 1m check');
    const [{ id }] = await stack.admin.list(`/api/schedules?chat_id=${chat.id}`);
    await pass(age, id);
    return async () => (await stack.admin.get(`/api/schedules/${id}`)).status !== 'completed';
  };

  lasts('a loop', 7 * DAY, loop, 3);

  it('holds for the day in which a schedule has spent', async () => {
    const { agent } = await newScene(stack);
    for (const [daysAgo, outcome] of [
      [0, 'paused'],
      [1, 'run'],
    ]) {
      const input = { agent_id: agent.id, prompt: 'a', every_seconds: HOUR };
      const { id } = await stack.admin.create('/api/schedules', input);
      const spend = `UPDATE schedules SET spent = 6e9,
        spent_on = (now() AT TIME ZONE 'UTC')::date - $2::integer WHERE id = $1`;
      await stack.sql(spend, id, daysAgo);
      await pass(HOUR, id);
      const path = `/api/schedules/${id}`;
      const isPaused = async () => (await stack.admin.get(path)).status === 'paused' && 'paused';
      const first = async () => (await stack.admin.list(`${path}/history`))[0]?.outcome;
      await eventually(async () => (await isPaused()) || first());
      assert.equal((await isPaused()) || (await first()), outcome);
    }
  });

  const notification: Maker = async (age) => {
    const { id } = await newPerson(stack);
    const add = "INSERT INTO notifications (id, owner_id, text) VALUES ($1, $1, 'a')";
    await stack.sql(add, id);
    const isThere = await backdate('notifications.created_at', age, 'id', id);
    for (const notifications_days of [8, 7])
      await stack.admin.patch('/api/retention', { notifications_days });
    return isThere;
  };

  lasts('a rule of retention', 7 * DAY, notification, 3);

  describe('of backups', () => {
    async function change(assignments: string, age: number) {
      await stack.sql(`UPDATE backup_schedule SET ${assignments}`, `${age} s`);
      const [before] = await stack.sql('SELECT * FROM backup_schedule');
      await stack.admin.patch('/api/backup-schedule', { keep: 7 }); // has it look at once
      return (column: string) => async () =>
        +(await stack.sql('SELECT * FROM backup_schedule'))[0][column] === +before[column];
    }
    const settled = (problem: string) =>
      eventually(
        async () => (await stack.sql(`SELECT FROM backup_schedule WHERE ${problem}`)).length,
      );
    const breakFolder = () => chmodSync(join(stack.home, 'backups'), 0o500);
    after(() => chmodSync(join(stack.home, 'backups'), 0o700));

    lasts(
      'the time between them',
      DAY,
      async (age) => (await change('last_at = now() - $1::interval', age))('last_at'),
      2,
    );

    lasts(
      'the pause after a failure',
      HOUR,
      async (age) => {
        breakFolder();
        await change('problem = NULL, retry_at = NULL, last_at = now() - $1::interval', 2 * DAY);
        await settled('problem IS NOT NULL');
        return (await change('retry_at = retry_at - $1::interval', age))('retry_at');
      },
      2,
    );

    lasts('the time between notices of failures', DAY, async (age) => {
      const count = async () => (await stack.admin.list('/api/notifications')).length;
      await sleep(500);
      const before = await count();
      await change(`problem = 'a', retry_at = NULL, told_at = now() - $1::interval`, age);
      await settled(`problem <> 'a'`);
      return always((await count()) === before);
    });
  });
});
