// Connectors through crashes and outages: nothing is lost, repeated unlabelled, or sent astray.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { answerTo, callTools, echo, Gate, say } from '../fakes/scripts.ts';
import { FakeSlack } from '../fakes/slack.ts';
import { PLATFORMS, useBots, type Bot } from '../support/bots.ts';
import { eventually } from '../support/eventually.ts';
import { newScene, range, unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { viaUseTool } from '../support/tools.ts';

const ENV = { COVEY_LEASE_MS: '1200', COVEY_RETRY_MS: '10', COVEY_PREVIEW_MS: '600000' };

const dmOf = (bot: Bot) => {
  const sender = bot.fake.person();
  return { bot, sender, dm: bot.fake.dm(sender) };
};

describe('one copy of the connectors service', () => {
  const stack = useStack({ env: ENV });
  const newBot = useBots(stack);
  const newDms = () => Promise.all(PLATFORMS.map(async (kind) => dmOf(await newBot(kind))));

  async function crash() {
    await stack.launcher.kill('connectors-1');
    await stack.ready();
  }

  it('never repeats a confirmed send, and repeats a doubtful one only with a label, where it must', async () => {
    const dms = await newDms();
    for (const { bot, sender, dm } of dms) {
      await bot.ask(dm, sender, 'confirmed');
      await bot.settled();
      const swallowed = bot.fake.swallowNextPost();
      await bot.fake.say(dm, sender, 'doubtful');
      await swallowed;
    }
    for (let crashes = 0; crashes < 3; crashes++) {
      await crash();
      for (const { bot } of dms) await bot.settled();
    }

    for (const { bot, sender, dm } of dms) {
      await bot.ask(dm, sender, 'last');
      const repeat = bot.kind === 'telegram' ? [/Sent again.*doubtful/s] : [];
      const expected = [/^You said: confirmed/, /^You said: doubtful/, ...repeat, /last/];
      const texts = bot.fake.shown(dm).map(({ text }) => text);
      assert.equal(texts.length, expected.length, `${bot.kind}: ${texts.join(' | ')}`);
      expected.forEach((pattern, i) => assert.match(texts[i], pattern));
      assert.equal(bot.model.calls.length, 3);
    }
  });

  it('gives up as unknown after a second doubt, and goes on with the next message', async () => {
    const { bot, sender, dm } = dmOf(await newBot('telegram'));
    let swallowed = bot.fake.swallowNextPost();
    await bot.fake.say(dm, sender, 'doubtful');
    await swallowed;
    swallowed = bot.fake.swallowNextPost();
    await crash();
    await swallowed;
    await crash();

    await bot.ask(dm, sender, 'next');
    await bot.settled();
    assert.deepEqual((await bot.deliveries()).map(({ status }) => status), ['sent', 'unknown']);
    assert.equal(bot.fake.shown(dm).length, 3);
  });

  it('holds a reply through an outage and a crash, visibly, and then sends it once to its thread', async () => {
    const held = await Promise.all(
      PLATFORMS.map(async (kind) => {
        const [bot, gate] = [await newBot(kind), new Gate()];
        const thread = bot.fake.group();
        bot.model.next(gate.hold('', 'At last.'));
        await bot.fake.say(thread, bot.fake.person(), 'Hello');
        await bot.model.call(0);
        await bot.fake.setDown(true);
        gate.open();
        await eventually(async () => (await bot.deliveries())[0].tries > 3);
        const { status, problem, pending } = await stack.admin.get(`/api/connectors/${bot.id}`);
        assert.deepEqual([status, pending], ['problem', 1], problem);
        return { bot, thread };
      }),
    );
    await crash();

    for (const { bot } of held) await bot.fake.setDown(false);
    for (const { bot, thread } of held) {
      await bot.hears(thread, /At last/);
      await bot.settled();
      assert.deepEqual([bot.fake.shown(thread).length, bot.model.calls.length], [1, 1]);
    }
  });

  it('sends a late result to the thread that asked, after talk elsewhere and a restart', async () => {
    const bot = await newBot('slack');
    const [sender, a, b] = [bot.fake.person(), bot.fake.group(), bot.fake.group()];
    bot.model.next(callTools(viaUseTool('wait', { seconds: 3600 })), echo, say('The late result.'));
    await bot.fake.say(a, sender, 'Take your time');
    await eventually(async () => (await stack.sql(`SELECT FROM runs WHERE status = 'waiting'`)).length);
    await bot.ask(b, sender, 'meanwhile');
    await bot.settled();

    await stack.restart();
    await stack.sql(`UPDATE runs SET deadline = now() WHERE status = 'waiting'`);
    await bot.hears(a, /late result/);
    assert.deepEqual([bot.fake.shown(a).length, bot.fake.shown(b).length], [1, 1]);
  });

  it("forgets a stranger's old conversation, and keeps a guest's", async () => {
    const { bot, sender, dm } = dmOf(await newBot('slack'));
    await stack.admin.patch(`/api/connectors/${bot.id}`, { allow_senders: [sender] });
    await bot.ask(dm, sender, 'hello');
    await bot.code(bot.fake.person());
    await bot.settled();
    await stack.sql(`UPDATE deliveries SET finished_at = now() - interval '31 days' WHERE connector_id = $1`, bot.id);
    await stack.sql(`UPDATE conversations SET created_at = now() - interval '31 days' WHERE connector_id = $1`, bot.id);

    await crash(); // the hourly sweeps also run at each start
    const kept = () => stack.sql('SELECT chat_id FROM conversations WHERE connector_id = $1', bot.id);
    await eventually(async () => (await kept()).length === 1);
    assert.ok((await kept())[0].chat_id);
  });

  it('opens no socket while PostgreSQL is down, so that it has no pause to sit out afterwards', async () => {
    const fake = await FakeSlack.start({ transport: 'connection' });
    const { agent } = await newScene(stack);
    const input = { ...fake.input, agent_id: agent.id, allow_senders: ['*'] };
    const connector = await stack.admin.create('/api/connectors', input);
    try {
      await fake.attach(stack.url, connector);
      const sender = fake.person();
      await stack.launcher.down('postgres');
      const opened = fake.sockets.opened;
      void fake.say(fake.dm(sender), sender, 'in the dark');
      await eventually(() => fake.connections === 0);
      await sleep(300);
      const reopened = fake.sockets.opened - opened;
      await stack.launcher.up('postgres');
      await eventually(() => fake.shown(fake.dm(sender)).length === 1);
      assert.equal(reopened, 0);
    } finally {
      await fake.close();
    }
  });

  it('answers what it acknowledged while Redis was down', async () => {
    const { bot, sender, dm } = dmOf(await newBot('slack'));
    await stack.launcher.down('redis');
    await bot.fake.say(dm, sender, 'in the dark', { copies: 2 });
    await stack.launcher.up('redis');
    await bot.hears(dm, /in the dark/);
    assert.equal(bot.model.calls.length, 1);
  });
});

describe('two copies of the connectors service', () => {
  const stack = useStack({ env: { ...ENV, COVEY_CONNECTORS_COPIES: '2' } });
  const newBot = useBots(stack);
  const COPIES = ['connectors-1', 'connectors-2'];

  it('gives each of 50 people on two bots their own word, once', async () => {
    const script = async (call) => {
      await sleep(Math.random() * 100);
      echo(call);
    };
    const bots = [await newBot('slack', {}, { script }), await newBot('discord', {}, { script })];
    const people = range(50).map((i) => ({ ...dmOf(bots[i % 2]), word: unique('word') }));
    await Promise.all(people.map(({ bot, dm, sender, word }) => bot.ask(dm, sender, word, { copies: 2 })));
    for (const bot of bots) await bot.settled();
    for (const { bot, dm, word } of people)
      assert.deepEqual(bot.fake.shown(dm).map(({ text }) => text), [answerTo(word)]);
  });

  it('sends nothing from a copy that was frozen between marking a delivery and sending it', async () => {
    await stack.launcher.down('connectors-2');
    const { bot, sender, dm } = dmOf(await newBot('slack'));
    const own = await stack.connect();
    await own.query(`SELECT pg_advisory_lock(7);
      CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN PERFORM pg_advisory_xact_lock_shared(7); RETURN NEW; END';
      CREATE TRIGGER hold BEFORE UPDATE ON deliveries FOR EACH ROW
        WHEN (NEW.doubts > OLD.doubts) EXECUTE FUNCTION hold()`);
    await bot.fake.say(dm, sender, 'once');
    const held = `SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted`;
    await eventually(async () => (await own.query(held)).rowCount);
    const thaw = stack.launcher.freeze('connectors-1');
    await own.end();
    await stack.launcher.up('connectors-2');
    await bot.hears(dm, /once/).finally(thaw);

    // A graceful stop waits for a request that is on its way.
    await stack.launcher.kill('connectors-1', 'SIGTERM');
    assert.equal(bot.fake.shown(dm).length, 1);
    await stack.ready();
  });

  it('holds each connection once, and takes it over from a copy that dies', async () => {
    const dms = await Promise.all(['discord', 'telegram'].map(async (kind) => dmOf(await newBot(kind))));
    for (const copy of COPIES) {
      for (const { bot } of dms) await eventually(() => bot.fake.connections === 1);
      await stack.launcher.down(copy);
      for (const { bot, dm, sender } of dms) {
        await bot.ask(dm, sender, `without ${copy}`);
        await bot.settled();
      }
      await stack.launcher.up(copy);
    }
    for (const { bot, dm } of dms) {
      assert.ok(bot.fake.connections <= 1);
      assert.deepEqual([bot.fake.shown(dm).length, bot.model.calls.length], [2, 2]);
    }
  });
});
