// The pauses that Covey makes before it tries something again, and the beat of its timers.

import assert from 'node:assert/strict';
import { after, describe } from 'node:test';
import { FakeEmbedder } from '../../fakes/embedder.ts';
import { refuse, say, stall, type Script } from '../../fakes/scripts.ts';
import { Site } from '../../fakes/site.ts';
import { FakeTelegram } from '../../fakes/telegram.ts';
import { ringAlarm } from '../../support/alarm.ts';
import { eventually } from '../../support/eventually.ts';
import { newPerson, newScene, range, unique } from '../../support/fixtures.ts';
import { call, HOUR, MINUTE, now, SIDE_BY_SIDE, until, useWaits } from './waiting.ts';

/** Asks for so long a wait that the turn ends at its first call. */
const overloaded = refuse(503, 'Busy.', { 'retry-after': '600' });

describe('a pause', SIDE_BY_SIDE, () => {
  const [site, fakes] = [new Site(), [] as FakeEmbedder[]];
  const { stack, ownStack, inTurn, trial } = useWaits(async () => {
    await site.start();
    return { COVEY_ALLOW_ADDRESSES: site.address };
  });
  after(() => [site, ...fakes].forEach((fake) => fake.stop()));

  /** The set-up gives a way to read the times, in milliseconds, between which are the pauses. */
  function keeps(
    what: string,
    pauses: number[],
    setUp: () => Promise<() => number[] | Promise<number[]>>,
  ) {
    trial(
      what,
      pauses.reduce((a, b) => a + b),
      async () => {
        const read = await inTurn(setUp);
        await until(async () => (await read()).length > pauses.length);
        const times = await read();
        const gaps = pauses.map((_, i) => (times[i + 1] - times[i]) / 1000);
        const report = gaps.map((gap) => gap.toFixed(1)).join(', ');
        assert.ok(
          pauses.every((pause, i) => gaps[i] > 0.9 * pause && gaps[i] < 1.3 * pause + 4),
          report,
        );
        return report;
      },
    );
  }

  const calling =
    (script: Script, start: (scene: Awaited<ReturnType<typeof newScene>>) => Promise<unknown>) =>
    async () => {
      const scene = await newScene(stack, { script });
      await start(scene);
      return () => scene.model.calls.map(({ at }) => at);
    };

  const mission = ({ agent }) =>
    stack.admin.create('/api/missions', { agent_id: agent.id, goal: 'a' });
  const task = ({ agent }) =>
    stack.admin.create('/api/tasks', {
      title: 'a',
      agent_id: agent.id,
      status: 'queued',
      max_attempts: 4,
    });

  async function swarm({ agent }, objects: object[] = [], topology: string[][] = []) {
    const agents = [{ name: 'a', agent_id: agent.id }];
    return (
      await stack.admin.create('/api/swarms', { name: unique('s'), agents, objects, topology })
    ).id;
  }

  keeps(
    "a model's tries",
    [0.5, 1],
    calling(refuse(500), ({ chat }) => chat.send('Go')),
  );
  keeps("a mission's failed turns", [5, 10, 20, 40], calling(refuse(401), mission));
  keeps("a mission's idle turns", [0, 0, 0, 0, 30, 60, 120], calling(say('Hm.'), mission));
  keeps("a task's attempts", [30, 60, 120], calling(refuse(400), task));
  keeps("a task's attempts in an outage", [5, 60, 120], calling(overloaded, task));
  keeps(
    "a swarm's turn in an outage",
    [5, 60],
    calling(overloaded, async (scene) =>
      stack.admin.create(`/api/swarms/${await swarm(scene)}/messages`, { to: 'a', text: 'Go' }),
    ),
  );
  keeps(
    "a swarm's tick",
    [60, 60],
    calling(say('Noted.'), (scene) =>
      swarm(scene, [{ name: 'tick', handler: 'tick' }], [['tick', 'a']]),
    ),
  );

  keeps(
    'a wake after a beat that was stopped',
    [60],
    calling(stall('Hm'), async ({ agent, chat, model }) => {
      const heartbeat = { every_seconds: HOUR, checklist: '- [ ] Mail', chat_id: chat.id };
      await stack.admin.patch(`/api/agents/${agent.id}`, { heartbeat });
      const path = `/api/heartbeats/${agent.id}`;
      await call(stack.admin, 'POST', `${path}/wake`, { text: 'Go' });
      await model.call(0);
      model.script = say('HEARTBEAT_OK');
      await chat.cancel((await stack.admin.get(path)).run_id);
    }),
  );

  keeps('wakes that are gathered', [0.25], async () => {
    const { agent, chat, model } = await newScene(stack, { script: say('HEARTBEAT_OK') });
    const heartbeat = { every_seconds: HOUR, chat_id: chat.id };
    await stack.admin.patch(`/api/agents/${agent.id}`, { heartbeat });
    const wokenAt = performance.now();
    await call(stack.admin, 'POST', `/api/heartbeats/${agent.id}/wake`, { text: 'Go' });
    return () => [wokenAt, ...model.calls.map(({ at }) => at)];
  });

  keeps('schedules that catch up', [1, 1, 1, 1, 1], async () => {
    const { agent } = await newScene(stack);
    for (const i of range(6))
      await stack.admin.create('/api/schedules', {
        agent_id: agent.id,
        prompt: `${i}`,
        every_seconds: HOUR,
      });
    await stack.sql(
      `UPDATE schedules SET starts_at = starts_at - $1::interval,
      due_at = due_at - $1::interval, next_at = next_at - $1::interval`,
      '70 min',
    );
    await ringAlarm(stack);
    return async () =>
      (await stack.sql('SELECT created_at FROM occurrences ORDER BY 1')).map(
        (row) => +row.created_at,
      );
  });

  keeps("a delivery's tries", [0.5, 1, 2, 4, 8, 16, 32, 60, 60], async () => {
    const times: number[] = [];
    const url = site.put(
      '/in',
      (_, response) => times.push(Date.now()) && response.writeHead(503).end(),
    );
    const { id } = await stack.admin.create('/api/subscriptions', {
      name: 'a',
      url,
      events: ['task.completed'],
    });
    await call(stack.admin, 'POST', `/api/subscriptions/${id}/ping`);
    return () => times;
  });

  keeps('embedding for someone who was over budget', [10 * MINUTE], async () => {
    const fake = await FakeEmbedder.start();
    fakes.push(fake);
    const provider_id = (await stack.admin.create('/api/providers', fake.provider)).id;
    await call(stack.admin, 'POST', '/api/embeddings', {
      provider_id,
      model: 'embed-small',
      usd_per_mtok: 1,
    });
    const person = await newPerson(stack);
    const budget = await stack.admin.create('/api/budgets', {
      scope: 'user',
      scope_id: person.id,
      period: 'day',
      usd: 0,
    });
    await person.create('/api/memories', { text: 'Quail' });
    await eventually(async () => (await stack.admin.get('/api/embeddings')).error);
    const refusedAt = Date.now();
    await stack.admin.delete(`/api/budgets/${budget.id}`);
    return () => (fake.calls.at(-1)!.input.join().includes('Quail') ? [refusedAt, Date.now()] : []);
  });

  trial('the question to Telegram about its webhook', 2 * MINUTE, async () => {
    const fake = await FakeTelegram.start({ transport: 'webhook' });
    await inTurn(async () => {
      const own = await ownStack({ COVEY_PUBLIC_URL: 'https://covey.test' });
      fake.updates.origin = own.url;
      await own.admin.create('/api/connectors', {
        ...fake.input,
        agent_id: (await newScene(own)).agent.id,
      });
    });
    const asked = () =>
      fake.calls.filter(({ method }) => method === 'getwebhookinfo').map(({ at }) => at / 1000);
    await until(() => asked().at(-1)! - asked()[0] > MINUTE - 5).finally(() => fake.close());
    const gap = asked().at(-1)! - asked().at(-2)!;
    assert.ok(gap > 29 && gap < 38, `${gap} s`);
  });

  trial('a backup that another host was asked for', MINUTE, async () => {
    await inTurn(() => stack.sql('UPDATE backup_schedule SET asked = true'));
    const began = now();
    await until(async () => (await stack.admin.list('/api/backups')).length);
    assert.ok(now() - began < 30 + 15, `It took ${now() - began} s`);
  });
});
