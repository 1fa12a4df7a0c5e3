// What is particular to Slack: its signatures, events, socket, limits, errors and set-up.

import assert from 'node:assert/strict';
import { describe, it, type TestContext } from 'node:test';
import { answerTo, callTools, Gate, say } from '../fakes/scripts.ts';
import { FakeSlack, type SlackOptions, type SlackPlace } from '../fakes/slack.ts';
import { eventually } from '../support/eventually.ts';
import { PNG } from '../support/files.ts';
import { newScene, range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

const PUBLIC_URL = 'https://covey.test';
const SOCKET: SlackOptions = { transport: 'connection' };

const stack = useStack({
  env: { COVEY_PUBLIC_URL: PUBLIC_URL, COVEY_RETRY_MS: '20', COVEY_PLATFORM_MS: '2000' },
});

/** A connector on a Slack of its own, with one person let in. The test fails on any violation. */
async function newBot(t: TestContext, options?: SlackOptions) {
  const [scene, slack] = await Promise.all([newScene(stack), FakeSlack.start(options)]);
  const user = slack.person('Ada Lovelace');
  const input = { ...slack.input, agent_id: scene.agent.id, allow_senders: ['*'] };
  const connector = await stack.admin.create('/api/connectors', input);
  const path = `/api/connectors/${connector.id}`;
  t.after(async () => {
    await stack.admin.delete(path);
    await slack.close();
    assert.deepEqual(slack.violations, []);
  });
  await slack.attach(stack.url, connector);
  await eventually(async () => (await stack.admin.get(path)).status === 'ok');

  const texts = (place: SlackPlace) => slack.shown(place).map(({ text }) => text);
  const deliveries = () => stack.admin.list(`/api/deliveries?connector_id=${connector.id}`);
  const settled = () => eventually(async () => (await stack.admin.get(path)).pending === 0);
  return {
    ...scene,
    ...{ slack, user, connector, path, texts, deliveries, settled },
    dm: slack.dm(user),
    /** The key of every event that was kept. */
    kept: () => stack.sql('SELECT key FROM inbox WHERE connector_id = $1', connector.id),
    problem: (pattern: RegExp) =>
      eventually(async () => pattern.test((await stack.admin.get(path)).problem), String(pattern)),
    /** Makes the person the admin, since a guest has few tools. */
    async link() {
      await slack.command(slack.dm(user), user, 'link');
      const [, code] = await eventually(() => /`([\w-]+)`/.exec(slack.whispers(user)[0]));
      await stack.admin.create('/api/identities', { code });
    },
    /** Says it, and waits until the echo is the last thing shown. */
    async ask(place: SlackPlace, text: string, sayOptions = {}) {
      await slack.say(place, user, text, sayOptions);
      await eventually(() => texts(place).at(-1)?.endsWith(text), `the answer to "${text}"`);
      await settled();
    },
  };
}

describe('Slack', { concurrency: 4 }, () => {
  it('takes only webhooks that are signed and fresh', async (t) => {
    const { slack, user, dm, kept } = await newBot(t);
    const { webhooks } = slack;
    const event = { type: 'message', channel: dm.channel, user, ts: '1.1', text: 'hello' };
    const body = JSON.stringify(slack.wrap(event));
    const signed = webhooks.sign(body);
    for (const headers of [
      {},
      webhooks.sign(body, { secret: 'another' }),
      webhooks.sign(body, { age: 330 }),
      webhooks.sign(body, { age: -330 }),
      webhooks.sign(`${body} `),
      { ...signed, 'x-slack-signature': signed['x-slack-signature'].slice(0, -1) },
      { ...signed, 'x-slack-request-timestamp': Number(signed['x-slack-request-timestamp']) - 1 },
    ])
      assert.equal((await webhooks.post(body, headers)).status, 401, JSON.stringify(headers));
    assert.equal(
      (await webhooks.post('{"type":"url_verification","challenge":"c"}', {})).status,
      401,
    );
    assert.deepEqual(await webhooks.post('ssl_check=1&token=t', {}), { status: 200, text: '' });
    assert.equal((await webhooks.post('{"type":')).status, 400);
    assert.equal((await webhooks.post(`{"a":"${'x'.repeat(5 << 20)}"}`)).status, 413);
    assert.equal((await webhooks.post('{"type":"app_rate_limited"}')).status, 200);
    assert.deepEqual(await kept(), []);

    assert.equal((await webhooks.post(body, webhooks.sign(body, { age: 240 }))).status, 200);
    assert.equal((await kept()).length, 1);
  });

  it("takes a command in a DM between people for its sender's DM with the bot", async (t) => {
    const { slack, user, dm, model, ask, connector } = await newBot(t);
    const whispered = async (text: string) => {
      const before = slack.whispers(user).length;
      await slack.command(slack.dmBetweenPeople(), user, text);
      return eventually(() => slack.whispers(user)[before]);
    };
    assert.match(await whispered('status'), /is idle/);
    await ask(dm, 'one');
    assert.match(await whispered('new'), /begins a new chat/);
    await ask(dm, 'two');
    assert.deepEqual(model.calls[1].texts, ['two']);
    assert.deepEqual(
      await stack.sql(`SELECT address->>'channel' AS channel FROM conversations WHERE connector_id = $1`, connector.id),
      [{ channel: dm.channel }],
    );
  });

  for (const transport of ['webhook', 'connection'] as const) {
    it(`answers each mention once, in its thread, by ${transport}`, async (t) => {
      const { slack, user, dm, model, ask, texts } = await newBot(t, { transport });
      const first = slack.group();
      const second = slack.group(first);
      await ask(first, 'one', { copies: 3 });
      await ask(second, 'two', { copies: 2 });
      await ask(first, 'three', { mention: false, raw: true });
      await ask(dm, 'four');
      await ask({ ...dm, thread: slack.shown(dm)[0].id }, 'five');

      assert.deepEqual(
        [first, second, dm].map((place) => texts(place).length),
        [2, 1, 1],
      );
      assert.deepEqual(
        model.calls.map((call) => call.texts.length),
        [1, 1, 3, 1, 1],
      );
      assert.equal(model.calls[3].question, 'four');
      assert.deepEqual(slack.whispers(user), []);
    });

    it(`answers commands to their sender alone, by ${transport}`, async (t) => {
      const { slack, user, dm, model, ask, texts } = await newBot(t, { transport });
      const whispered = async (place: SlackPlace, text: string) => {
        const before = slack.whispers(user).length;
        await slack.command(place, user, text);
        return eventually(() => slack.whispers(user)[before]);
      };
      await ask(dm, 'one');
      assert.match(await whispered(dm, ' New '), /begins a new chat/);
      await ask(dm, 'two');
      assert.deepEqual(model.calls[1].texts, ['two']);
      assert.match(await whispered(dm, 'what is this'), /`\/covey status`/);

      const thread = slack.group();
      assert.match(await whispered(thread, 'stop'), /In the thread, mention me.*`\/stop`/);
      await slack.say(thread, user, '/status');
      await eventually(() => /is idle/.test(texts(thread)[0]));
      assert.deepEqual([texts(dm).length, model.calls.length], [2, 2]);
    });

    it(`shows buttons that only the asker can use, by ${transport}`, async (t) => {
      const bot = await newBot(t, { transport });
      const { slack, user, model } = bot;

      // One of the two is more than a section block holds.
      const items = range(transport === 'webhook' ? 1 : 16).map((i) => ({
        text: `${i} ${'word '.repeat(35)}end`,
      }));
      await stack.admin.patch(`/api/agents/${bot.agent.id}`, { tools: { write_todos: 'ask' } });
      model.next(callTools(['write_todos', { items }]), say('Done.'));
      const thread = slack.group();
      await slack.say(thread, user, 'make one');
      const asking = await eventually(() =>
        slack.shown(thread).find(({ buttons }) => buttons.length),
      );
      assert.ok(items.every(({ text }) => asking.text.includes(text)));
      assert.equal(asking.text.length > 3000, transport === 'connection');

      const other = slack.person();
      await slack.press(thread, other, asking, 'Allow');
      assert.match(await eventually(() => slack.whispers(other)[0]), /Only the person/);
      assert.equal(model.calls.length, 1);
      await slack.press(thread, user, asking, 'Allow');
      await eventually(
        () => bot.texts(thread).includes('Done.') && /allowed/.test(bot.texts(thread)[0]),
      );
      assert.deepEqual(slack.shown(thread)[0].buttons, []);
    });
  }

  it('starts nothing for bots, edits, joins, or people talking to each other', async (t) => {
    const { slack, user, dm, ask, kept } = await newBot(t);
    const thread = slack.group();
    await ask(thread, 'hello');
    for (const place of [dm, thread])
      for (const fields of [
        { bot_id: 'B1' },
        { user: slack.space.bot.user },
        { user: 'USLACKBOT' },
        { edited: { user, ts: '1.1' } },
      ])
        await slack.say(place, user, 'no', { fields });
    for (const subtype of ['message_changed', 'message_deleted', 'channel_join', 'bot_message'])
      await slack.say(dm, user, 'no', { fields: { subtype } });

    await slack.say(thread, user, 'what do you think?', { mention: false });
    const elsewhere = slack.group(thread);
    await slack.say(elsewhere, user, 'lunch?', { mention: false });
    await slack.say(elsewhere, user, 'at one', { mention: false, raw: true });
    assert.equal((await kept()).length, 1);

    // Called into their thread, it does not take it over.
    await ask(elsewhere, 'where?');
    await slack.say(elsewhere, user, 'see you there', { mention: false, raw: true });
    assert.equal((await kept()).length, 2);
    await ask(thread, 'to all', {
      mention: false,
      raw: true,
      fields: { subtype: 'thread_broadcast' },
    });
  });

  it('gives the model what the person saw, with what they forwarded, and learns their name', async (t) => {
    const { slack, user, dm, model, connector } = await newBot(t);
    const attachments = [
      { is_msg_unfurl: true, author_name: 'Bo', text: 'x &gt; y' },
      { text: 'a preview' },
    ];
    const text = 'is 1 &lt; 2 &amp;amp; <https://a.test/?a=1&amp;b=2|this> in <#C1|ops>?';
    await slack.say(dm, user, text, { raw: true, fields: { attachments } });
    assert.equal(
      (await model.call(0)).question,
      'is 1 < 2 &amp; [this](https://a.test/?a=1&b=2) in #ops?\n\n[Forwarded from Bo]\nx > y',
    );
    const [identity] = await stack.admin.list(`/api/identities?connector_id=${connector.id}`);
    assert.equal(identity.name, 'Ada Lovelace');
  });

  it('shows tables alike when posted and streamed, and plainly if refused (fault 23)', async (t) => {
    const { slack, user, model, texts, settled } = await newBot(t);
    const start = '**Totals** <!channel> [see](https://a.test/b)\n\n';
    const table = '| Item | Count |\n|---|--:|\n| Apples | 3 |\n| Figs | 12 |';
    const [posted, streamed, refused] = range(3).map(() => slack.group());
    const gate = new Gate();
    model.next(say(start + table), gate.hold(start, table), say(start + table));
    const finished = (place: SlackPlace) =>
      eventually(() => texts(place).find((text) => text.includes('Figs')));

    await slack.say(posted, user, 'go');
    const rich = await finished(posted);
    assert.match(
      rich,
      /^\*Totals\* &lt;!channel&gt; <https:\/\/a.test\/b\|see>\n+```\nItem .*Count/,
    );
    assert.doesNotMatch(rich, /\|--/);

    await slack.say(streamed, user, 'go');
    await eventually(() => texts(streamed).length > 0);
    gate.open();
    await finished(streamed);
    assert.deepEqual(texts(streamed), [rich]);

    await settled();
    slack.api.next('chat.postMessage', { error: 'invalid_blocks' });
    await slack.say(refused, user, 'go');
    assert.match(
      await finished(refused),
      /^Totals &lt;!channel&gt; see \(https:\/\/a.test\/b\)\n+Item/,
    );
    assert.equal(slack.posts(refused)[0].mrkdwn, false);
  });

  it('reacts to a message for as long as it works on it', async (t) => {
    const { slack, user, dm, model } = await newBot(t);
    for (const place of [slack.group(), dm]) {
      const gate = new Gate();
      model.next(gate.hold(''));
      await slack.say(place, user, 'slowly');
      const [{ reactions }] = slack.space.messagesIn(place.channel);
      await eventually(() => reactions.has('eyes'));
      gate.open();
      await eventually(() => reactions.size === 0);
    }
  });

  it('keeps to a channel’s rate, and waits as long as a 429 asks', async (t) => {
    const { slack, user, dm, model, texts, ask } = await newBot(t);
    const paragraphs = range(7).map((i) => String(i).repeat(3000));
    model.next(say(paragraphs.join('\n\n')));
    await slack.say(dm, user, 'a lot');
    await eventually(() => texts(dm).join('').replace(/\s/g, '') === paragraphs.join(''));

    slack.api.next('chat.postMessage', { retryAfter: 1 });
    const thread = slack.group();
    await ask(thread, 'later');
    assert.equal(texts(thread).length, 1);
  });

  it('retries what may pass, and says why the rest failed', async (t) => {
    const { slack, user, dm, ask, texts, deliveries } = await newBot(t);
    for (const error of ['service_unavailable', 'invalid_auth', 'message_limit_exceeded'])
      slack.api.next('chat.postMessage', { error });
    await ask(dm, 'one');
    assert.deepEqual(texts(dm), [answerTo('one')]);

    for (const [error, reason] of [
      ['not_in_channel', /Invite it there/],
      ['something_new', /Slack refused. \(something_new\)/],
    ] as const) {
      slack.api.next('chat.postMessage', { error });
      await slack.say(slack.group(), user, 'two');
      await eventually(async () =>
        (await deliveries()).some((each) => each.status === 'failed' && reason.test(each.error)),
      );
    }
  });

  it('looks for the tag of a doubtful post, and repeats it with a label only if it cannot tell', async (t) => {
    const { slack, dm, ask, texts } = await newBot(t, { rateLimits: false });
    const thread = slack.group();
    slack.space.pageSize = 1;
    void slack.swallowNextPost();
    await ask(thread, 'never confirmed');
    for (const afterWork of [true, false]) {
      slack.api.next('chat.postMessage', { error: 'internal_error', afterWork });
      await ask(dm, `made ${afterWork}`);
    }
    assert.equal(texts(thread).length, 1);
    assert.deepEqual(texts(dm), [answerTo('made true'), answerTo('made false')]);

    slack.space.scopes.delete('im:history');
    slack.api.next('chat.postMessage', { error: 'fatal_error' });
    await ask(dm, 'blind');
    assert.match(texts(dm)[2], /Sent again/);

    slack.space.onPost = (_, message) => delete message.metadata;
    slack.api.next('chat.postMessage', { error: 'fatal_error', afterWork: true });
    await ask(thread, 'untagged');
    assert.match(texts(thread)[2], /Sent again/);
  });

  it('takes files in and sends them out', async (t) => {
    const { slack, user, model, link } = await newBot(t);
    const thread = slack.group();
    const content = 'é\n'.repeat(1000);
    model.next(
      callTools(
        ['write_file', { path: 'a & b.txt', content }],
        ['send_file', { path: 'a & b.txt' }],
      ),
    );
    await link();

    const files = [
      { name: 'dot.png', content: PNG },
      { name: 'note.txt', content: Buffer.from('marmalade') },
    ];
    await slack.say(thread, user, '', { files });
    const { rawBody } = await model.call(0);
    assert.ok(rawBody.includes('marmalade') && rawBody.includes(PNG.toString('base64')));
    const sent = await eventually(() => slack.shown(thread).flatMap((message) => message.files)[0]);
    assert.deepEqual(sent, { name: 'a & b.txt', content: Buffer.from(content) });

    // In a channel shared with another organisation, the event has only an id.
    const { id } = slack.space.addFile('shared.txt', 6, Buffer.from('quince'));
    await slack.say(slack.group(), user, 'read', {
      fields: { files: [{ id, file_access: 'check_file_info' }] },
    });
    await eventually(() => model.calls.some((call) => call.rawBody.includes('quince')));
  });

  it('says why a file is left out, and calls no address but Slack’s', async (t) => {
    const { slack, user, model, texts, deliveries } = await newBot(t);
    const file = slack.space.describeFile(slack.space.addFile('a.txt', 1, Buffer.from('a')));
    const elsewhere = `${slack.space.url.replace('127.0.0.1', 'localhost')}/never`;
    slack.space.scopes.delete('files:read');
    for (const [fields, reason] of [
      [{}, /needs the scope files:read/],
      [{ size: 60 << 20 }, /at most 50 MiB/],
      [{ is_external: true }, /only a link/],
      [{ url_private_download: elsewhere }, /not one of Slack's/],
    ] as const) {
      const thread = slack.group();
      await slack.say(thread, user, '', { fields: { files: [{ ...file, ...fields }] } });
      assert.match(await eventually(() => texts(thread)[0]), reason);
    }
    assert.equal(model.calls.length, 0);

    await slack.command(slack.dm(user), user, 'help', { response_url: elsewhere });
    await eventually(async () =>
      (await deliveries()).some(({ error }) => /not one of Slack's/.test(error)),
    );
  });

  it('replaces its socket with no gap when asked, and when it drops or falls silent', async (t) => {
    const { slack, dm, ask, texts, problem } = await newBot(t, SOCKET);
    const { sockets } = slack;
    sockets.disconnect('refresh_requested');
    await ask(dm, 'one');
    await eventually(() => sockets.opened === 2 && slack.connections === 1);
    assert.equal(sockets.gaps, 0);

    sockets.drop();
    await ask(dm, 'two');
    sockets.freeze();
    await ask(dm, 'three');
    assert.deepEqual(texts(dm), ['one', 'two', 'three'].map(answerTo));

    const { opened } = sockets;
    sockets.hangUp();
    await eventually(() => stack.logs().includes('closed the connection with code 1005'));
    await eventually(() => sockets.opened > opened && slack.connections === 1);

    sockets.disconnect('link_disabled');
    await problem(/Socket Mode was turned off/);
  });

  it('names what is wrong in the check', async (t) => {
    const { slack, path, problem } = await newBot(t);
    const { botToken, appToken, scopes, bot } = slack.space;
    const check = async (changes?: object) => {
      if (changes) await stack.admin.patch(path, changes);
      const { items } = await stack.admin.expect(200, 'POST', `${path}/check`);
      return items
        .filter(({ ok }) => !ok)
        .map((each) => `${each.name}: ${each.problem}`)
        .join('\n');
    };
    assert.equal(await check(), '');
    const { bot_name, bot_url } = await stack.admin.get(path);
    assert.deepEqual(
      [bot_name, new URL(bot_url).searchParams.get('channel')],
      [bot.name, bot.user],
    );

    scopes.delete('files:write');
    scopes.delete('im:history');
    assert.match(await check(), /^Scopes: .*add im:history, files:write\. Then reinstall/);
    assert.match(await check({ transport: 'connection' }), /Socket Mode: Give the app_token/);
    await problem(/Give the app_token/);
    assert.match(
      await check({ credentials: { app_token: botToken } }),
      /Socket Mode: .*wrong kind/,
    );
    assert.doesNotMatch(await check({ credentials: { app_token: appToken } }), /Socket Mode/);
    assert.match(
      await check({ credentials: { bot_token: 'xoxb-old' } }),
      /^Credentials: .*invalid_auth/,
    );
    assert.match(
      await check({ credentials: { bot_token: 'xoxp-mine' } }),
      /^Credentials: .*as a person/,
    );
    for (const secret of [botToken, appToken]) assert.ok(!stack.logs().includes(secret));
  });

  it('guides with a manifest for either transport, in a link that opens it', async (t) => {
    const { slack, path, connector } = await newBot(t);
    const manifest = async () => {
      const [{ url, copy }] = (await stack.admin.get(`${path}/guide`)).items;
      assert.deepEqual(
        JSON.parse(new URL(url).searchParams.get('manifest_json')!),
        JSON.parse(copy),
      );
      return JSON.parse(copy);
    };
    const { settings, features, oauth_config } = await manifest();
    assert.deepEqual(new Set(oauth_config.scopes.bot), slack.space.scopes);
    assert.deepEqual(
      [
        settings.event_subscriptions.request_url,
        settings.interactivity.request_url,
        features.slash_commands[0].url,
      ],
      range(3).map(() => PUBLIC_URL + connector.webhook_path),
    );
    assert.ok(settings.event_subscriptions.bot_events.includes('message.im'));
    assert.equal(settings.socket_mode_enabled, false);

    await stack.admin.patch(path, { transport: 'connection' });
    const forSocket = await manifest();
    assert.equal(forSocket.settings.socket_mode_enabled, true);
    assert.doesNotMatch(JSON.stringify(forSocket), /url/);
  });
});

describe('Slack, while the inbox cannot be written', () => {
  it('acknowledges neither a webhook nor an envelope', async (t) => {
    const bots = await Promise.all([newBot(t), newBot(t, SOCKET)]);
    const lock = await stack.connect();
    await lock.query('BEGIN; LOCK TABLE inbox IN SHARE MODE');
    let acknowledged = 0;
    const said = bots.map(({ slack, dm, user }) =>
      slack.say(dm, user, 'held').then(() => acknowledged++),
    );
    const waiting = `SELECT FROM pg_stat_activity WHERE wait_event = 'relation' AND query LIKE '%INSERT INTO inbox%'`;
    await eventually(async () => (await stack.sql(waiting)).length === 2);
    assert.equal(acknowledged, 0);

    await lock.end();
    await Promise.all(said);
    for (const { texts, dm } of bots) await eventually(() => texts(dm)[0] === answerTo('held'));
  });
});
