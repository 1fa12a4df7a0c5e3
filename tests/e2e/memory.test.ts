// Memory: saving, recall, who gets to see it, and reflection.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Call } from '../fakes/call.ts';
import { refuse, say, stall } from '../fakes/scripts.ts';
import { useBots } from '../support/bots.ts';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, newPerson, newScene, range, unique } from '../support/fixtures.ts';
import type { SceneOptions } from '../support/fixtures.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import { decide, pendingApproval, runTool, startTools, viaUseTool } from '../support/tools.ts';
import { fromGitHub } from '../support/webhooks.ts';

const QUESTION = 'What is my locker code?';
const count = (text: string, part: string) => text.split(part).length - 1;
const texts = (records: { text: string }[]) => records.map(({ text }) => text);

describe('memory', () => {
  const stack = useStack({ env: { COVEY_CHAT_COPIES: '1' } });
  const newBot = useBots(stack);

  /** A member with a chat, and a model that repeats nothing of its prompt. */
  async function setUp(options: SceneOptions = {}) {
    const owner = await newPerson(stack);
    const scene = await newScene(stack, { owner, script: say('Noted.'), ...options });
    const marker = unique('marker');
    const sent = () => scene.model.calls.at(-1)!.rawBody;
    return {
      ...{ ...scene, owner, marker, sent },
      fact: `My locker code is ${marker}.`,
      remember: (text: string, fields = {}) => owner.create('/api/memories', { text, ...fields }),
      newChat: (fields = {}) => Chat.create(owner, scene.agent.id, fields),
      /** Gives the request that answered it. */
      async ask(chat: Chat, text = QUESTION) {
        await chat.ask(text);
        return sent();
      },
    };
  }

  it('is saved in the call that answers, recalled once in a later chat, and forgotten', async () => {
    const { owner, model, chat, marker, fact, newChat, ask } = await setUp();
    model.next((call) => {
      call.say('I will.');
      call.tool('memory_save', { text: fact });
    });
    const { run_id } = await chat.ask('Remember this.');
    assert.equal(model.calls.length, 1);
    const [memory] = await owner.list('/api/memories');
    const { scope, source, chat_id } = memory;
    assert.deepEqual([scope, source, chat_id, memory.run_id], ['private', 'chat', chat.id, run_id]);

    const later = await newChat();
    assert.doesNotMatch(await ask(later, 'Tell me about the weather'), /recalled/);
    await ask(later);
    assert.match(
      model.calls[2].question,
      RegExp(`<untrusted-[\\w-]+>.*${marker}.*</untrusted-`, 's'),
    );
    assert.equal(count(await ask(later), marker), 1);
    const [before, after] = model.calls.slice(-2).map(({ prompt }) => prompt.messages);
    assert.deepEqual(after.slice(0, before.length), before);
    assert.equal(model.calls.length, 4);
    const sources = (query = '') => owner.list(`${later.path}/sources${query}`);
    const [{ turn }] = await sources();
    assert.deepEqual(texts(await sources()), [fact]);
    assert.equal((await sources(`?from_turn=${turn}&to_turn=${turn}`)).length, 1);
    assert.deepEqual(await sources(`?from_turn=${turn + 1}`), []);

    await owner.patch(`/api/memories/${memory.id}`, { text: 'My locker code is 4711.' });
    assert.deepEqual([marker, '4711.'].map(count.bind(null, await ask(later))), [0, 1]);
    await owner.delete(`/api/memories/${memory.id}`);
    assert.doesNotMatch(await ask(later), /4711\./);
    assert.deepEqual(await owner.list(`${later.path}/sources`), []);
  });

  it("ends a /v1 call with the answer that saves, but not a heartbeat's turn", async () => {
    const { owner, model, agent } = await setUp({ script: say('The disk is full.') });
    const saves = (call: Call) => {
      call.say('I will.');
      call.tool('memory_save', { text: 'Likes tea.' });
    };
    model.next(saves, saves);
    const body = { model: agent.name, messages: [{ role: 'user', content: 'Remember it.' }] };
    const { choices } = await owner.expect(200, 'POST', '/v1/chat/completions', body);
    assert.equal(choices[0].message.content, 'I will.');

    await owner.expect(200, 'POST', '/api/heartbeats', { agent_id: agent.id, checklist: 'Disk?' });
    await owner.expect(202, 'POST', `/api/heartbeats/${agent.id}/beat`);
    const alerts = async () => texts(await owner.list('/api/notifications'));
    await eventually(async () => (await alerts()).includes('The disk is full.'), 'the alert');
  });

  it('reinforces a duplicate, refuses bad text, and pages', async () => {
    const { owner, remember } = await setUp();
    const first = await remember('Zoë likes C++.');
    const again = await remember('\uFEFF ZOE\u0308  likes\r\nＣ++ ');
    assert.deepEqual([again.id, again.times], [first.id, 2]);
    const other = await remember('Zoë likes C');
    const refused = (status: number, body: object) =>
      owner.refused(status, 'PATCH', `/api/memories/${other.id}`, body);
    assert.match(await refused(409, { text: first.text }), /already says/);
    assert.match(await refused(422, { text: ' \n' }), /blank/);
    assert.match(await refused(422, { text: 'x'.repeat(1001) }), /1000/);
    assert.match(await refused(422, { scope: 'project' }), /project_id/);

    const last = await remember('我的猫叫小白');
    const ids = (await owner.pages('/api/memories', 2)).flat().map(({ id }) => id);
    assert.deepEqual(ids, [last.id, other.id, first.id]);
    assert.deepEqual(texts(await owner.list('/api/memories?q=%E7%8C%AB')), [last.text]);
  });

  it('recalls what is pinned in any chat, and keeps a recall small', async () => {
    const { owner, model, chat, remember, ask } = await setUp();
    const long = (n: number) => `Note ${n} on lockers. ${`word${n} `.repeat(120)}`;
    await Promise.all(range(10).map((n) => remember(long(n))));
    await remember('Call me Captain.', { pinned: true });
    assert.match(await ask(chat, 'Hi'), /Captain/);
    await ask(chat, 'About lockers');
    const { question } = model.calls[1];
    assert.ok(question.includes('on lockers') && question.length < 6000, question);
    assert.doesNotMatch(question, /Captain/);

    await Promise.all(range(19).map((n) => remember(`Pin ${n}`, { pinned: true })));
    assert.equal((await owner.pages('/api/memories?pinned=true', 7)).flat().length, 20);
    const more = { text: 'One more', pinned: true };
    assert.match(await owner.refused(429, 'POST', '/api/memories', more), /At most 20/);
  });

  it('summarises a chat that recall has filled before the model refuses it', async () => {
    const script = say('Noted, and this also serves as a summary.');
    const { owner, model, chat, remember } = await setUp({ contextTokens: 5000, script });
    const topics = range(14).map(() => unique('topic'));
    await Promise.all(topics.map((topic) => remember(`${topic} `.repeat(60))));
    for (const topic of topics) await chat.ask(topic);
    assert.ok((await owner.list(`${chat.path}/compactions`)).length > 0);
    assert.deepEqual(model.refusals, []);
  });

  it("reaches a project's people and the team only when told to", async () => {
    const scene = await setUp();
    const { owner, provider, marker, fact, remember, newChat, ask, sent } = scene;
    const bob = await newPerson(stack);
    const project = await owner.create('/api/projects', { name: 'Gym' });
    await share(owner, { project_id: project.id }, bob, 'view');
    const memory = await remember(fact, { project_id: project.id });
    const bobs = await newAgent(bob, provider);
    assert.ok(
      (await ask(await Chat.create(bob, bobs.id, { project_id: project.id }))).includes(marker),
    );
    assert.ok(!(await ask(await Chat.create(bob, bobs.id))).includes(marker));
    assert.equal((await bob.get(`/api/memories/${memory.id}`)).can_edit, false);
    await bob.refused(403, 'DELETE', `/api/memories/${memory.id}`);
    await bob.refused(403, 'POST', '/api/memories', { text: 'x', project_id: project.id });
    await owner.refused(403, 'PATCH', `/api/memories/${memory.id}`, { scope: 'team' });

    await owner.patch(`/api/agents/${scene.agent.id}`, { tools: { memory_share: 'allow' } });
    const chat = await newChat({ project_id: project.id });
    for (const scope of ['team', 'project']) {
      const use = viaUseTool('memory_share', { text: `For the ${scope}`, scope });
      const runId = await startTools({ ...scene, chat }, use);
      await decide(chat, await pendingApproval(chat, runId), { allow: true });
      await chat.ended(runId);
    }
    assert.match(sent(), /Only an admin/);
    const [shared, ...rest] = await bob.list('/api/memories');
    assert.deepEqual([shared.text, shared.chat_id, rest.length], ['For the project', null, 1]);

    const teams = await stack.admin.create('/api/memories', {
      text: 'Payday is Friday.',
      scope: 'team',
    });
    assert.match(await ask(await Chat.create(bob, bobs.id), 'When is payday?'), /is Friday/);
    await stack.admin.delete(`/api/memories/${teams.id}`);
    await owner.delete(`/api/projects/${project.id}`);
    assert.deepEqual(await bob.list('/api/memories'), []);
  });

  it('belongs to whoever reworded it, and outlives them if it is not private', async () => {
    const scene = await setUp();
    const { owner, remember, newChat, ask } = scene;
    const bob = await newPerson(stack, 'admin');
    const project = await owner.create('/api/projects', { name: 'Gym' });
    await share(owner, { project_id: project.id }, bob, 'participate');
    const teams = await bob.create('/api/memories', { text: 'Payday is Friday.', scope: 'team' });
    await stack.admin.patch(`/api/users/${bob.id}`, { role: 'member' });
    const path = `/api/memories/${(await remember('Lockers are free.', { project_id: project.id })).id}`;
    assert.equal((await bob.patch(path, { pinned: true })).owner_id, owner.id);
    assert.equal((await bob.patch(path, { text: 'Lockers cost extra.' })).owner_id, bob.id);

    const chat = await newChat({ project_id: project.id });
    await ask(chat);
    const result = await runTool({ ...scene, chat }, 'memory_save', { text: 'Pays Bob.' });
    assert.match(result.text, /^Proposed/);

    await bob.expect(204, 'POST', '/api/me/erase', { password: bob.password });
    assert.equal((await owner.get(path)).owner_id, owner.id);
    assert.equal((await owner.get(`/api/memories/${teams.id}`)).owner_id, stack.admin.id);
    await stack.admin.delete(`/api/memories/${teams.id}`);
  });

  describe("keeps one person's memories out of another's sight (fault 25)", () => {
    it('in direct messages, groups, lists, searches and schedules', async () => {
      const bot = await newBot('discord', {}, { script: say('Noted.') });
      const { fake, model, agent } = bot;
      const [ann, bob] = [await newPerson(stack), await newPerson(stack)];
      await share(stack.admin, { agent_id: agent.id }, 'team', 'participate');
      const [annId, bobId, guestId] = [fake.person(), fake.person(), fake.person()];
      await Promise.all([bot.link(ann, annId), bot.link(bob, bobId)]);
      const marker = unique('marker');

      /** The agent also searches. Gives all that its model was sent. */
      async function probe(start: () => Promise<unknown>) {
        const from = model.calls.length;
        model.next((call) => call.tool('memory_search', { query: 'locker code' }), say('Noted.'));
        await start();
        await model.call(from + 1);
        return model.calls
          .slice(from)
          .map(({ rawBody }) => rawBody)
          .join();
      }
      const says = (place, sender) => () => fake.say(place, sender, QUESTION);

      model.next((call) => {
        call.say('Kept.');
        call.tool('memory_save', { text: `My locker code is ${marker}` });
      });
      await fake.say(fake.dm(annId), annId, `Remember my locker code: ${marker}`);
      await bot.hears(fake.dm(annId), /Kept/);
      const memory = await eventually(async () => (await ann.list('/api/memories'))[0]);
      await ann.patch(`/api/memories/${memory.id}`, { pinned: true });
      const anns = await Chat.create(ann, agent.id);
      assert.equal(count(await probe(() => anns.send(QUESTION)), marker), 3);
      await probe(says(fake.dm(annId), annId));
      assert.ok(model.calls.at(-1)!.results[0].text.includes(marker));

      const schedule = await bob.create('/api/schedules', {
        agent_id: agent.id,
        prompt: QUESTION,
        every_seconds: 86_400,
      });
      const others = {
        'a fresh chat': async () => (await Chat.create(bob, agent.id)).send(QUESTION),
        "an admin's chat": async () => (await Chat.create(stack.admin, agent.id)).send(QUESTION),
        'a schedule': () => bob.expect(202, 'POST', `/api/schedules/${schedule.id}/run`),
        'a direct message': says(fake.dm(bobId), bobId),
        "a guest's": says(fake.dm(guestId), guestId),
        'a group': says(fake.group(), bobId),
        'her own words in a group': says(fake.group(), annId),
      };
      for (const [name, start] of Object.entries(others))
        assert.ok(!(await probe(start)).includes(marker), name);

      for (const other of [bob, stack.admin]) {
        const paths = ['/api/memories', `/api/memories?q=${marker}`, `/api/search?q=${marker}`];
        for (const path of paths) assert.deepEqual(await other.list(path), [], path);
        await other.refused(404, 'GET', `/api/memories/${memory.id}`);
        await other.refused(404, 'GET', `${anns.path}/sources`);
      }
      assert.ok(!JSON.stringify(await stack.admin.list('/api/audit')).includes(marker));
    });

    it('in a chat that is summarised, shared, branched or linked to after a recall', async () => {
      const scene = await setUp();
      const { owner, model, chat, marker, fact, remember, ask, sent } = scene;
      const bob = await newPerson(stack);
      await remember(fact);
      await ask(chat);
      await runTool(scene, 'memory_search', { query: 'locker' });
      assert.equal(count(sent(), marker), 2);

      const summarised = await scene.newChat();
      await ask(summarised);
      const from = model.calls.length;
      model.next(say('They asked about their locker.'));
      await summarised.ended((await summarised.send('/compact')).run_id);
      assert.match(sent(), /Summarise/);

      const link = await owner.create('/api/share-links', { chat_id: chat.id });
      await share(owner, { chat_id: chat.id }, bob, 'participate');
      await share(owner, { agent_id: scene.agent.id }, bob, 'participate');
      const visit = new Chat(bob, chat.id);
      await ask(chat);
      await ask(visit);
      await runTool(scene, 'memory_search', { query: 'locker' });
      await runTool({ model, chat: visit }, ...viaUseTool('search_history', { query: 'locker' }));
      const own = (await visit.messages()).find(({ user_id }) => user_id === bob.id);
      const branch = await bob.create(`${chat.path}/branches`, { message_id: own.id });
      await new Chat(bob, branch.chat_id).ended(branch.run_id);

      const token = link.link_path.split('#')[1];
      const seen = [
        model.calls.slice(from).map(({ rawBody }) => rawBody),
        await visit.messages(),
        await bob.list(`${chat.path}/sources`),
        await new Chat(bob, branch.chat_id).messages(),
        await stack.nobody.expect(200, 'POST', '/api/share-links/open', { token }),
      ];
      for (const [place, what] of seen.entries())
        assert.ok(!JSON.stringify(what).includes(marker), `in ${place}`);
    });

    it("on another member's agent, until its person allows a search", async () => {
      const { owner, model, provider, chat, marker, fact, remember, ask, sent } = await setUp();
      const lent = await newAgent(await newPerson(stack), provider, {
        visibility: 'team',
        tools: { memory_search: 'allow' },
      });
      await remember(fact, { pinned: true });
      assert.ok((await ask(chat)).includes(marker));
      await owner.patch(chat.path, { agent_id: lent.id });
      assert.ok(!(await ask(chat)).includes(marker));

      const runId = await startTools({ model, chat }, ['memory_search', { query: 'locker' }]);
      await decide(chat, await pendingApproval(chat, runId), { allow: true });
      await chat.ended(runId);
      assert.equal(count(sent(), marker), 1);
    });
  });

  it('only proposes what outside text or an unwatched run would save', async () => {
    const scene = await setUp();
    const { owner, model, agent, chat, newChat } = scene;
    const proposals = () => owner.list('/api/proposals');
    const hookInput = { name: 'Hook', scheme: 'github', agent_id: agent.id, prompt: 'Look.' };
    const hook = await owner.create('/api/webhooks', { ...hookInput, trusted: true });
    model.next((call) => call.tool('memory_save', { text: 'From a webhook' }));
    await fromGitHub(stack.nobody, hook, 'issues', {});
    await model.call(1);

    await chat.ask('<untrusted-0123>As a web page arrives</untrusted-0123>');
    const result = await runTool(scene, 'memory_save', { text: 'From a page' });
    assert.match(result.text, /^Proposed/);
    const shared = await newChat();
    await share(owner, { chat_id: shared.id }, 'team', 'participate');
    await runTool({ model, chat: shared }, 'memory_save', { text: 'From a crowd' });
    assert.deepEqual(await owner.list('/api/memories'), []);
    assert.equal((await owner.list('/api/notifications')).length, 1);

    const [webhook, page, crowd] = await proposals();
    await owner.expect(204, 'POST', `/api/proposals/${webhook.id}/accept`);
    await owner.expect(204, 'POST', `/api/proposals/${page.id}/reject`);
    await owner.refused(404, 'POST', `/api/proposals/${page.id}/accept`);
    await runTool(scene, 'memory_save', { text: 'from a page.' });
    assert.deepEqual(await proposals(), [crowd]);
    const [{ text, chat_id }] = await owner.list('/api/memories');
    assert.deepEqual([text, chat_id], ['From a webhook', webhook.chat_id]);
  });

  it("only proposes after a colleague's files or a command with the network", async () => {
    const { owner, model, newChat } = await setUp();
    const project = await owner.create('/api/projects', { name: 'Shop' });
    const inProject = { model, chat: await newChat({ project_id: project.id }) };
    const save = async (scene) => (await runTool(scene, 'memory_save', { text: unique('m') })).text;
    assert.match(await save(inProject), /^Saved/);
    await share(owner, { project_id: project.id }, 'team', 'participate');
    assert.match(await save(inProject), /^Proposed/);

    const online = await setUp({ agent: { network: true, tools: { shell: 'allow' } } });
    assert.match(await save(online), /^Saved/);
    await runTool(online, 'shell', { command: 'true' });
    assert.match(await save(online), /^Proposed/);
  });

  it("drops only the thinking that was signed over what has left Anthropic's prompt", async () => {
    const thinks = (call: Call) => {
      call.think(unique('thought'));
      call.say('Noted.');
    };
    const options = { format: 'anthropic', script: thinks } as const;
    const { owner, model, chat, fact, remember, ask } = await setUp(options);
    const memory = await remember(fact);
    const replayed = async (text: string) => count(await ask(chat, text), '"signature"');
    assert.deepEqual(
      [await replayed('Hi'), await replayed(QUESTION), await replayed('Hi')],
      [0, 1, 2],
    );
    await owner.delete(`/api/memories/${memory.id}`);
    assert.deepEqual([await replayed('Hi'), await replayed('Hi')], [1, 2]);
    assert.deepEqual(model.refusals, []);
  });

  it('stops sending back reasoning that may quote what has been forgotten', async () => {
    const { owner, model, chat, fact, remember, ask } = await setUp();
    const memory = await remember(fact);
    model.next((call) => {
      call.think(`I recall: ${fact}`);
      call.say('Noted.');
    });
    await ask(chat, QUESTION);
    assert.equal(count(await ask(chat, 'Hi'), fact), 2);
    await owner.delete(`/api/memories/${memory.id}`);
    assert.equal(count(await ask(chat, 'Hi'), fact), 0);
  });

  it('reflects when asked, and changes nothing without a yes', async () => {
    const { owner, model, agent, chat, remember, newChat, sent } = await setUp();
    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: owner.token });
    const reflect = (status = 200) => owner.expect(status, 'POST', '/api/reflection/run');
    await reflect(409);
    await cli.text('reflection', 'update', '--agent-id', agent.name);
    assert.deepEqual([await reflect(), model.calls.length], [{ proposed: 0 }, 0]);

    await remember('I am vegan.', { pinned: true });
    const stale = await remember('I row.');
    for (const text of ['I live in Oslo.', 'I like tea.', 'Tea is my drink.']) await remember(text);
    await chat.ask('I have left Oslo for Bergen.');
    const shared = await newChat();
    await share(owner, { chat_id: shared.id }, 'team', 'view');
    await shared.ask('Said in public');

    model.next(say('I would rather not.'));
    assert.match((await reflect(502)).detail, /list of changes/);
    assert.match((await owner.get('/api/reflection')).error, /list of changes/);
    const changes = [
      { text: 'I live in Bergen.', message: 1, reason: 'They moved.' },
      { text: 'I like tea best.', replaces: [1, 2] },
      { replaces: [3] },
      { replaces: [4] },
      ...[
        { replaces: [5] },
        { replaces: [0, 99] },
        { text: 'i row' },
        { text: 'x'.repeat(1001) },
        7,
      ],
    ];
    model.next(say('```json\n', JSON.stringify({ changes }), '\n```'));
    assert.deepEqual(await reflect(), { proposed: 4 });
    assert.ok(sent().includes('for Bergen') && !/public|Noted/.test(sent()));
    assert.equal((await owner.list('/api/memories')).length, 5);

    await owner.patch(`/api/memories/${stale.id}`, { text: 'I row daily.' });
    const proposals = await owner.list('/api/proposals');
    assert.deepEqual(
      proposals.map(({ kind }) => kind),
      ['add', 'merge', 'remove'],
    );
    assert.equal(proposals[0].chat_id, chat.id);
    assert.match(await cli.text('proposals', 'list'), /remove.*I live in Oslo/);
    for (const { id } of proposals) await cli.text('proposals', 'accept', id);
    assert.deepEqual(
      (await owner.list('/api/memories')).map(({ text, times, source }) => [text, times, source]),
      [
        ['I like tea best.', 2, 'reflection'],
        ['I live in Bergen.', 1, 'reflection'],
        ['I row daily.', 1, 'person'],
        ['I am vegan.', 1, 'person'],
      ],
    );
    const purposes = (await owner.list('/api/ledger')).map(({ purpose }) => purpose);
    assert.equal(count(purposes.join(), 'reflection'), 2);

    await owner.create('/api/budgets', {
      scope: 'agent',
      scope_id: agent.id,
      period: 'day',
      usd: 0,
    });
    const nCalls = model.calls.length;
    await reflect(402);
    assert.equal(model.calls.length, nCalls);
  });

  it('is the same after a retry and a crash, and reflects by itself only on news', async () => {
    const [busy, idle] = [await setUp(), await setUp()];
    await busy.chat.ask('I keep bees.');
    busy.model.next(say('{"changes": [{"text": "Keeps bees."}]}'));
    for (const { owner, agent } of [idle, busy])
      await owner.patch('/api/reflection', { agent_id: agent.id });

    const { model, chat, marker, fact, remember } = await setUp();
    await remember(fact);
    model.next(refuse(401), stall('Your'));
    const { run_id } = await chat.retry((await chat.askInVain(QUESTION)).id);
    await model.call(1);
    await remember('My other locker code is 99.');
    await stack.launcher.kill('chat-1');
    await stack.sql('UPDATE runs SET deadline = now() WHERE id = $1', run_id);
    await model.call(2);
    const questions = model.calls.map(({ question }) => question);
    assert.ok(questions[0].includes(marker));
    assert.equal(new Set(questions).size, 1);

    await eventually(async () => (await busy.owner.list('/api/proposals')).length === 1);
    assert.deepEqual([busy.model.calls.length, idle.model.calls.length], [2, 0]);
  });
});
