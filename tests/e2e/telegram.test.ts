// What is particular to Telegram. Each test has a bot of its own, so they run side by side.

import assert from 'node:assert/strict';
import { describe, it, type TestContext } from 'node:test';
import { answerTo, callTools, Gate, say } from '../fakes/scripts.ts';
import {
  FakeTelegram,
  type Mishap,
  type TelegramOptions,
  type TelegramPlace,
} from '../fakes/telegram.ts';
import { Refusal, tooMany, unixNow } from '../fakes/telegram/wire.ts';
import { eventually } from '../support/eventually.ts';
import { dataUrl, JPEG, PNG } from '../support/files.ts';
import { newScene, range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { agentCreation } from '../support/tools.ts';

// Nothing contacts this address: the fake calls the stack in its place.
const PUBLIC_URL = 'https://covey.example';
const POLLING = { transport: 'connection' } as const;

describe('Telegram', () => {
  const stack = useStack({
    env: {
      COVEY_PUBLIC_URL: PUBLIC_URL,
      COVEY_PLATFORM_MS: '1400',
      COVEY_RETRY_MS: '50',
      COVEY_LEASE_MS: '2000',
    },
  });

  interface BotOptions extends TelegramOptions {
    prepare?: (fake: FakeTelegram) => unknown;
    agent?: object;
    connector?: object;
  }

  async function newBot(t: TestContext, options: BotOptions = {}) {
    const fake = await FakeTelegram.start(options);
    fake.updates.origin = stack.url;
    options.prepare?.(fake);
    const scene = await newScene(stack, { agent: options.agent });
    const [ada, bob] = [fake.person('Ada'), fake.person('Bob')];
    const settings = { agent_id: scene.agent.id, allow_senders: [ada, bob], ...options.connector };
    const connector = await stack.admin.create('/api/connectors', { ...fake.input, ...settings });
    const path = `/api/connectors/${connector.id}`;
    t.after(async () => {
      await stack.admin.delete(path);
      await fake.close();
      assert.deepEqual(fake.violations, []);
    });

    const read = () => stack.admin.get(path);
    const texts = (place: TelegramPlace) => fake.shown(place).map(({ seen }) => seen);
    return {
      ...{ ...scene, fake, ada, bob, dm: fake.dm(ada), connector, path, read, texts },
      ready: () => eventually(async () => (await read()).status === 'ok', 'status ok'),
      troubled: (words: RegExp) =>
        eventually(async () => words.test((await read()).problem), `a problem like ${words}`),
      /** Waits for one of the bot's messages there to have these words. */
      hears: (place: TelegramPlace, words: string) =>
        eventually(() => fake.shown(place).find(({ seen }) => seen.includes(words)), words),
      deliveries: () => stack.admin.list(`/api/deliveries?connector_id=${connector.id}`),
      async problems() {
        const { items } = await stack.admin.expect(200, 'POST', `${path}/check`);
        return Object.fromEntries(items.flatMap((it) => (it.ok ? [] : [[it.name, it.problem]])));
      },
    };
  }

  const count = (fake: FakeTelegram, method: string) =>
    fake.calls.filter((call) => call.method === method.toLowerCase()).length;

  describe('side by side', { concurrency: 8 }, () => {
    it('keeps the token out of errors when calls time out or are reset (fault 28)', async (t) => {
      const bot = await newBot(t, POLLING);
      const { fake, ada, dm } = bot;
      await bot.ready();
      const quoting = new Refusal(400, `Bad Request: /bot${fake.token}/getUpdates`);
      const spoil = (method: string, ...mishaps: Mishap[]) =>
        Promise.all(mishaps.map((mishap) => fake.spoilNext(method, mishap)));
      const spoiled = Promise.all([
        spoil('getUpdates', 'reset', 'hang', quoting),
        spoil('sendMessage', 'reset', 'hang'),
      ]);
      void spoil('file', 'hang', ...range(50).map(() => 'reset' as const));
      await fake.say(dm, ada, 'Read it', { files: [{ name: 'a.txt', content: Buffer.from('a') }] });
      await spoiled;
      await bot.troubled(/bot\[hidden\]/);
      await bot.hears(dm, 'a.txt was left out. Telegram cannot be reached.');

      const shown = [await bot.read(), await bot.deliveries(), bot.texts(dm), stack.logs()];
      const all = JSON.stringify([...shown, bot.model.calls.map(({ rawBody }) => rawBody)]);
      assert.ok(!all.includes(fake.token.split(':')[1]));
    });

    it('gives up on a half-open poll, and says so meanwhile (fault 6)', async (t) => {
      const bot = await newBot(t, POLLING);
      await bot.ready();
      const hung = bot.fake.spoilNext('getUpdates', 'hang');
      void bot.fake.spoilNext('deleteWebhook', 'hang'); // keeps the problem in view
      await bot.fake.say(bot.dm, bot.ada, 'first');
      await hung;
      await bot.fake.say(bot.dm, bot.ada, 'anyone there?');
      await bot.troubled(/^Telegram cannot be reached.*timed out/);
      await bot.hears(bot.dm, answerTo('anyone there?'));
      await bot.ready();
    });

    it('splits 5,000 emoji, streamed or not, into parts that join again (fault 21)', async (t) => {
      const { fake, model, ada, bob, texts } = await newBot(t);
      const reply = '🦆'.repeat(5000);
      const gate = new Gate();
      model.next(gate.hold(reply.slice(0, 9000), reply.slice(9000)), say(reply));
      await fake.say(fake.dm(ada), ada, 'streamed');
      await eventually(() => texts(fake.dm(ada)).length);
      gate.open();
      await fake.say(fake.dm(bob), bob, 'plain');
      for (const who of [ada, bob]) await eventually(() => texts(fake.dm(who)).join('') === reply);
    });

    it('registers its webhook and commands, and takes only fresh updates with the secret', async (t) => {
      const { fake, model, ada, dm, connector, ready, hears, texts } = await newBot(t);
      await ready();
      assert.equal(fake.updates.webhook?.url, PUBLIC_URL + connector.webhook_path);
      const commands = fake.api.commands.map(({ command }) => command);
      assert.deepEqual(commands, ['ask', 'new', 'stop', 'status', 'compact', 'link', 'help']);

      const post = async (secret: string | undefined, body: string) => {
        const headers = new Headers(secret ? { 'x-telegram-bot-api-secret-token': secret } : {});
        const url = stack.url + connector.webhook_path;
        return (await fetch(url, { method: 'POST', headers, body })).status;
      };
      const { secret = '' } = fake.updates.webhook;
      const from = { id: Number(ada), is_bot: false, first_name: 'Ada' };
      const update = (date: number) =>
        JSON.stringify({
          update_id: 1,
          message: dm.room.add(from, undefined, { text: 'no', date }),
        });
      for (const wrong of [undefined, secret.slice(1), `${secret}x`, secret.toLowerCase()])
        assert.equal(await post(wrong, update(unixNow())), 401);
      for (const useless of [update(unixNow() - 3 * 86400), '{"update_id":2}', '[', ''])
        assert.equal(await post(secret, useless), 200);

      await fake.say(dm, ada, 'hello', { copies: 3 });
      await hears(dm, answerTo('hello'));
      assert.deepEqual([texts(dm), model.calls.length], [[answerTo('hello')], 1]);
      assert.equal(count(fake, 'getUpdates'), 0);
    });

    for (const host of ['private', 'firewalled'] as const)
      it(`turns to polling when its address is ${host}`, async (t) => {
        const bot = await newBot(t, { prepare: (fake) => (fake.updates.host = host) });
        await bot.ready();
        await bot.fake.say(bot.dm, bot.ada, 'hello');
        await bot.hears(bot.dm, answerTo('hello'));
        assert.equal(bot.fake.updates.webhook, undefined);
      });

    it('names what is wrong: the webhook, privacy mode and the token', async (t) => {
      const bot = await newBot(t, { transport: 'webhook' });
      const { fake, ada, dm, path } = bot;
      await bot.ready();
      assert.deepEqual(await bot.problems(), {});
      const links = (await stack.admin.list(`${path}/guide`)).map(({ url }) => url);
      assert.ok(
        links.includes('https://t.me/BotFather') && links.includes((await bot.read()).bot_url),
      );

      fake.updates.host = 'firewalled';
      await fake.say(dm, ada, 'late');
      assert.match((await bot.problems()).Webhook, /cannot deliver .*Connection timed out/);
      await bot.troubled(/cannot deliver/);
      fake.updates.host = 'public';
      await bot.hears(dm, answerTo('late'));

      fake.api.hasPrivacyMode = true;
      assert.match((await bot.problems())['Privacy mode'], /setprivacy/);
      const group = fake.group();
      await fake.write(group, ada, { text: `/ask${fake.mention} still here?` });
      await bot.hears(group, 'still here?');
      await stack.admin.patch(path, { credentials: { bot_token: `bot${fake.token}` } });
      assert.match((await bot.problems()).Credentials, /does not accept the bot token/);
    });

    it('labels the repeat of a message whose connection broke after it was made', async (t) => {
      const { fake, ada, dm, ready, texts } = await newBot(t);
      await ready();
      void fake.spoilNext('sendMessage', 'drop');
      await fake.say(dm, ada, 'hello');
      await eventually(() => texts(dm).length === 2);
      assert.match(texts(dm)[1], /^Sent again.*hello$/s);
    });

    it('labels a message that the last holder of its lease was just marking as sent', async (t) => {
      const { fake, ada, dm, connector, hears } = await newBot(t);
      await fake.say(dm, ada, 'hello');
      await hears(dm, 'hello');
      const [{ id }] = await stack.sql(
        `INSERT INTO deliveries (id, connector_id, conversation_id, kind, text, due_at)
         SELECT gen_random_uuid(), connector_id, id, 'notice', 'Late', now() + interval '2 s'
         FROM conversations WHERE connector_id = $1 RETURNING id`,
        connector.id,
      );
      const last = await stack.connect();
      t.after(() => last.end());
      await last.query('BEGIN');
      await last.query('UPDATE deliveries SET doubts = 1, doubt_since = now() WHERE id = $1', [id]);
      const blocked = 'SELECT FROM pg_locks WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))';
      await eventually(async () => (await last.query(blocked)).rowCount);
      await last.query('COMMIT');
      assert.match((await hears(dm, 'Late')).seen, /^Sent again/);
    });

    it('reports a rival for its updates, and takes them back', async (t) => {
      const { fake, ada, dm, ready, hears } = await newBot(t, POLLING);
      await ready();
      await eventually(() => {
        fake.updates.interrupt();
        return /Another program or connector.*terminated by other/.test(stack.logs('connectors-1'));
      });
      fake.updates.setWebhook({ args: { url: 'https://rival.example/' }, files: {} });
      await fake.say(dm, ada, 'mine');
      await hears(dm, answerTo('mine'));
    });

    it('misses nothing when update ids restart, even just below the last', async (t) => {
      const { fake, ada, dm, hears } = await newBot(t, POLLING);
      await fake.say(dm, ada, 'before');
      await hears(dm, answerTo('before'));
      const polls = count(fake, 'getUpdates');
      await eventually(() => count(fake, 'getUpdates') > polls + 1, 'a quiet spell');
      fake.updates.nextId = 41;
      await fake.say(dm, ada, 'after');
      await hears(dm, answerTo('after'));
    });

    it('is not held up by the deepest rich message', async (t) => {
      const { fake, ada, dm, hears } = await newBot(t, POLLING);
      const nest = (inner: object) => ({ blocks: [{ type: 'list', items: [inner] }] });
      await fake.write(dm, ada, { rich_message: range(16).reduce(nest, { blocks: [] }) as never });
      await fake.say(dm, ada, 'next');
      await hears(dm, 'A rich message was left out.');
      await hears(dm, answerTo('next'));
    });

    it('listens even when the menu of commands cannot be set', async (t) => {
      const bot = await newBot(t, {
        prepare: (fake) => fake.spoilNext('setMyCommands', tooMany(900)),
      });
      await bot.ready();
      assert.deepEqual(bot.fake.api.commands, []);
      assert.deepEqual(await bot.problems(), {});
      assert.notDeepEqual(bot.fake.api.commands, []);
    });

    it("reads commands in Telegram's forms, and pairs a stranger who presses Start", async (t) => {
      const { fake, model, ada, hears, texts } = await newBot(t);
      const eve = fake.person('Eve');
      await fake.say(fake.dm(eve), eve, '/start from-a-link');
      await hears(fake.dm(eve), 'pairing code');

      for (const [text, answer] of [
        ['/start', '/compact'],
        [`/NEW${fake.mention.toLowerCase()}`, 'begins a new chat'],
        [`${fake.mention} /stop`, 'nothing running'],
        [`/ask${fake.mention} why?`, 'why?'],
      ]) {
        const group = fake.supergroup();
        for (const others of ['/new@OtherBot', '/weather', '/stop it, Bob', '/etc/hosts'])
          await fake.write(group, ada, { text: others });
        await fake.write(group, ada, { text });
        await hears(group, answer);
        assert.equal(texts(group).length, 1);
      }
      assert.equal(model.calls.length, 1);
      assert.doesNotMatch(model.calls[0].question, /\/ask|@/);
    });

    it('answers mentions and replies in their topic, and nothing else', async (t) => {
      const { fake, model, ada, bob, hears, texts } = await newBot(t);
      const general = fake.supergroup(true);
      const topic = fake.topicIn(general);
      const text = `${fake.mention} no`;
      const talk = await fake.write(topic, bob, { text: 'Lunch\nat noon?' });
      await fake.write(topic, ada, { text: `${fake.mention}2 and ada${fake.mention}` });
      await fake.write(topic, ada, {
        text,
        from: { id: Number(bob), is_bot: true, first_name: 'B' },
      });
      await fake.write(topic, ada, { text, sender_chat: topic.room.chat });
      await fake.write(topic, ada, {
        text,
        forward_origin: { type: 'hidden_user', date: 1, sender_user_name: 'X' },
      });
      await fake.write(topic, ada, { new_chat_members: [fake.api.user] });
      await fake.updates.push({ edited_message: { ...talk, text, edit_date: unixNow() } as never });

      const asked = await fake.write(topic, ada, {
        text: `🦆 ${fake.mention} when?`,
        reply_to_message: talk as never,
      });
      const answer = await hears(topic, 'when?');
      assert.match(model.calls[0].question, /> Bob: Lunch\n> at noon\?\n\n🦆 when\?$/);
      assert.equal(answer.message.reply_to_message?.message_id, asked.message_id);
      await fake.write(topic, bob, { text: 'thanks', reply_to_message: answer.message as never });
      await hears(topic, 'thanks');
      assert.equal(model.calls[1].texts.length, 3);

      // A reply outside a topic has a thread id, which must not be sent back.
      const parent = await fake.write(general, bob, { text: 'Hm' });
      await fake.write(general, ada, {
        text: `${fake.mention}, apart`,
        reply_to_message: parent as never,
      });
      await hears(general, 'apart');
      assert.deepEqual(
        [model.calls.length, model.calls[2].texts.length, texts(topic).length],
        [3, 1, 2],
      );
    });

    it('gives the model links, code, forwards and stickers as text', async (t) => {
      const { fake, model, ada } = await newBot(t);
      const entities = [
        { type: 'bold', offset: 0, length: 7 },
        { type: 'text_link', offset: 3, length: 4, url: 'https://a.example/' },
        { type: 'pre', offset: 8, length: 3, language: 'c' },
      ];
      const forward_origin = { type: 'user', date: 1, sender_user: { first_name: 'Cy' } };
      for (const [index, [fields, question]] of [
        [{ text: '🦆 this\nf()', entities }, '🦆 [this](https://a.example/)\n```c\nf()\n```'],
        [{ text: '/new', forward_origin }, '> Cy: /new'],
        [{ text: 'a', forward_origin: { type: 'hidden_user', sender_user_name: 'Di' } }, '> Di: a'],
        [{ text: 'a', forward_origin: { type: 'chat', sender_chat: { title: 'Ops' } } }, '> Ops: a'],
        [{ text: 'b', reply_to_message: { from: { id: 1, first_name: 'Bo' }, text: 'a', forward_origin } }, '> Cy: a\n\nb'],
        [{ text: 'b', quote: { text: 'a' }, external_reply: { origin: forward_origin } }, '> Cy: a\n\nb'],
        [{ sticker: { emoji: '👍' } }, '👍'],
      ].entries()) {
        await fake.write(fake.dm(ada), ada, fields as never);
        assert.equal((await model.call(index)).question, question);
      }
    });

    it('takes an album as one message, wherever its mention is, and fetches no other', async (t) => {
      const { fake, model, ada, hears } = await newBot(t);
      const topic = fake.group();
      const files = range(3).map((i) => ({ name: `${i}.txt`, content: Buffer.from(`word${i}`) }));
      await fake.say(topic, ada, 'For Bob', { files, mention: false });
      await fake.say(topic, ada, 'Compare', { files });
      await hears(topic, 'Compare');
      assert.match(model.calls[0].rawBody, /word0.*word1.*word2/);
      assert.deepEqual([model.calls.length, count(fake, 'file')], [1, 3]);
    });

    it('takes the largest size of a photo, and says why a file is left out', async (t) => {
      const { fake, model, ada, bob, dm, hears } = await newBot(t);
      const photo = [JPEG, PNG].map((it) => ({ ...fake.api.keepFile(it), width: 1, height: 1 }));
      await fake.write(dm, ada, { photo, caption: 'Look' });
      assert.deepEqual((await model.call(0)).prompt.messages[0].files, [dataUrl('image/png', PNG)]);

      const other = fake.dm(bob);
      await fake.write(other, bob, {
        document: { ...fake.api.keepFile(PNG, 21 << 20), file_name: 'big.pdf' },
      });
      await fake.write(other, bob, { voice: { ...fake.api.keepFile(PNG), duration: 1 } });
      await hears(other, 'big.pdf was left out. Telegram gives bots no file over 20 MB.');
      await hears(other, 'A voice message was left out.');
      assert.deepEqual([count(fake, 'getFile'), model.calls.length], [1, 1]);
    });

    it('sends a file to its topic unchanged', async (t) => {
      const { fake, model, ada } = await newBot(t, {
        agent: { tools: { write_file: 'allow', send_file: 'allow' } },
      });
      const topic = fake.group();
      const [path, content] = ['résumé 1.gif', 'one\r\n--two\n'];
      model.next(
        callTools(['write_file', { path, content }], ['send_file', { path }]),
        say('Done.'),
      );
      await fake.say(topic, ada, 'Send it');
      const { files } = await eventually(() => fake.shown(topic).find((it) => it.files.length));
      assert.deepEqual(files, [{ name: path, content: Buffer.from(content) }]);
    });

    it('shows typing, streams by edits, and falls back to plain text', async (t) => {
      const { fake, model, ada, dm, hears, texts } = await newBot(t);
      const topic = fake.topicIn(dm);
      const gate = new Gate();
      model.next(gate.hold('**1 < 2**', ' https://a.example/'), say('**bold**'));
      await fake.say(topic, ada, 'Go');
      await hears(topic, '1 < 2');
      assert.equal(dm.room.typings[0], topic.topic);
      gate.open();
      const { text, hasPreview, edits } = await hears(topic, 'a.example');
      assert.match(text, /^<b>1 &lt; 2<\/b> /);
      assert.deepEqual([hasPreview, edits > 0, texts(topic).length], [false, true, 1]);

      void fake.spoilNext('sendMessage', new Refusal(400, "Bad Request: can't parse entities: x"));
      await fake.say(topic, ada, 'Again');
      assert.equal((await hears(topic, 'bold')).isHtml, false);
    });

    it('answers every press, and lets only the right one count', async (t) => {
      const bot = await newBot(t, { connector: { allow_senders: [] } });
      const { fake, model, ada, bob, dm, hears } = bot;
      await fake.say(dm, ada, '/start');
      const code = /<code>(.*?)<\/code>/.exec((await hears(dm, 'pairing code')).text)?.[1];
      await stack.admin.request('POST', '/api/identities', { code });

      const creation = agentCreation(bot);
      const topic = fake.group();
      model.next(callTools(creation.use), say('Done.'));
      await fake.say(topic, ada, 'Make one');
      const asking = await hears(topic, 'may I make an agent?');
      await fake.press(topic, bob, asking, 'Allow');
      await eventually(() => fake.whispers(bob).length);
      assert.equal(await creation.count(), 0);

      await fake.press(topic, ada, asking, 'Allow');
      await fake.press(topic, ada, asking, 'Allow');
      await eventually(() => fake.whispers(ada).length === 2);
      assert.equal(fake.whispers(ada)[0], 'Noted.');
      assert.deepEqual((await hears(topic, 'allowed')).buttons, []);
      await hears(topic, 'Done.');
      assert.equal(await creation.count(), 1);
    });

    it('follows a group into a supergroup, with its chat and the reply under way', async (t) => {
      const { fake, model, ada, hears, texts } = await newBot(t);
      const group = fake.basicGroup();
      const gate = new Gate();
      model.next(gate.hold());
      await fake.say(group, ada, 'first');
      await eventually(() => texts(group).length);
      const supergroup = await fake.migrate(group, ada);
      gate.open();
      assert.equal((await hears(supergroup, 'first')).message.reply_to_message, undefined);
      await fake.say(supergroup, ada, 'second');
      await hears(supergroup, 'second');
      assert.match(model.calls[1].texts[0], /first/);
    });

    it('waits as long as a 429 says, and gives up on someone who has blocked it', async (t) => {
      const { fake, ada, bob, dm, hears, deliveries } = await newBot(t);
      void fake.spoilNext('sendMessage', tooMany(2));
      await fake.say(dm, ada, 'patience');
      await hears(dm, answerTo('patience'));
      const [first, second] = fake.calls.filter(({ method }) => method === 'sendmessage');
      assert.ok(second.at - first.at >= 2000);

      fake.dm(bob).room.isBlocked = true;
      await fake.say(fake.dm(bob), bob, 'bye');
      const failed = await eventually(async () =>
        (await deliveries()).find((it) => it.status === 'failed'),
      );
      assert.match(failed.error, /blocked by the user/);
    });

    it('writes more slowly to a group', async (t) => {
      const { fake, ada, texts } = await newBot(t);
      const group = fake.basicGroup();
      const began = performance.now();
      for (let i = 0; i < 4; i++) await fake.say(group, ada, '/new');
      await eventually(() => texts(group).length === 4);
      assert.ok(group.room.times[3] - began >= 4000, 'after three at once, one in 4 s');
    });

    it('stays within the rates for one chat and for all', async (t) => {
      const { fake, ada, dm, texts } = await newBot(t, {
        ...POLLING,
        connector: { allow_senders: ['*'] },
      });
      const crowd = range(45).map(() => fake.person());
      const began = performance.now();
      for (const sender of [...range(9).map(() => ada), ...crowd])
        await fake.say(fake.dm(sender), sender, '/new');
      await eventually(
        () => texts(dm).length === 9 && crowd.every((it) => texts(fake.dm(it)).length),
      );
      assert.ok(fake.api.times[44] - began > (45 - 4) * 45, 'after four at once, one in 45 ms');
    });
  });

  it('confirms an update only once it is stored, and answers it once (fault 1)', async (t) => {
    const { fake, model, ada, dm, connector, ready, hears, texts, deliveries } = await newBot(
      t,
      POLLING,
    );
    await ready();
    const lock = await stack.connect();
    await lock.query('BEGIN');
    await lock.query('SELECT FROM connectors WHERE id = $1 FOR UPDATE', [connector.id]);
    await fake.say(dm, ada, 'once');
    const [update] = fake.updates.pending;
    const spoilInsert = `SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE 'INSERT INTO inbox%'`;
    await eventually(async () => (await stack.sql(spoilInsert)).length);
    assert.deepEqual(fake.updates.pending, [update]);
    await lock.query('ROLLBACK');
    await eventually(async () => (await deliveries())[0].status === 'sent');

    await stack.launcher.down('connectors-1');
    await fake.updates.offer(update);
    await fake.say(dm, ada, 'next');
    await stack.launcher.up('connectors-1');
    await hears(dm, answerTo('next'));
    assert.deepEqual([texts(dm), model.calls.length], [['once', 'next'].map(answerTo), 2]);
    await eventually(() => fake.updates.pending.length === 0);
  });

  it('polls when there is no public address, unless it must use a webhook', async (t) => {
    const bot = await newBot(t);
    await bot.ready();
    await stack.restart({ COVEY_PUBLIC_URL: '' });
    await eventually(() => bot.fake.connections);
    await bot.fake.say(bot.dm, bot.ada, 'hello');
    await bot.hears(bot.dm, answerTo('hello'));
    await stack.admin.patch(bot.path, { transport: 'webhook' });
    await bot.troubled(/needs COVEY_PUBLIC_URL/);
  });
});
