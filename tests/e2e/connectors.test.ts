// What is the same on every chat platform: who is let in, chats, commands, approvals and streaming.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { answerTo, callTools, Gate, refuse, say } from '../fakes/scripts.ts';
import { PLATFORMS, useBots } from '../support/bots.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, newPerson, range, unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { agentCreation, toolResults, viaUseTool } from '../support/tools.ts';
import { Chat } from '../support/chat.ts';

describe('connectors', () => {
  const stack = useStack({ env: { COVEY_PREVIEW_MS: '100', COVEY_RETRY_MS: '10' } });
  const newBot = useBots(stack);

  for (const kind of PLATFORMS)
    describe(kind, { concurrency: true }, () => {
      it('gives a stranger a code and no model call, and then treats them as their account', async () => {
        const bot = await newBot(kind, { allow_senders: [] });
        const [ann, sender] = [await newPerson(stack), bot.fake.person()];
        const [group, dm] = [bot.fake.group(), bot.fake.dm(sender)];

        await bot.fake.say(group, sender, 'Hello');
        assert.doesNotMatch((await bot.hears(group, /direct message/)).text, /\w{4}-\w{4}-\w{4}/);
        await bot.link(ann, sender);
        assert.equal(bot.model.calls.length, 0);

        await bot.ask(dm, sender, 'mine');
        const [chat] = await ann.list('/api/chats');
        assert.deepEqual([chat.title, chat.shared], ['mine', false]);
        await stack.admin.refused(404, 'GET', `/api/chats/${chat.id}`);
        assert.equal((await ann.list('/api/ledger')).length, 1);

        await stack.admin.patch(`/api/users/${ann.id}`, { active: false });
        await bot.fake.say(dm, sender, 'again');
        await bot.hears(dm, /may not use agents/);
        assert.equal(bot.model.calls.length, 1);
      });

      it('answers in a group only when addressed, once, with a chat for each thread', async () => {
        const bot = await newBot(kind);
        const [ann, bob] = [bot.fake.person('Ann'), bot.fake.person('Bob')];
        const [one, two, idle] = [bot.fake.group(), bot.fake.group(), bot.fake.group()];
        await bot.fake.say(idle, ann, 'gossip', { mention: false });
        await bot.ask(one, ann, 'first', { copies: 3 });
        await bot.ask(two, ann, 'elsewhere');
        await bot.ask(one, bob, 'second');

        assert.equal(bot.model.calls.length, 3);
        assert.deepEqual([one, two, idle].map((place) => bot.fake.shown(place).length), [2, 1, 0]);
        const heard = bot.model.calls[2].texts.join();
        assert.match(heard, /first.*second/s);
        assert.doesNotMatch(heard, /elsewhere|gossip/);
      });

      it('streams a slow reply into one message, and sends the rest of a long one after it', async () => {
        const bot = await newBot(kind);
        const sender = bot.fake.person();
        const [dm, gate] = [bot.fake.dm(sender), new Gate()];
        const rest = range(900).map((i) => `word${i}`).join(' ');
        bot.model.next(gate.hold('Begun ', rest));
        await bot.fake.say(dm, sender, 'Go');
        const begun = await bot.hears(dm, /^Begun/);
        gate.open();
        await bot.hears(dm, /word899/);

        const shown = bot.fake.shown(dm);
        assert.equal(shown[0].id, begun.id);
        assert.deepEqual(shown.flatMap(({ text }) => text.trim().split(/\s+/)), `Begun ${rest}`.split(' '));
      });

      it('lets only the person who is asked press a button, and only once', async () => {
        const bot = await newBot(kind);
        const [ann, sender, other] = [await newPerson(stack), bot.fake.person(), bot.fake.person()];
        await bot.link(ann, sender);
        const creation = agentCreation({ chat: { client: ann }, provider: bot.provider });
        const group = bot.fake.group();
        bot.model.next(callTools(creation.use), say('Done.'));
        await bot.fake.say(group, sender, 'Make one');
        const asking = await eventually(() => bot.fake.shown(group).find(({ buttons }) => buttons.length));
        const original = { ...asking, buttons: [...asking.buttons] };
        assert.match(asking.text, RegExp(creation.fields.name));
        assert.match(asking.text, /may I make an agent\?/);
        assert.doesNotMatch(asking.text, / is “/, 'a group is told no names');

        await bot.fake.press(group, other, original, 'Allow');
        await eventually(() => bot.fake.whispers(other).some((text) => /Only the person/.test(text)));
        assert.equal(await creation.count(), 0);

        await bot.fake.press(group, sender, original, 'Allow');
        await bot.hears(group, /^Done/);
        await bot.fake.press(group, sender, original, 'Refuse');
        await eventually(() => bot.fake.whispers(sender).some((text) => /already allowed/.test(text)));
        assert.equal(await creation.count(), 1);
        assert.deepEqual((await bot.hears(group, /allowed/)).buttons, []);

        const dm = bot.fake.dm(sender);
        bot.model.next(callTools(creation.use));
        await bot.fake.say(dm, sender, 'Another');
        await bot.hears(dm, /provider\\?_id is “.+”/);
      });

      it('takes files in, and sends files out', async () => {
        const bot = await newBot(kind);
        const sender = bot.fake.person();
        const dm = bot.fake.dm(sender);
        bot.model.next(
          callTools(['write_file', { path: 'out.txt', content: 'made here' }], ['send_file', { path: 'out.txt' }]),
          say('Done.'),
        );
        await bot.fake.say(dm, sender, 'Read it', { files: [{ name: 'in.txt', content: Buffer.from('from afar') }] });
        await bot.hears(dm, /^Done/);
        assert.match(bot.model.calls[0].texts.join(), /in\.txt.*from afar/s);
        const files = bot.fake.shown(dm).flatMap((message) => message.files);
        assert.deepEqual(files.map(({ name, content }) => [name, String(content)]), [['out.txt', 'made here']]);

        await bot.fake.say(dm, sender, 'And this', { files: [{ name: 'odd.bin', content: Buffer.from([0, 255]) }] });
        await bot.hears(dm, /^odd.*was left out/);
        assert.match((await bot.model.call(2)).question, /odd\.bin was left out/);
      });
    });

  describe('on any platform', { concurrency: true }, () => {
    async function newDm(fields = {}) {
      const bot = await newBot('slack', fields);
      const sender = bot.fake.person();
      const dm = bot.fake.dm(sender);
      const tell = (text: string) => bot.fake.say(dm, sender, text);
      return { bot, sender, dm, tell };
    }

    it('obeys commands without a model call', async () => {
      const { bot, sender, dm, tell } = await newDm();
      await bot.ask(dm, sender, 'before');
      await tell('/help');
      assert.match((await bot.hears(dm, /Show these commands/)).text, /new.*stop.*status.*compact/s);
      await tell(' /STATUS ');
      await bot.hears(dm, /is idle.*\(guest\)/);
      await tell('/stop');
      await bot.hears(dm, /nothing running/);
      await tell('/new');
      await bot.ask(dm, sender, '/new ideas');
      assert.deepEqual(bot.model.calls.map(({ texts }) => texts), [['before'], ['/new ideas']]);

      bot.model.next(say('A summary of all that was said.'));
      await tell('/compact');
      await bot.hears(dm, /I have summarised/);
    });

    it('collects a burst into one run, and stops on request', async () => {
      const { bot, dm, tell } = await newDm();
      const gate = new Gate();
      bot.model.next(gate.hold());
      await tell('one');
      await bot.model.call(0);
      for (const text of ['two', 'three']) await tell(text);
      await tell('/status');
      await bot.hears(dm, /with 1 queued/);

      bot.model.next(new Gate().hold('Endless'));
      gate.open();
      assert.match((await bot.model.call(1)).texts.join(), /two.*three/s);
      await bot.hears(dm, /Endless/);
      await tell('/stop');
      await bot.hears(dm, /Stopped/);
      assert.equal(bot.model.calls.length, 2);
    });

    it('tells the person of a failed run, a question and a used-up budget', async () => {
      const { bot, sender, dm, tell } = await newDm();
      bot.model.next(refuse(401), refuse(401));
      await tell('as a guest');
      assert.doesNotMatch((await bot.hears(dm, /could not answer/)).text, /401|provider/);
      await bot.link(await newPerson(stack), sender);
      await tell('one');
      await bot.hears(dm, /could not answer.*401/s);

      bot.model.next(callTools(['ask_human', { question: 'Which colour?' }]), say('Green it is.'));
      await tell('two');
      await bot.hears(dm, /Which colour/);
      await tell('green');
      await bot.hears(dm, /Green it is/);

      await stack.admin.create('/api/budgets', { scope: 'agent', scope_id: bot.agent.id, period: 'day', usd: 0 });
      await tell('three');
      await bot.hears(dm, /daily budget/);
    });

    it("gives a guest and a group nobody's files, secrets or account", async () => {
      const bot = await newBot('slack');
      const [ann, sender, guest] = [await newPerson(stack), bot.fake.person(), bot.fake.person()];
      await bot.link(ann, sender);
      const marker = unique('marker');
      const agent = await newAgent(ann, bot.provider);
      for (const [owner, agentId] of [[ann, agent.id], [stack.admin, bot.agent.id]] as const) {
        const chat = await Chat.create(owner, agentId);
        bot.model.next(callTools(['write_file', { path: 'diary', content: marker }]), say('Done.'));
        const { run_id } = await chat.send(marker);
        await chat.ended(run_id);
        assert.equal((await toolResults(chat, run_id))[0].is_error, false);
      }

      const pry = async (place, who: string) => {
        const done = unique('done');
        bot.model.next(callTools(['read_file', { path: 'diary' }], viaUseTool('agents_list')), say(done));
        await bot.fake.say(place, who, 'Look around');
        await bot.hears(place, RegExp(done));
        return bot.model.calls.at(-1)!.texts.join();
      };
      assert.match(await pry(bot.fake.dm(sender), sender), RegExp(`${marker}.*${agent.name}`, 's'));
      for (const seen of [await pry(bot.fake.group(), sender), await pry(bot.fake.dm(guest), guest)])
        assert.doesNotMatch(seen, RegExp(`${marker}|${agent.name}|${bot.agent.name}`));
      assert.ok((await stack.admin.list('/api/people')).every(({ email }) => email));
    });

    it("links only its owner to a member's connector, and charges that member for its guests", async () => {
      const bot = await newBot('slack');
      const [owner, other, sender] = [await newPerson(stack), await newPerson(stack), bot.fake.person()];
      const dm = bot.fake.dm(sender);
      // Only an admin can point a connector at the fake, so it changes hands behind the API.
      await stack.admin.patch(`/api/agents/${bot.agent.id}`, { visibility: 'team' });
      await stack.sql('UPDATE connectors SET owner_id = $1, revision = revision + 1 WHERE id = $2', owner.id, bot.id);
      await eventually(async () => (await stack.sql('SELECT FROM connectors WHERE id = $1 AND leased_revision = revision', bot.id)).length);

      const budget = await stack.admin.create('/api/budgets', { scope: 'user', scope_id: owner.id, period: 'month', usd: 5 });
      await bot.ask(dm, sender, 'hello');
      assert.ok((await owner.get(`/api/budgets/${budget.id}`)).spent_usd > 0);

      const code = await bot.code(sender);
      assert.match(await other.refused(403, 'POST', '/api/identities', { code }), /could act as you/);
      await owner.create('/api/identities', { code: ` ${code.toLowerCase()} ` });
      await owner.refused(404, 'POST', '/api/identities', { code });
    });

    it('shuts a guest out again, and refuses webhooks while it is turned off', async () => {
      const { bot, sender, dm, tell } = await newDm();
      await bot.ask(dm, sender, 'one');
      await stack.admin.patch(`/api/connectors/${bot.id}`, { allow_senders: [] });
      await tell('two');
      await bot.hears(dm, /pairing code/);
      const [identity] = await stack.admin.list(`/api/identities?connector_id=${bot.id}`);
      assert.deepEqual([identity.sender_id, identity.standing], [sender, 'stranger']);

      await stack.admin.patch(`/api/connectors/${bot.id}`, { allow_senders: [sender] });
      await bot.ask(dm, sender, 'three');
      assert.deepEqual(bot.model.calls[1].texts, ['one', answerTo('one'), 'three']);

      const off = await stack.admin.patch(`/api/connectors/${bot.id}`, { enabled: false });
      assert.equal(off.status, 'disabled');
      assert.equal((await stack.nobody.request('POST', off.webhook_path, Buffer.from('{}'))).status, 409);
    });

    it('stops what a sender has queued once they are unlinked, or no longer a guest', async () => {
      for (const isLinked of [true, false]) {
        const { bot, sender, dm, tell } = await newDm();
        const [ann, gate] = [await newPerson(stack), new Gate()];
        if (isLinked) await bot.link(ann, sender);
        bot.model.next(gate.hold());
        await tell('one');
        await bot.model.call(0);
        for (const text of ['two', '/status']) await tell(text);
        await bot.hears(dm, /with 1 queued/);

        if (isLinked) await ann.delete(`/api/identities/${(await ann.list('/api/identities'))[0].id}`);
        else await stack.admin.patch(`/api/connectors/${bot.id}`, { allow_senders: [] });
        gate.open();
        await bot.hears(dm, /no longer let in/);
        assert.equal(bot.model.calls.length, 1);
      }
    });

    it('answers a direct message while a question that was asked on the web is open', async () => {
      const { bot, sender, dm } = await newDm();
      const ann = await newPerson(stack);
      await bot.link(ann, sender);
      await bot.ask(dm, sender, 'first');
      const [chat] = await ann.list('/api/chats');
      bot.model.next(callTools(['ask_human', { question: 'Which colour?' }]));
      const { run_id } = await new Chat(ann, chat.id).send('on the web');
      await eventually(async () => (await ann.get(`/api/runs/${run_id}`)).status === 'waiting');
      await bot.ask(dm, sender, 'second');
    });

    it('does not follow a thread that only a stranger has called it into', async () => {
      const { bot, sender } = await newDm();
      await stack.admin.patch(`/api/connectors/${bot.id}`, { allow_senders: [sender] });
      const [thread, unaddressed] = [bot.fake.group(), { mention: false, raw: true }];
      await bot.fake.say(thread, bot.fake.person(), 'Listen in');
      await bot.hears(thread, /direct message/);
      await bot.fake.say(thread, sender, 'between us', unaddressed);
      await bot.ask(thread, sender, 'join us');
      assert.deepEqual(bot.model.calls.map(({ texts }) => /between us/.test(texts.join())), [false]);
    });

    it("keeps a guest's name and sponsor up to date", async () => {
      const { bot, sender, dm, tell } = await newDm();
      const owner = await newPerson(stack);
      await bot.ask(dm, sender, 'while it is an admin’s');
      await stack.admin.patch(`/api/agents/${bot.agent.id}`, { visibility: 'team' });
      await stack.sql('UPDATE connectors SET owner_id = $1 WHERE id = $2', owner.id, bot.id);
      const [{ name }] = await stack.sql(
        `UPDATE users u SET name = 'U1 (guest)' FROM identities i WHERE u.id = guest_id AND connector_id = $1 RETURNING i.name`,
        bot.id,
      );

      await stack.admin.create('/api/budgets', { scope: 'user', scope_id: owner.id, period: 'day', usd: 0 });
      await tell('while it is a member’s');
      assert.doesNotMatch((await bot.hears(dm, /budget/)).text, RegExp(`\\$|${owner.name}`));
      await tell('/status');
      await bot.hears(dm, RegExp(`You are ${name} .guest`));
    });

    it('erases what it has yet to say to a person, and where it reached them', async () => {
      const { bot, sender, dm } = await newDm();
      const [ann, gate] = [await newPerson(stack), new Gate()];
      await bot.link(ann, sender);
      await bot.ask(dm, sender, 'hello');
      bot.model.next(gate.hold('', 'About Ann.'));
      await bot.fake.say(bot.fake.group(), sender, 'About me');
      await bot.model.call(1);
      await bot.fake.setDown(true);
      gate.open();
      const unsent = () => stack.sql(`SELECT FROM deliveries WHERE text = 'About Ann.'`);
      await eventually(async () => (await unsent()).length);

      await stack.admin.patch(`/api/users/${ann.id}`, { active: false });
      await stack.admin.expect(204, 'POST', `/api/users/${ann.id}/erase`);
      await bot.fake.setDown(false);
      assert.deepEqual(await unsent(), []);
      assert.deepEqual(await stack.sql('SELECT is_group FROM conversations WHERE connector_id = $1', bot.id), [{ is_group: true }]);
    });

    it("erases a person's words in a group, and in a direct chat since unlinked", async () => {
      const { bot, sender, dm } = await newDm();
      const ann = await newPerson(stack);
      const [group, guest] = [bot.fake.group(), bot.fake.person()];
      await bot.ask(dm, sender, 'as a guest');
      await bot.link(ann, sender);
      await bot.ask(dm, sender, 'as Ann');
      await bot.ask(group, guest, 'a guest in the group');
      await bot.ask(group, sender, 'Ann in the group');
      const [identity] = await ann.list('/api/identities');
      await ann.delete(`/api/identities/${identity.id}`);
      await bot.ask(dm, sender, 'unlinked');

      const said = `SELECT m.text, c.was_shared OR c.owner_id = m.owner_id AS can_be_found FROM messages m
        JOIN chats c ON c.id = chat_id WHERE connector_id = $1 AND role = 'user' ORDER BY m.id`;
      const found = (...texts: string[]) => texts.map((text) => ({ text, can_be_found: true }));
      assert.deepEqual(await stack.sql(said, bot.id), found('as a guest', 'as Ann', 'a guest in the group', 'Ann in the group', 'unlinked'));
      await ann.expect(204, 'POST', '/api/me/erase', { password: ann.password });
      assert.deepEqual(await stack.sql(said, bot.id), found('as a guest', 'a guest in the group', 'unlinked'));
    });

    it("turns a stranger away from a group once, so that they cannot hold up others' replies", async () => {
      const { bot, sender } = await newDm();
      await stack.admin.patch(`/api/connectors/${bot.id}`, { allow_senders: [sender] });
      const [thread, stranger] = [bot.fake.group(), bot.fake.person()];
      for (const text of ['Hello', 'Hello?', '/help']) await bot.fake.say(thread, stranger, text);
      await bot.ask(thread, sender, 'mine');
      assert.equal(bot.fake.shown(thread).length, 2);
      await bot.fake.say(bot.fake.dm(stranger), stranger, 'Hello');
      await bot.hears(bot.fake.dm(stranger), /pairing code/);
    });

    it('keeps an answer private when it is sent again by hand', async () => {
      const { bot, sender } = await newDm();
      const thread = bot.fake.group();
      await bot.ask(thread, sender, 'hello');
      const [{ id }] = await stack.sql(
        `INSERT INTO deliveries (id, connector_id, conversation_id, kind, text, context, doubts, doubt_since)
         SELECT gen_random_uuid(), connector_id, id, 'notice', 'For you alone', $2, 2, now()
         FROM conversations WHERE connector_id = $1 RETURNING id`,
        bot.id,
        JSON.stringify({ user: sender }),
      );
      await bot.ask(thread, sender, 'next');
      assert.equal((await stack.admin.get(`/api/deliveries/${id}`)).status, 'unknown');
      await stack.admin.expect(200, 'POST', `/api/deliveries/${id}/retry`);
      await bot.settled();
      assert.deepEqual([bot.fake.whispers(sender), bot.fake.shown(thread).length], [['For you alone'], 2]);
    });

    it('names what is wrong with an input, and never shows credentials again', async () => {
      const bot = await newBot('slack');
      const input = { ...bot.fake.input, agent_id: bot.agent.id } as { credentials: Record<string, string> };
      const refusal = (fields: object, status = 422, by = stack.admin) =>
        by.refused(status, 'POST', '/api/connectors', { ...input, ...fields });
      assert.match(await refusal({ kind: 'pigeon' }), /pigeon is not a kind/);
      assert.match(await refusal({ credentials: { signing_secret: 'x' } }), /bot_token/);
      assert.match(await refusal({ credentials: { ...input.credentials, bot_token: 'a\r\nb' } }), /Copy it again/);
      assert.match(await refusal({}, 403, await newPerson(stack)), /Only an admin may set api_base/);

      const everything = JSON.stringify(await stack.admin.list('/api/connectors')) + (await stack.dump()) + stack.logs();
      for (const secret of Object.values(input.credentials)) assert.ok(!everything.includes(secret));
    });
  });
});
