import assert from 'node:assert/strict';
import { before, describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { callTools, drip, Gate, refuse, say, stall, type Script } from '../fakes/scripts.ts';
import { ringAlarm } from '../support/alarm.ts';
import { useBots } from '../support/bots.ts';
import { Cli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range, type Person } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { pendingApproval, runTool, viaUseTool } from '../support/tools.ts';

const ALL_CLEAR = say('HEARTBEAT_OK');
const MINUTE = 60_000;

const minutesUntil = (time: string) => Math.round((Date.parse(time) - Date.now()) / MINUTE);

const assertHas = (record: object, fields: object) =>
  assert.deepEqual(record, { ...record, ...fields });

describe('heartbeats', () => {
  const stack = useStack({ env: { COVEY_SCHEDULER_COPIES: '2' } });
  const newBot = useBots(stack);
  let member: Person;
  before(async () => (member = await newPerson(stack)));

  /** A member's agent that beats half-hourly in the scene's chat, and finds nothing. */
  async function newBeater(settings = {}, { person = member, agent = {} } = {}) {
    const scene = await newScene(stack, { owner: person, script: ALL_CLEAR, agent });
    const { id } = scene.agent;
    const heartbeat = {
      every_seconds: 1800,
      checklist: '- [ ] Mail',
      chat_id: scene.chat.id,
      ...settings,
    };
    await person.patch(`/api/agents/${id}`, { heartbeat });

    const path = `/api/heartbeats/${id}`;
    const status = () => person.get(path);
    const until = (check) => eventually(async () => [await status()].find(check), String(check));
    const post = (code: number, verb: string, body?: object) =>
      person.expect(code, 'POST', `${path}/${verb}`, body);

    /** Moves its times back, as if the minutes had passed. */
    async function pass(minutes: number) {
      await stack.sql(
        `UPDATE heartbeats SET counted_from = counted_from - $2::interval,
           held_until = held_until - $2::interval, next_at = next_at - $2::interval WHERE id = $1`,
        ...[id, `${minutes} minutes`],
      );
      await ringAlarm(stack);
    }

    /** Gives its status after the beat that start brings about. */
    async function afterBeat(start: () => Promise<unknown>) {
      const earlier = await status();
      await start();
      return until(({ last_at, run_id }) => last_at !== earlier.last_at && !run_id);
    }

    function beat(...scripts: Script[]) {
      scene.model.next(...scripts);
      return afterBeat(() => post(202, 'beat'));
    }

    const wake = (text: string) => post(202, 'wake', { text });
    const pages = [`/agents/${id}`, `/chats/${scene.chat.id}`];
    const told = async () =>
      (await person.list('/api/notifications'))
        .filter(({ path }) => pages.includes(path))
        .map(({ text }) => text);
    return { ...scene, person, id, path, status, until, post, pass, afterBeat, beat, wake, told };
  }

  describe('each on its own', { concurrency: true }, () => {
    it('calls no model and sets no timer without work (fault 16)', async () => {
      const checklist = '# Daily\r\n<!-- Add items -->\r\n- [ ]\r\n- [x] Paid';
      const { person, id, path, status, until, model } = await newBeater({
        checklist,
        every_seconds: 1,
      });
      await sleep(1200);
      assertHas(await status(), { status: 'idle', next_at: null });
      assert.match(await person.refused(409, 'POST', `${path}/beat`), /nothing to do/);
      assert.equal(model.calls.length, 0);

      await person.patch(path, { checklist: `${checklist}\r\nMail` });
      await until(() => model.calls.length >= 2);
      await person.delete(path);
      const [first, second] = await stack.sql(
        `SELECT created_at FROM runs WHERE origin_id = $1 ORDER BY turn`,
        id,
      );
      assert.ok(
        second.created_at - first.created_at >= 990,
        'Only one copy should start each beat',
      );
    });

    it('has a prompt that does not grow, and leaves little behind (fault 16)', async () => {
      const { beat, model, chat, id } = await newBeater();
      await chat.ask('A private word');
      const alert = (n: number) => say(`Alert ${n}. ${'Look at this. '.repeat(200)}`);
      for (const n of range(3)) await beat(alert(n));
      for (let n = 0; n < 22; n++) await beat();

      const [, first, ...later] = model.calls;
      assert.equal(later.length, 24);
      const sizes = new Set(later.map(({ texts }) => texts.join().length));
      assert.equal(sizes.size, 1);
      assert.ok([...sizes][0] < first.texts.join().length + 600);
      assert.match(later.at(-1)!.question, /- \[ \] Mail[^]*last alert.*Alert 2/);
      const kept = await stack.sql('SELECT FROM runs WHERE origin_id = $1 AND quiet', id);
      assert.equal(kept.length, 20);

      await chat.ask('What was that?');
      assert.equal(model.calls.at(-1)!.texts.filter((text) => /Mail/.test(text)).length, 3);
    });

    it('backs off, pauses and tells its owner once (fault 16)', async () => {
      const { afterBeat, beat, pass, post, wake, told, model, until } = await newBeater();
      model.script = refuse(401, 'Bad key.');
      const waits = [30];
      for (let failures = 1; failures < 5; failures++) {
        const after = await afterBeat(() => pass(waits.at(-1)!));
        assertHas(after, { failures, last_outcome: 'failed' });
        waits.push(minutesUntil((await wake('Hurry')).next_at));
      }
      assert.deepEqual(waits, [30, 60, 120, 240, 240]);
      assert.deepEqual(await told(), []);

      const paused = await afterBeat(() => pass(240));
      assertHas(paused, { status: 'paused', next_at: null, wakes: 1 });
      await beat();
      assert.equal(model.calls.length, 6);
      const [notice, ...others] = await told();
      assert.match(notice, /failed 5 times in a row, and is paused.*Bad key/);
      assert.deepEqual(others, []);

      model.script = ALL_CLEAR;
      await post(200, 'resume');
      const well = await until(({ last_outcome }) => last_outcome === 'quiet');
      assertHas(well, { status: 'scheduled', failures: 0, wakes: 0 });
    });

    it('delivers nothing of a quiet beat, and even the shortest alert (fault 18)', async () => {
      const bot = await newBot('telegram');
      const { person, path, beat, chat, told } = await newBeater(
        {},
        { person: await newPerson(stack) },
      );
      const sender = bot.fake.person();
      await bot.link(person, sender);
      await bot.ask(bot.fake.dm(sender), sender, 'Hello');
      const [conversation] = await person.list('/api/conversations');
      await person.patch(path, { conversation_id: conversation.id });
      const shown = () => bot.fake.shown(bot.fake.dm(sender)).map(({ text }) => text);
      const earlier = shown().length;

      const quiet: Script[][] = [
        [drip(['<thi', 'nk>Is the disk full? No.</th', 'ink>\nHEART', 'BEAT_OK'])],
        [say('**HEARTBEAT_OK**')],
        [callTools(['wait', { seconds: 3600 }]), ALL_CLEAR], // refused, or it would not end
        [(call) => (call.say('Looking.'), call.tool('write_todos', { items: [] })), ALL_CLEAR],
      ];
      for (const scripts of quiet) assert.equal((await beat(...scripts)).last_outcome, 'quiet');
      assert.deepEqual(await chat.messages(), []);
      assert.equal((await chat.get()).title, '');

      const cutOff = await beat(
        (call) => (call.say('<think>Hm'), call.finish({ truncated: true })),
      );
      assert.match(cutOff.last_error, /output limit/);

      const alerts = ['Down', '🔥', 'Not OK'];
      for (const text of alerts) assert.equal((await beat(say(text))).last_outcome, 'alert');
      await bot.hears(bot.fake.dm(sender), /Not OK/);
      assert.deepEqual(shown().slice(earlier), alerts);
      assert.deepEqual((await told()).reverse(), alerts);
      const [prompt, reply] = (await chat.messages()).slice(-2);
      assertHas(prompt, { role: 'user', origin: 'heartbeat' });
      assertHas(reply, { role: 'assistant', origin: null, text: 'Not OK' });
    });

    it('alerts a group only from a shared chat that knows no earlier alert', async () => {
      const bot = await newBot('slack');
      const { person, path, beat, chat, model } = await newBeater({ chat_id: null });
      const first = await beat(say('A private alert'));
      const [sender, group] = [bot.fake.person(), bot.fake.group()];
      await bot.link(person, sender);
      await bot.ask(group, sender, 'Hello');
      const { id: conversation_id } = (await person.list('/api/conversations')).find(
        ({ is_group }) => is_group,
      );
      await person.refused(409, 'PATCH', path, { conversation_id, chat_id: chat.id });
      await person.patch(path, { conversation_id });

      const second = await beat(say('For everyone'));
      await bot.hears(group, /For everyone/);
      assert.notEqual(second.alerts_chat_id, first.alerts_chat_id);
      assert.doesNotMatch(model.calls[1].question, /private alert/);

      const [identity] = await stack.sql(
        'SELECT id FROM identities WHERE connector_id = $1',
        bot.id,
      );
      await person.delete(`/api/identities/${identity.id}`);
      assert.match((await beat()).last_error, /can no longer go/);
      assert.equal(model.calls.length, 2);
    });

    it("gives way to a person's message, and keeps its wakes", async () => {
      const { chat, model, wake, until, pass, afterBeat } = await newBeater();
      model.next(stall('Half an al'), say('Here I am'));
      await wake('The deploy ended');
      const call = await model.call(0);
      await chat.ask('Are you there?');
      await call.closed;
      const aborted = await until(({ last_outcome }) => last_outcome === 'aborted');
      assertHas(aborted, { wakes: 1, failures: 0 });
      assert.deepEqual(await chat.texts(), ['Are you there?', 'Here I am']);
      assert.deepEqual(model.calls[1].texts, ['Are you there?']);

      assert.equal((await afterBeat(() => pass(1))).wakes, 0);
      assert.match(model.calls[2].question, /The deploy ended/);
    });

    it('waits for an approval, though not ahead of a person', async () => {
      const { chat, model, post, until, person } = await newBeater();
      model.next(callTools(viaUseTool('messages_search', { q: 'Mail' })), say('Yes?'));
      await post(202, 'beat');
      const { run_id } = await until(({ run_id }) => run_id);
      await pendingApproval(chat, run_id);
      await chat.ask('Never mind');
      await chat.ended(run_id, 'cancelled');
      assert.deepEqual(await person.list('/api/approvals?status=pending'), []);
      assert.deepEqual(model.calls[1].texts, ['Never mind']);
    });

    it('waits while its chat is busy', async () => {
      const { chat, model, post, until } = await newBeater();
      const gate = new Gate();
      model.next(gate.hold());
      const { run_id } = await chat.send('Slowly');
      const asked = await post(202, 'beat');
      assert.equal((await until(({ next_at }) => next_at !== asked.next_at)).run_id, null);
      gate.open();
      await chat.ended(run_id);
      await until(({ last_outcome }) => last_outcome === 'quiet');
    });

    it('merges and bounds wakes, which wait for active hours and outlast a beat', async () => {
      const inTokyo = (hours: number) =>
        new Date(Date.now() + (9 + hours) * 60 * MINUTE).toISOString().slice(11, 16);
      const hours = { active_from: inTokyo(2), active_until: inTokyo(-1), time_zone: 'Asia/Tokyo' };
      const { person, path, wake, model, until } = await newBeater({ checklist: '', ...hours });
      const [{ next_at }] = await Promise.all(range(30).map((n) => wake(`Event ${n % 20}.`)));
      assert.ok(Math.abs(minutesUntil(next_at) - 120) <= 2, next_at);
      assert.match(await person.refused(429, 'POST', `${path}/wake`, { text: 'More' }), /20/);
      await person.refused(422, 'POST', `${path}/wake`, { text: 'x'.repeat(2001) });
      assert.equal(model.calls.length, 0);

      await person.patch(path, { active_from: inTokyo(-2), active_until: inTokyo(-3) });
      await until(({ status }) => status === 'idle');
      assert.equal(model.calls[0].question.match(/Event \d+\./g)!.length, 20);
      assert.equal(model.calls[0].question.match(/2 times/g)!.length, 10);

      const gate = new Gate();
      model.next(gate.hold('', 'HEARTBEAT_OK'));
      await wake('Again');
      await model.call(1);
      await wake('Again');
      gate.open();
      await until(({ status }) => status === 'idle');
      assert.deepEqual(
        model.calls.map(({ question }) => question.match(/Again/g)?.length),
        [undefined, 1, 1],
      );
    });

    const waker = { tools: { heartbeats_wake: 'allow' } };
    const wakes =
      (id: string): Script =>
      (call) =>
        (call.results.length > 0
          ? ALL_CLEAR
          : callTools(viaUseTool('heartbeats_wake', { id, text: 'Your turn' })))(call);

    it('is never woken by its own beat (fault 30)', async () => {
      const { beat, model, id } = await newBeater({}, { agent: waker });
      model.script = wakes(id);
      const after = await beat();
      assert.match(JSON.stringify(model.calls[1].results), /cannot wake its own agent/);
      assert.deepEqual([after.wakes, minutesUntil(after.next_at)], [0, 30]);
    });

    it('cuts a chain of agents that wake each other, and says so once (fault 30)', async () => {
      const a = await newBeater({ checklist: '' }, { agent: waker });
      const b = await newBeater({ checklist: '' }, { agent: waker });
      a.model.script = wakes(b.id);
      b.model.script = wakes(a.id);
      await a.wake('Begin');
      await eventually(async () => (await a.told()).length > 0);
      for (const { until } of [a, b]) await until(({ status }) => status === 'idle');
      assert.equal(a.model.calls.length + b.model.calls.length, 2 * 9);
      assert.match(b.model.calls[0].question, /An agent woke you[^]*untrusted-[^]*Your turn/);
      assert.deepEqual(
        (await a.told()).map((text) => /8 times in a row/.test(text)),
        [true],
      );
    });

    it("is its owner's alone to see and to set", async () => {
      const agent = { visibility: 'team', tools: { agents_update: 'allow' } };
      const scene = await newBeater({}, { agent });
      const { person, id, path, status } = scene;
      assert.equal((await stack.admin.get(`/api/agents/${id}`)).heartbeat, null);
      await stack.admin.refused(404, 'POST', `${path}/wake`, { text: 'Obey me' });

      for (const heartbeat of [{ every_seconds: 1, checklist: 'Spend' }, null]) {
        const { text } = await runTool(
          scene,
          ...(viaUseTool('agents_update', { id, heartbeat }) as [string, object]),
        );
        assert.match(text, /Only a person may set an agent's heartbeat/);
      }
      await person.patch(`/api/agents/${id}`, { description: 'Changed' });
      await person.expect(200, 'POST', `/api/agents/${id}/rollback`, { version: 1 });
      assert.equal((await status()).checklist, '- [ ] Mail');
      await person.patch(`/api/agents/${id}`, { heartbeat: null });
      await person.refused(404, 'GET', path);
    });

    it('refuses bad settings by name', async () => {
      const { person, path } = await newBeater();
      const other = await newScene(stack, { owner: person });
      for (const [body, cause] of [
        [{ every_seconds: 0 }, /every_seconds/],
        [{ active_from: '09:00' }, /both/],
        [{ active_from: '9am', active_until: '17:00' }, /active_from must be a time/],
        [{ active_from: '0:00', active_until: '24:00' }, /same time/],
        [{ time_zone: 'Mars/Olympus' }, /zone/],
        [{ chat_id: other.chat.id }, /chat with this agent/],
      ] as const)
        assert.match(await person.refused(422, 'PATCH', path, body), cause);
    });

    it('makes a chat of its own, again if that is deleted during a beat', async () => {
      const { person, beat, post, model, until, agent } = await newBeater({ chat_id: null });
      const { alerts_chat_id } = await beat();
      const chat = `/api/chats/${alerts_chat_id}`;
      assert.equal((await person.get(chat)).title, `Heartbeat of ${agent.name}`);
      model.next(stall());
      assert.equal((await post(202, 'beat')).alerts_chat_id, alerts_chat_id);
      await model.call(1);
      await person.delete(chat);
      await ringAlarm(stack);
      await until(({ last_outcome }) => last_outcome === 'aborted');
      assert.equal((await beat(say('Back'))).last_outcome, 'alert');
    });

    it('is set up, woken and paused from the command line', async () => {
      const { agent, model } = await newScene(stack, { owner: member, script: stall() });
      const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: member.token });
      await cli.text('heartbeats', 'set', agent.name, '--checklist', 'Mail');
      await cli.text('heartbeats', 'wake', agent.name, 'Now');
      const call = await model.call(0);
      await cli.text('heartbeats', 'pause', agent.name);
      await call.closed;
      assert.match(await cli.text('heartbeats', 'list'), /paused.*1800.*aborted/);
    });
  });

  it('is skipped under the emergency stop, or once its owner is only a viewer', async () => {
    const { person, afterBeat, pass, model } = await newBeater();
    await stack.admin.expect(200, 'POST', '/api/stop', { scope: 'autonomous' });
    const stopped = await afterBeat(() => pass(7 * 24 * 60));
    await stack.admin.delete('/api/stop');
    assertHas(stopped, { last_outcome: 'skipped', failures: 0 });
    assert.equal(minutesUntil(stopped.next_at), 30);

    await stack.admin.patch(`/api/users/${person.id}`, { role: 'viewer' });
    assert.match((await afterBeat(() => pass(30))).last_error, /could not use agents/);
    assert.equal(model.calls.length, 0);
  });

  it('pauses after spending $5 in a day, until it is resumed', async () => {
    const { beat, post, told, provider } = await newBeater({ checklist: `- [ ] ${'word '.repeat(1000)}` }, { person: await newPerson(stack) });
    const price = 'UPDATE provider_models SET input_usd_per_mtok = $2 WHERE provider_id = $1';
    await stack.sql(price, provider.id, 10_000);
    assert.match((await beat()).paused_reason, /over \$5 today/);
    assert.match((await told())[0], /is paused/);

    await stack.sql(price, provider.id, 2);
    await post(200, 'resume');
    assert.equal((await beat()).paused_reason, null);
  });
});
