// The rates that Covey keeps to on chat platforms, and how long it waits for them.

import assert from 'node:assert/strict';
import { describe } from 'node:test';
import type { FakeDiscord } from '../../fakes/discord.ts';
import { drip } from '../../fakes/scripts.ts';
import { FakeSlack } from '../../fakes/slack.ts';
import type { FakeTelegram } from '../../fakes/telegram.ts';
import { useBots } from '../../support/bots.ts';
import { newScene, range } from '../../support/fixtures.ts';
import { MINUTE, now, SIDE_BY_SIDE, sleep, until, useWaits } from './waiting.ts';

const gapsOf = (times: number[]) => times.slice(1).map((time, i) => (time - times[i]) / 1000);

/** They may come no faster than the rate allows after the burst, and are not held up much longer. */
function assertPaced(times: number[], burst: number, interval: number) {
  const [took, least] = [(times.at(-1)! - times[0]) / 1000, (times.length - burst) * interval];
  const report = `${times.length} took ${took.toFixed(1)} s, and need ${least.toFixed(1)}`;
  assert.ok(took > least - 0.5 && took < 1.5 * least + 5, report);
  return report;
}

describe('a limit on a chat platform', SIDE_BY_SIDE, () => {
  const { stack, inTurn, trial } = useWaits();
  const startBot = useBots(stack);
  const newBot = (...args: Parameters<typeof startBot>) => inTurn(() => startBot(...args));
  type Bot = Awaited<ReturnType<typeof newBot>>;

  const slackCalls = ({ fake }: Bot, name: string) =>
    (fake as FakeSlack).api.calls.filter(({ method }) => method === name).map(({ at }) => at);
  const telegramCalls = ({ fake }: Bot, name: string) =>
    (fake as FakeTelegram).calls.filter(({ method }) => method === name).map(({ at }) => at);

  /** Has a reply of so many messages sent to one place. */
  async function flood(bot: Bot, count: number, isGroup = false) {
    const sender = bot.fake.person();
    const place = isGroup ? bot.fake.group() : bot.fake.dm(sender);
    bot.model.next((reply) =>
      reply.say(
        range(count)
          .map(() => 'a'.repeat(3000))
          .join('\n\n'),
      ),
    );
    await bot.fake.say(place, sender, 'Go');
    await until(
      () =>
        bot.fake
          .shown(place)
          .map(({ text }) => text)
          .join('')
          .replace(/[^a]/g, '').length ===
        3000 * count,
    );
    return bot;
  }

  /** So many people each ask for help at once, which needs no model. */
  async function crowd({ fake }: Bot, count: number) {
    const people = range(count).map(() => fake.person());
    for (const sender of people) await fake.say(fake.dm(sender), sender, '/new');
    await until(() => people.every((sender) => fake.shown(fake.dm(sender)).length));
  }

  trial("Slack's posts in a channel", MINUTE, async () =>
    assertPaced(slackCalls(await flood(await newBot('slack'), 40), 'chat.postMessage'), 4, 1),
  );

  trial("Telegram's messages in a chat", MINUTE, async () =>
    assertPaced(telegramCalls(await flood(await newBot('telegram'), 30), 'sendmessage'), 3, 1),
  );

  trial("Telegram's messages in a group", MINUTE, async () =>
    assertPaced(
      telegramCalls(await flood(await newBot('telegram'), 30, true), 'sendmessage'),
      3,
      4,
    ),
  );

  trial("Telegram's messages in all", MINUTE, async () => {
    const bot = await newBot('telegram');
    await inTurn(() => crowd(bot, 220));
    return assertPaced(telegramCalls(bot, 'sendmessage'), 4, 1 / 22.3);
  });

  trial("Discord's requests", MINUTE, async () => {
    const bot = await newBot('discord');
    await inTurn(() => crowd(bot, 250));
    assert.equal((bot.fake as FakeDiscord).limits.refusals, 0, 'It refuses the 51st in a second');
  });

  trial("Slack's edits and reactions", 2 * MINUTE, async () => {
    const bot = await newBot(
      'slack',
      {},
      { script: drip([...range(40).map(() => 'a '), 'Over'], 1000) },
    );
    const dms = range(30)
      .map(() => bot.fake.person())
      .map((sender) => ({ sender, dm: bot.fake.dm(sender) }));
    for (const { sender, dm } of dms) await bot.fake.say(dm, sender, 'Go');
    await until(() => dms.every(({ dm }) => bot.fake.shown(dm).at(-1)?.text.endsWith('Over')));
    const [edits, eyes] = ['chat.update', 'reactions.add'].map((name) => slackCalls(bot, name));
    // The fake refuses more than Slack would.
    assert.deepEqual(bot.fake.violations, []);
    assert.ok(
      edits.length > 25 && eyes.length >= 5 && eyes.length < 30,
      `${edits.length}, ${eyes.length}`,
    );
    return `${edits.length} edits and ${eyes.length} reactions`;
  });

  async function editsOfReply(seconds: number) {
    const bot = await newBot(
      'telegram',
      {},
      { script: drip([...range(seconds * 10).map(() => 'a '), 'Over'], 100) },
    );
    const sender = bot.fake.person();
    await bot.fake.say(bot.fake.dm(sender), sender, 'Go');
    await until(() => bot.fake.shown(bot.fake.dm(sender)).at(-1)?.text.endsWith('Over'));
    return telegramCalls(bot, 'editmessagetext');
  }

  trial(
    'the time before a reply is streamed, and between its edits',
    MINUTE,
    async () => assert.deepEqual(await editsOfReply(0.3), []),
    async () => {
      const gaps = gapsOf(await editsOfReply(15)).slice(0, -1);
      assert.ok(gaps.length >= 4 && gaps.every((gap) => gap > 1.4), gaps.join());
    },
  );

  async function nextPollAfter(mishap?: 'hang') {
    const bot = await newBot('telegram');
    const fake = bot.fake as FakeTelegram;
    if (mishap) await fake.spoilNext('getUpdates', mishap);
    const count = telegramCalls(bot, 'getupdates').length;
    await until(() => telegramCalls(bot, 'getupdates').length > count);
    return gapsOf(telegramCalls(bot, 'getupdates'))[count - 1];
  }

  const assertNear = (seconds: number, wanted: number) =>
    assert.ok(seconds > wanted - 1 && seconds < wanted + 8, `${seconds} s is not ${wanted}`);

  trial(
    "Telegram's poll",
    2 * MINUTE,
    async () => assertNear(await nextPollAfter(), 30),
    async () => assertNear(await nextPollAfter('hang'), 45),
  );

  trial("Slack's silent socket", MINUTE, async () => {
    const fake = await FakeSlack.start({ transport: 'connection' });
    await inTurn(async () => {
      const agent_id = (await newScene(stack)).agent.id;
      await fake.attach(
        stack.url,
        await stack.admin.create('/api/connectors', { ...fake.input, agent_id }),
      );
    });
    await sleep(40);
    assert.equal(fake.sockets.opened, 1, 'One that answers pings should be kept');
    fake.sockets.freeze();
    const began = now();
    await until(() => fake.sockets.opened > 1);
    const took = now() - began;
    await fake.close();
    assert.ok(took < 15 + 5, `It was replaced after ${took} s`);
    return `replaced after ${took.toFixed(1)} s`;
  });

  trial("Discord's new sessions", 10 * MINUTE, async () => {
    const { gateway } = (await newBot('discord')).fake as FakeDiscord;
    gateway.onIdentify = () => 4009;
    gateway.forgetSessions();
    gateway.drop();
    await until(() => gateway.identifies.length === 12);
    const gaps = gapsOf(gateway.identifies);
    const since = (count: number) => (gateway.identifies[count] - gateway.identifies[0]) / 1000;
    assert.ok(gaps.every((gap) => gap > 5) && since(10) > 179 && since(11) > 359, gaps.join());
    return gaps.map(Math.round).join();
  });
});
