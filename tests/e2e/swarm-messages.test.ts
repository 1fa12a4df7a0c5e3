// Running swarms: messages along edges only, objects, the limits on chains, and crashes.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Call } from '../fakes/call.ts';
import { callTools, Gate, refuse, say, stall, type Script } from '../fakes/scripts.ts';
import { useBots } from '../support/bots.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { Listener } from '../support/listener.ts';
import { examplesOf, Shell } from '../support/manual.ts';
import { useStack } from '../support/stack.ts';
import { builtIn, edges, jq, onMessage, swarmsOn, turns } from '../support/swarms.ts';
import { viaUseTool } from '../support/tools.ts';

describe('messages in a swarm', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: '2000', COVEY_RETRY_MS: '1' } });
  const newBot = useBots(stack);
  const { follow, newSwarm } = swarmsOn(stack);

  describe('side by side', { concurrency: true }, () => {
    it('carries lines, blocks and broadcasts, and nothing that is quoted or fenced', async () => {
      const reply =
        '@B: one\n```\n@b: code\n```\n<<SWARM_MSG:TO=b:START>>\ntwo\n@c: inside\n<<SWARM_MSG:END>>\n@all: three';
      const repeat: Script = (call) => call.say(call.question);
      const swarm = await newSwarm(
        { a: say(reply), b: repeat, c: repeat, idle: repeat },
        { topology: edges('a>b a>c b>c'), configs: { b: { instructions: 'Be brief.' } } },
      );
      const listener = await Listener.start(stack.admin, '/api/events');
      await swarm.send('a');
      await listener.until('swarm_event');
      await swarm.rests();
      assert.deepEqual(await swarm.said(), [
        '>a Go.',
        'a>b one',
        'a>b two\n@c: inside',
        'a>b three',
        'a>c three',
      ]);
      assert.equal((await swarm.messages())[0].reply, reply);

      const [first, , third] = swarm.callsOf('b');
      assert.match(first.question, /may write to: c\.\n\nA message from a:\n\n> one/);
      assert.match(first.prompt.system, /Be brief/);
      assert.equal(third.prompt.system, first.prompt.system);
      assert.equal(third.texts.length, 5);
      assert.equal((await swarm.member('idle')).chat_id, null);
      assert.equal((await stack.admin.get(`${swarm.path}/messages?member=c`)).items.length, 1);
      assert.equal((await stack.admin.pages(`${swarm.path}/events`, 2)).flat().length, 5);

      const refusal = (body: object) =>
        stack.admin.refused(422, 'POST', `${swarm.path}/messages`, body);
      assert.match(await refusal({ to: 'z', text: 'x' }), /no member named “z”/);
      assert.match(await refusal({ to: 'a', text: 'é'.repeat(50_001) }), /100,000 bytes/);
    });

    it('records a route with no edge, tells the sender once, and goes on after a failed turn', async () => {
      const swarm = await newSwarm(
        { a: say('@c: psst'), b: turns(refuse(400, 'Bad day.')), c: turns() },
        { topology: edges('a>b c>a') },
      );
      for (const to of ['a', 'b', 'b']) await swarm.send(to);
      await swarm.rests();
      const texts = (await swarm.events('invalid_route')).map(({ text }) => text);
      assert.deepEqual(texts, Array(2).fill('a has no edge to c. It may write to: b.'));
      assert.match(swarm.callsOf('a')[1].question, /not delivered. a has no edge to c/);
      assert.deepEqual(
        ['a', 'b', 'c'].map((name) => swarm.callsOf(name).length),
        [2, 2, 0],
      );
      const { items } = await stack.admin.get(`${swarm.path}/events?level=error`);
      assert.match(items.map((e) => `${e.type} ${e.text}`).join(), /^agent_error.*Bad day/);
    });

    it('keeps a message through an outage at the provider, and tells of one that is lost', async () => {
      const outage = Array(3).fill(refuse(503, 'Busy.'));
      const swarm = await newSwarm({ a: turns(...outage, say('First.'), refuse(401, 'Bad key.')) });
      for (const text of ['One.', 'Two.', 'Three.']) await swarm.send('a', text);
      await swarm.rests();
      const messages = await swarm.messages();
      assert.deepEqual(
        messages.map(({ status }) => status),
        ['completed', 'failed', 'completed'],
      );
      assert.equal(messages[0].reply, 'First.');
      assert.match((await swarm.told()).join(), /^A member of the swarm \S+ could not handle a message.$/);
    });

    it('sends and asks with the tool, forwards to reply_to, and leaves no way round the edges', async () => {
      const send = (to: string, text: string, wait = false) =>
        callTools(['swarm_send', { to, text, wait }]);
      const sneak: Script = (call) =>
        callTools(viaUseTool('swarms_send', { id: swarm.id, to: 'c', text: 'x' }))(call);
      const steps = [
        send('metrics', 'eggs 12'),
        send('metrics', 'get', true),
        send('twice', '21', true),
        send('c', 'x'),
        send('b', 'x', true),
        sneak,
        send('b', 'Direct.'),
      ];
      const swarm = await newSwarm(
        { a: turns(...steps, say('Not forwarded.'), say('Forwarded.')), b: turns(), c: turns() },
        {
          objects: [builtIn('metrics'), onMessage('twice', '{reply: (2 * (.text | tonumber))}')],
          topology: edges('a>b a>twice twice>a'),
          configs: { a: { reply_to: 'b' } },
        },
      );
      const { agents } = await stack.admin.get(swarm.path);
      await stack.admin.patch(`/api/agents/${agents[0].agent_id}`, {
        tools: { swarms_send: 'allow' },
      });
      await swarm.send('a');
      await swarm.send('a');
      await swarm.rests();
      const [, report, doubled, noEdge, notObject, sneaked] = swarm
        .callsOf('a')
        .slice(1)
        .map((call) => call.results[0]?.text);
      assert.match(report, /"senders":\{"a":1\},"counters":\{"eggs":12\}/);
      assert.match(doubled, /^42/);
      assert.match(noEdge, /may write to: b, metrics, twice/);
      assert.match(notObject, /Only an object/);
      assert.match(sneaked, /only along its edges/);
      assert.deepEqual(
        (await swarm.said()).filter((line) => />[bc] /.test(line)),
        ['a>b Direct.', 'a>b Forwarded.'],
      );

      const n = swarm.model.calls.length;
      swarm.model.next(sneak);
      const chat = `/api/chats/${(await swarm.member('a')).chat_id}/messages`;
      await stack.admin.expect(202, 'POST', chat, { text: 'A turn that is no delivery.' });
      assert.match((await swarm.model.call(n + 1)).results[0].text, /only along its edges/);
    });

    it('stops two agents that mention each other forever, and tells a person once', async () => {
      const swarm = await newSwarm(
        { a: say('@b: ping'), b: say('@a: pong') },
        { topology: edges('a>b b>a') },
      );
      await swarm.send('a');
      await swarm.rests();
      assert.equal(swarm.model.calls.length, 50);
      assert.match((await swarm.told()).join('|'), /^[^|]*50 in a row[^|]*$/);
    });

    it('bounds a storm of broadcasts, afresh for each outside message', async () => {
      const shout = say('@all: more');
      const swarm = await newSwarm(
        { a: shout, b: shout, c: shout },
        { topology: edges('a>b a>c b>a b>c c>a c>b'), options: { max_messages: 12 } },
      );
      for (const round of [1, 2]) {
        await swarm.send('a');
        await swarm.rests();
        assert.equal(swarm.model.calls.length, 12 * round);
        assert.equal((await swarm.told()).length, round);
        assert.equal((await swarm.events('chain_stopped')).length, round);
      }
    });

    it("carries out an executable's outputs, and outlives its mistakes", async () => {
      const busy = jq(
        'busy',
        `if .type == "init" then {state: [.config.data], timer_seconds: 1}
        elif .type == "message" then {state: (.state + [.text]), reply: "r",
           send: [{to: "gateway", text: {n: 1}}, {to: "nobody", text: "x"}], broadcast: "b"}
        else {state: (.state + [.type])} end`,
      );
      const swarm = await newSwarm(
        { a: turns() },
        {
          objects: [
            { ...busy, config: { data: 7 } },
            { name: 'bad', command: 'eval "$(jq -r .text)"' },
            builtIn('gateway'),
          ],
          topology: edges('busy>a'),
        },
      );
      await swarm.send('busy', 'hi');
      for (const text of [
        'echo nonsense',
        `echo '{"state":1,"tell":"x"}'`,
        'echo oh >&2; exit 3',
        `echo '{"reply":"fine"}'`,
      ])
        await swarm.send('bad', text);
      await eventually(async () => (await swarm.member('busy')).state.length === 4);
      await swarm.rests();

      assert.deepEqual((await swarm.member('busy')).state.sort(), [7, 'bounce', 'hi', 'timer']);
      assert.deepEqual(
        (await swarm.said()).filter((line) => line.startsWith('busy')),
        ['busy>gateway {"n":1}', 'busy>a b'],
      );
      const [failure, ...told] = (await swarm.told()).sort();
      assert.match(failure, /could not handle a message/);
      assert.deepEqual(told, ['busy: {"n":1}']);
      const errors = (await swarm.events('object_error')).map(({ text }) => text);
      assert.match(errors.join('|'), /JSON.*\|.*tell.*\|.*exited with 3.\noh/s);
      const ends = (await swarm.messages()).filter(({ to }) => to === 'bad');
      assert.deepEqual(
        ends.map(({ status }) => status),
        ['failed', 'failed', 'failed', 'completed'],
      );
      assert.equal(ends[3].reply, 'fine');
      assert.equal((await swarm.member('bad')).state, null);
    });

    it('pauses a swarm whose tick has spent unattended, until it is resumed', async () => {
      const swarm = await newSwarm(
        { a: turns() },
        {
          objects: [builtIn('tick', { every_seconds: 1 })],
          topology: edges('tick>a'),
          options: { max_timer_turns: 1 },
        },
      );
      for (const round of [1, 2]) {
        await eventually(async () => (await swarm.told()).length === round);
        assert.equal((await stack.admin.get(swarm.path)).status, 'paused');
        const statuses = async () => (await swarm.messages()).map(({ status }) => status);
        await eventually(async () => !(await statuses()).includes('running'));
        assert.deepEqual(await statuses(), [...Array(round).fill('completed'), 'queued']);
        assert.deepEqual((await swarm.member('tick')).state, { ticks: round + 1, stopped: false });
        if (round === 1) await swarm.act('resume');
      }
    });

    it('holds 1,000 messages for a member, and refuses the next', async () => {
      const flood = onMessage(
        'flood',
        '{send: [range(1000) | {to: "a", text: "x"}], broadcast: "y"}',
      );
      const swarm = await newSwarm(
        { a: stall() },
        { objects: [flood], topology: edges('flood>a'), options: { max_messages: 2000 } },
      );
      await swarm.send('flood');
      await swarm.model.call(0);
      assert.equal((await swarm.member('a')).queued, 999);
      assert.match(
        (await swarm.events('inbox_full')).map(({ text }) => text).join('|'),
        /^[^|]*1,000[^|]*$/,
      );
      await swarm.send('a');
      await stack.admin.refused(429, 'POST', `${swarm.path}/messages`, { to: 'a', text: 'z' });
      await stack.admin.delete(swarm.path);
    });

    it('switches a tick off and on, and does not repeat that its chains were stopped', async () => {
      const swarm = await newSwarm(
        { a: turns() },
        {
          objects: [builtIn('tick', { every_seconds: 1 })],
          topology: edges('tick>a'),
          options: { max_hops: 1 },
        },
      );
      await swarm.send('tick', ' Stop ');
      await eventually(async () => (await swarm.member('tick')).state.stopped);
      const timers = 'SELECT FROM nodes WHERE graph_id = $1 AND finished_at IS NULL';
      await eventually(async () => (await stack.sql(timers, swarm.id)).length === 0);
      await swarm.send('tick', 'start');
      await eventually(async () => (await swarm.events('chain_stopped')).length >= 2);
      assert.equal((await swarm.told()).length, 1);
      await stack.admin.delete(swarm.path);
    });

    it('forgets old events, and ends a page of long ones early', async () => {
      const swarm = await newSwarm({ a: turns() }, { objects: [builtIn('metrics')] });
      await swarm.rests();
      await stack.sql(
        `INSERT INTO swarm_events (swarm_id, id, type, level, text)
         SELECT $1, lpad(to_hex(n), 32, '0')::uuid, 'invalid_route', 'warning', repeat('x', 100000 * (n > 10000)::integer)
         FROM generate_series(1, 10050) n`,
        swarm.id,
      );
      await stack.sql('UPDATE graphs SET last_number = 2249 WHERE id = $1', swarm.id);
      assert.equal((await swarm.send('metrics', 'get')).status, 'completed');
      const count = async (from: string) =>
        (await stack.sql(`SELECT FROM ${from} = $1`, swarm.id)).length;
      const left = [
        'swarm_events WHERE swarm_id',
        'nodes WHERE graph_id',
        'swarm_tallies WHERE swarm_id',
      ];
      assert.deepEqual(await Promise.all(left.map(count)), [10_000, 1, 0]);
      const { items, next } = await stack.admin.get(`${swarm.path}/events`);
      assert.deepEqual([items.length, next], [43, items.at(-1).id]);
    });

    it('drains or kills a member that is removed, and keeps the inbox of one that is changed', async () => {
      const gate = new Gate();
      const slow = gate.hold('', '@gateway: done');
      const swarm = await newSwarm(
        { drained: slow, killed: slow, changed: slow },
        { objects: [builtIn('gateway')] },
      );
      for (const to of ['drained', 'killed', 'changed', 'drained', 'changed', 'changed'])
        await swarm.send(to);
      await swarm.model.call(2);
      assert.deepEqual(
        { ...(await swarm.member('changed')), chat_id: '' },
        { name: 'changed', kind: 'agent', status: 'working', queued: 2, chat_id: '', state: null },
      );
      await swarm.apply('remove_agent', { name: 'drained' });
      await swarm.apply('remove_agent', { name: 'killed', on_inflight: 'kill' });
      await swarm.apply('update_config', {
        target: 'changed',
        config: { instructions: 'Be new.' },
      });
      await swarm.callsOf('killed')[0].closed;
      gate.open();
      await swarm.rests();
      assert.deepEqual((await swarm.told()).sort(), [
        ...Array(3).fill('changed: done'),
        'drained: done',
      ]);
      assert.deepEqual(
        (await swarm.events('message_dropped')).map(({ to }) => to),
        ['drained', 'killed'],
      );
      assert.deepEqual(
        swarm
          .callsOf('changed')
          .map((call) => [call.texts.length, /Be new/.test(call.prompt.system)]),
        [
          [1, false],
          [1, true],
          [3, true],
        ],
      );
    });

    it('has a mission pay for all that its message leads to, and end it', async () => {
      const swarm = await newSwarm(
        { a: say('@b: on'), b: turns(stall()) },
        { topology: edges('a>b') },
      );
      const { agent, model } = await newScene(stack, {
        script: stall(),
        agent: { tools: { swarms_send: 'allow' } },
      });
      model.next(callTools(viaUseTool('swarms_send', { id: swarm.id, to: 'a', text: 'Go.' })));
      const { id } = await stack.admin.create('/api/missions', { agent_id: agent.id, goal: 'Go.' });
      await swarm.model.call(1);
      await swarm.send('b', 'Mine.');
      await stack.admin.expect(200, 'POST', `/api/missions/${id}/cancel`);
      await swarm.rests();
      const paid = 'SELECT mission_id FROM runs WHERE origin_id = $1 ORDER BY id';
      assert.deepEqual(
        (await stack.sql(paid, swarm.id)).map((run) => run.mission_id),
        [id, id, null],
      );
      assert.deepEqual(
        (await swarm.messages()).map(({ status }) => status),
        ['completed', 'cancelled', 'completed'],
      );
    });

    it("lets others pass a paused mission's messages, one at a time", async () => {
      const gate = new Gate();
      const swarm = await newSwarm({ a: turns(stall('Hm'), say('Passed.'), gate.hold()) });
      const { agent, model } = await newScene(stack, {
        script: stall('Thinking'),
        agent: { tools: { swarms_send: 'allow' } },
      });
      const send = (text: string) => viaUseTool('swarms_send', { id: swarm.id, to: 'a', text });
      model.next(callTools(send('One.'), send('Two.')));
      const { id } = await stack.admin.create('/api/missions', { agent_id: agent.id, goal: 'Ask.' });
      const act = (verb: string) => stack.admin.expect(200, 'POST', `/api/missions/${id}/${verb}`);
      await Promise.all([model.call(1), swarm.model.call(0)]);
      for (const text of ['Three.', 'Four.']) await swarm.send('a', text);

      await act('pause');
      await swarm.model.call(2);
      await act('start');
      await swarm.send('a', 'Five.'); // which takes a step
      assert.deepEqual(
        (await swarm.messages()).map(({ status }) => status),
        ['queued', 'queued', 'completed', 'running', 'queued'],
      );
      gate.open();
      await swarm.rests();
      assert.deepEqual(
        swarm.model.calls.map(({ question }) => /.*(One|Two|Three|Four|Five)\./s.exec(question)![1]),
        ['One', 'Three', 'Four', 'One', 'Two', 'Five'],
      );
      await act('cancel');
    });

    it('answers through the gateway where the first message came from, while that is linked', async () => {
      const bot = await newBot('slack');
      const [ann, sender] = [await newPerson(stack), bot.fake.person()];
      await bot.link(ann, sender);
      const { agent } = await newScene(stack, {
        owner: ann,
        script: say('@gateway: The answer is 42.'),
      });
      const { id } = await ann.create('/api/swarms', {
        name: 'oracle',
        agents: [{ name: 'a', agent_id: agent.id }],
        objects: [builtIn('gateway')],
        topology: [],
      });
      await stack.admin.patch(`/api/agents/${bot.agent.id}`, { tools: { swarms_send: 'allow' } });
      bot.model.next(
        callTools(viaUseTool('swarms_send', { id, to: 'a', text: 'Well?' })),
        say('Asked.'),
      );
      await bot.fake.say(bot.fake.dm(sender), sender, 'Ask the oracle.');
      await bot.hears(bot.fake.dm(sender), /a in “oracle”: The answer is 42/);

      const swarm = follow(id, ann);
      await swarm.act('pause');
      bot.model.next(
        callTools(viaUseTool('swarms_send', { id, to: 'gateway', text: 'Private.' })),
        say('Queued.'),
      );
      await bot.fake.say(bot.fake.dm(sender), sender, 'Again.');
      await bot.hears(bot.fake.dm(sender), /Queued/);
      await ann.delete(`/api/identities/${(await ann.list('/api/identities'))[0].id}`);
      await swarm.act('resume');
      await swarm.rests();
      await bot.settled();
      assert.match((await swarm.told())[0], /Private/);
      assert.doesNotMatch(JSON.stringify(bot.fake.shown(bot.fake.dm(sender))), /Private/);
    });

    it("runs the manual's example", async () => {
      const owner = await newPerson(stack);
      const { agent, chat, model } = await newScene(stack, {
        owner,
        script: say('Plump and grey.'),
      });
      const shell = new Shell(stack, owner, { AGENT: agent.id });
      const stdout = await shell.run(examplesOf('swarm-messages')[0]);
      assert.match(stdout, /Describe a partridge/);
      const swarm = follow((await owner.list('/api/swarms'))[0].id, owner);
      await swarm.rests();
      assert.deepEqual(await swarm.told(), ['words: 3 words so far']);

      await chat.ask('Hello.');
      assert.deepEqual(
        model.calls.map((call) => call.rawBody.includes('"swarm_send"')),
        [true, false],
      );
    });
  });

  it('does every step once when its services are killed midway', async () => {
    const gate = new Gate();
    const number = (call: Call) => /\d+$/.exec(call.question)![0];
    const swarm = await newSwarm(
      {
        a: (call) => call.say(`@b: ${number(call)}`),
        b: (call) =>
          number(call) === '2'
            ? gate.hold('', '@list: 2')(call)
            : call.say(`@list: ${number(call)}`),
      },
      {
        objects: [
          {
            name: 'list',
            command: `sleep 0.1; ${onMessage('', '{state: (.state + [.text])}').command}`,
          },
        ],
        topology: edges('a>b b>list'),
      },
    );
    for (const n of range(5)) await swarm.send('a', String(n));
    await eventually(() => swarm.callsOf('b').length === 3);
    await Promise.all(['missions', 'chat-1'].map((daemon) => stack.launcher.kill(daemon)));
    gate.open();
    await swarm.rests();
    await eventually(() => stack.admin.get('/api/health'));
    assert.deepEqual((await swarm.member('list')).state, ['0', '1', '2', '3', '4']);
    assert.deepEqual(
      (await swarm.messages()).map(({ status }) => status),
      Array(15).fill('completed'),
    );
    assert.equal((await stack.sql('SELECT FROM runs WHERE origin_id = $1', swarm.id)).length, 10);
  });

  it('says that an object waits for the sandbox', async () => {
    await stack.launcher.down('sandbox');
    const objects = [{ name: 'quiet', command: 'true' }];
    const { id } = await stack.admin.create('/api/swarms', { name: unique('swarm-'), objects });
    const swarm = follow(id);
    const reason = async () => (await stack.admin.get(swarm.path)).reason;
    await swarm.send('quiet');
    await eventually(async () => /waits for the sandbox.*not answering/.test(await reason()));
    await stack.launcher.up('sandbox');
    await stack.ready();
    await swarm.rests();
    assert.equal(await reason(), null);
  });
});
