// Swarms: declaring, the gate, the overlay and its replay, pausing and rehearsing.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { Gate, say } from '../fakes/scripts.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, newPerson, newScene, range } from '../support/fixtures.ts';
import { examplesOf, Shell } from '../support/manual.ts';
import { seededRandom } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const op = (name: string, payload: object) => ({ op: name, payload });
const scale = (base_name: string, target_count: number, more = {}) =>
  op('scale_agent_group', { base_name, target_count, ...more });
const stateOf = ({ agents, objects, topology, options }) => ({
  agents,
  objects,
  topology,
  options,
});

describe('the state of swarms', { concurrency: true }, () => {
  const stack = useStack();

  function follow({ id }, owner = stack.admin) {
    const path = `/api/swarms/${id}`;
    const message = async (sent) =>
      (await owner.list(`${path}/messages`)).find((m) => m.id === sent.id);
    const reaches = (sent, status: string) =>
      eventually(async () => {
        const found = await message(sent);
        return found.status === status && found;
      }, `a message to be ${status}`);
    const send = (to: string, text = 'Hello') => owner.create(`${path}/messages`, { to, text });
    return {
      id,
      path,
      message,
      reaches,
      send,
      ask: async (to: string) => (await reaches(await send(to), 'completed')).reply,
      act: (verb: string, body?: object) => owner.expect(200, 'POST', `${path}/${verb}`, body),
      apply: (...ops: object[]) => owner.expect(200, 'POST', `${path}/overlay`, { ops }),
      refuses: (...ops: object[]) => owner.refused(422, 'POST', `${path}/overlay`, { ops }),
    };
  }

  async function start(names: string[], fields = {}) {
    const scene = await newScene(stack, { script: say('Old.') });
    const agents = names.map((name) => ({ name, agent_id: scene.agent.id }));
    const input = { name: 'swarm', agents, topology: [], ...fields };
    return { ...scene, input, swarm: follow(await stack.admin.create('/api/swarms', input)) };
  }

  it("runs the manual's examples, as a rehearsal that calls no model", async () => {
    const owner = await newPerson(stack);
    const { model } = await newScene(stack, {
      owner,
      agent: { name: 'Helper', visibility: 'private' },
    });
    const shell = new Shell(stack, owner);
    const stdout = await shell.run(examplesOf('swarms').join(''));
    assert.match(stdout, /sorter → writer, writer → outbox/);
    assert.match(stdout, /3 +add_topology_edges/);

    const [summary, ...others] = await owner.list('/api/swarms');
    assert.deepEqual(
      [summary.n_agents, summary.n_objects, summary.rehearsal, others],
      [5, 1, true, []],
    );
    await eventually(async () => {
      const messages = await owner.list(`/api/swarms/${summary.id}/messages`);
      return (
        messages.filter(({ to, status }) => to === 'outbox' && status === 'completed').length === 3
      );
    });
    assert.equal(model.calls.length, 0);
    const spent = await stack.sql(
      'SELECT sum(nano_usd)::int FROM ledger WHERE user_id = $1',
      owner.id,
    );
    assert.deepEqual(spent, [{ sum: 0 }]);

    const again = await owner.create(
      '/api/swarms/declare',
      readFileSync(join(shell.folder, 'desk-now.json')),
    );
    assert.deepEqual(
      stateOf(again),
      stateOf(await owner.get(`/api/swarms/${summary.id}/snapshot?seq=1`)),
    );
  });

  it('rehearses a copy, which goes round a cycle once', async () => {
    const { swarm, model } = await start(['a', 'b'], {
      topology: [
        ['a', 'b'],
        ['b', 'a'],
      ],
    });
    const copy = follow(await stack.admin.create(`${swarm.path}/rehearse`, undefined));
    await copy.send('a');
    await eventually(async () =>
      /no further/.test((await stack.admin.list(`${copy.path}/messages`))[0].reply),
    );
    assert.equal((await stack.admin.list(`${copy.path}/messages`)).length, 3);
    assert.equal(model.calls.length, 0);
    assert.equal(await swarm.ask('a'), 'Old.');
  });

  it('holds seeds and operations to one cap, and applies all or none', async () => {
    const { swarm, input, agent } = await start(range(100).map((i) => `a${i}`));
    assert.deepEqual(await stack.sql('SELECT FROM chats WHERE graph_id = $1', swarm.id), []);
    assert.deepEqual(await stack.sql('SELECT FROM nodes WHERE graph_id = $1', swarm.id), []);

    const extra = { name: 'extra', agent_id: agent.id };
    const larger = { ...input, agents: [...input.agents, extra] };
    const tooMany = /101 agents, and a swarm may have at most 100/;
    assert.match(await stack.admin.refused(422, 'POST', '/api/swarms', larger), tooMany);
    assert.match(await swarm.refuses(op('add_agent', extra)), tooMany);

    const before = await stack.admin.get(swarm.path);
    assert.match(await swarm.refuses(op('remove_agent', { name: 'a1' }), scale('a0', 3)), tooMany);
    assert.deepEqual(await stack.admin.get(swarm.path), before);
    assert.deepEqual(await stack.admin.list(`${swarm.path}/overlay`), []);
  });

  it('lets a person have 200, however many are asked for at once', async () => {
    const ann = await newPerson(stack);
    const tiny = { name: 'Tiny', objects: [{ name: 'metrics', handler: 'metrics' }] };
    await stack.sql(
      `WITH g AS (INSERT INTO graphs (id, owner_id, face, width)
         SELECT gen_random_uuid(), $1, 'swarm', 1 FROM generate_series(1, 198) RETURNING id)
       INSERT INTO swarms (id, owner_id, name, rehearsal, seed, state, options)
       SELECT id, $1, 'Old', false, '{}', '{}', '{}' FROM g`,
      ann.id,
    );
    const answers = await Promise.all(range(5).map(() => ann.request('POST', '/api/swarms', tiny)));
    assert.deepEqual(answers.map(({ status }) => status).sort(), [201, 201, 429, 429, 429]);
  });

  it('names the limits on size', async () => {
    const { swarm } = await start(['a', 'b']);
    const object = (i: number, data = '') =>
      op('add_object', { name: `o${i}`, command: 'true', config: { data } });
    assert.match(await swarm.refuses(...range(101).map((i) => object(i))), /101 objects/);
    assert.match(await swarm.refuses(object(0, 'x'.repeat(17_000))), /16 KiB/);
    assert.match(
      await swarm.refuses(...range(100).map((i) => scale('a', i % 2 ? 1 : 99))),
      /4000 times/,
    );

    const names = range(100).map((i) => `o${i}`);
    const edges = names.flatMap((name) => [
      ['a', name],
      [name, 'a'],
    ]);
    const crowd = [...range(100).map((i) => object(i)), op('add_topology_edges', { edges })];
    const mesh = op('add_topology_edges', {
      edges: names.map((name) => [name, name]).concat([['a', 'b']]),
    });
    assert.match(
      await swarm.refuses(
        ...crowd,
        mesh,
        scale('a', 99),
        op('add_topology_edges', { edges: names.map((name) => ['b', name]) }),
      ),
      /20001 edges/,
    );
  });

  it("refuses others' agents and projects, and says where a file is wrong", async () => {
    const member = await newPerson(stack);
    const { agent, provider } = await newScene(stack, { agent: { visibility: 'private' } });
    const own = await newAgent(member, provider);
    const project = await stack.admin.create('/api/projects', { name: 'Closed' });
    const file = (more: string) => Buffer.from(`name: x\nagents:\n- name: a\n  agent: ${more}\n`);
    for (const verb of ['validate', 'declare'])
      for (const [more, cause] of [
        [agent.name, /^agents\[0\]: There is no agent/],
        [agent.id, /^agents\[0\]: There is no agent/],
        [`${own.name}\nproject_id: ${project.id}`, /no project/],
        [`${own.name}\n  backend: local`, /agents\[0\].backend is not a field/],
        [`${own.name}\ntopology: [[a, b]]`, /^topology: There is no member named b/],
        [`&a ${own.name}\noptions: [*a, *a]`, /alias \(\*\) in line 5/],
      ] as const)
        assert.match(await member.refused(422, 'POST', `/api/swarms/${verb}`, file(more)), cause);

    const valid = await member.expect(
      200,
      'POST',
      '/api/swarms/validate',
      file(`${own.name.toUpperCase()}\nobjects:`),
    );
    assert.equal(valid.agents[0].agent_id, own.id);
    assert.deepEqual(await member.list('/api/swarms'), []);
  });

  it('stores what replaying its log gives, across a checkpoint and under racing requests', async () => {
    const { swarm, agent } = await start(['a', 'b'], { topology: [['a', 'b']] });
    const random = seededRandom('overlay');
    const name = () => ['a', 'b', 'c', 'a_1', 'a_2', 'b_1'][random(6)];
    const makers = [
      () => op('add_agent', { name: name(), agent_id: agent.id }),
      () => op('add_object', { name: name(), handler: 'metrics' }),
      () => op(random(2) ? 'remove_agent' : 'remove_object', { name: name() }),
      () => op('add_topology_edges', { edges: [[name(), name()]] }),
      () => op('remove_topology_edges', { edges: [[name(), name()]] }),
      () => op('update_config', { target: name(), config: { instructions: name() } }),
      () => op('set_options', { options: { max_hops: 1 + random(9) } }),
      () => scale(name(), 1 + random(3)),
    ];
    async function attempt() {
      const ops = range(1 + random(2)).map(() => makers[random(makers.length)]());
      const { status, text } = await stack.admin.request('POST', `${swarm.path}/overlay`, { ops });
      assert.ok(status === 200 || status === 422, text);
    }
    await Promise.all(
      range(3).map(async () => {
        for (let i = 0; i < 30; i++) await attempt();
      }),
    );

    const live = await stack.admin.get(swarm.path);
    const replayed = async () =>
      stateOf(await stack.admin.get(`${swarm.path}/snapshot?seq=${live.seq}`));
    const logged = async () =>
      (await stack.admin.pages(`${swarm.path}/overlay`, 7)).flat().map(({ seq }) => seq);
    assert.deepEqual(await replayed(), stateOf(live));
    assert.deepEqual(
      await logged(),
      range(live.seq).map((i) => i + 1),
    );

    const sorted = (rows: unknown[]) => rows.map((row) => JSON.stringify(row)).sort();
    const rows = async (sql: string) =>
      sorted((await stack.sql(`${sql} WHERE swarm_id = $1`, swarm.id)).map(Object.values));
    assert.deepEqual(
      await rows('SELECT from_name, to_name FROM swarm_edges'),
      sorted(live.topology),
    );
    assert.deepEqual(
      await rows('SELECT name, agent_id, config FROM swarm_members'),
      sorted([...live.agents, ...live.objects].map((m) => [m.name, m.agent_id, m.config])),
    );

    assert.deepEqual(await swarm.act('checkpoint', { seq: 5 }), { ...live, seed_seq: 5 });
    assert.deepEqual(await replayed(), stateOf(live));
    assert.equal((await logged())[0], 6);
    assert.match(await stack.admin.refused(422, 'GET', `${swarm.path}/snapshot?seq=4`), /from 5/);
    await swarm.act('checkpoint');
    assert.deepEqual([await replayed(), await logged()], [stateOf(live), []]);
  });

  it('drains or kills the turns of those that it scales away', async () => {
    const { swarm, model } = await start(['w_1', 'w_2', 'w_3']);
    const gate = new Gate();
    const slow = async (call) => gate.opened.then(() => call.say('Done.'));
    model.next(slow, slow);
    const [drained, killed] = [await swarm.send('w_2'), await swarm.send('w_3')];
    await eventually(() => model.calls.length === 2);
    await swarm.apply(scale('w', 2, { on_inflight: 'kill' }), scale('w', 1));
    gate.open();
    await swarm.reaches(killed, 'cancelled');
    assert.equal((await swarm.reaches(drained, 'completed')).reply, 'Done.');
    await swarm.act('scale', { base_name: 'w', target_count: 2 });
    assert.equal(await swarm.ask('w_2'), 'Old.');
  });

  it('passes the messages of those that it scales away to those that stay', async () => {
    const { swarm, model } = await start(['w', 'next'], { topology: [['w', 'next']] });
    const gate = new Gate();
    model.next(async (call) => gate.opened.then(() => call.say('@next: Late.')));
    const sent = [await swarm.send('w'), await swarm.send('w')];
    await eventually(() => model.calls.length === 1);
    await swarm.act('pause');
    await swarm.apply(scale('w', 3));
    sent.push(await swarm.send('w_3'), await swarm.send('w_2'), await swarm.send('w_1'));
    await swarm.apply(scale('w', 2), scale('w', 1));
    gate.open();
    await swarm.act('resume');

    for (const message of sent) assert.equal((await swarm.reaches(message, 'completed')).to, 'w_1');
    const [late] = await stack.admin.list(`${swarm.path}/messages?member=next`);
    assert.equal((await swarm.reaches(late, 'completed')).from, 'w_1');
    assert.equal(model.calls.length, 6);
  });

  it('keeps messages while paused, for the agent that has been swapped in', async () => {
    const { swarm, agent } = await start(['a'], { topology: [['a', 'a']] });
    const next = await newScene(stack, { script: say('New.') });
    assert.equal(await swarm.ask('a'), 'Old.');
    assert.equal((await swarm.act('pause')).status, 'paused');
    const sent = await swarm.send('a');
    const bump = op('bump_package', {
      target: 'a',
      field: 'agent_id',
      from: agent.id,
      to: next.agent.name,
    });
    await swarm.apply(bump);
    assert.match(await swarm.refuses(bump), /from is not the present agent_id/);
    assert.equal((await swarm.message(sent)).status, 'queued');
    await swarm.act('resume');
    assert.equal((await swarm.reaches(sent, 'completed')).reply, 'New.');

    await stack.admin.delete(swarm.path);
    await stack.admin.refused(404, 'GET', swarm.path);
    assert.deepEqual(await stack.sql('SELECT FROM swarm_edges WHERE swarm_id = $1', swarm.id), []);
  });

  it("hands a command's state to the next, or restarts it", async () => {
    const adding = (n: number) =>
      `jq -c '{state: ((.state // 0) + if .type == "message" then ${n} else 0 end)}'`;
    const { swarm } = await start([], { objects: [{ name: 'sum', command: adding(1) }] });
    async function sumAfter(from: number, to: number, migration: string) {
      await swarm.apply(
        op('bump_package', {
          target: 'sum',
          field: 'command',
          from: adding(from),
          to: adding(to),
          migration,
        }),
      );
      await swarm.ask('sum');
      return (await stack.admin.list(`${swarm.path}/members`))[0].state;
    }
    await swarm.ask('sum');
    assert.equal(await sumAfter(1, 10, 'state_migrate'), 11);
    assert.equal(await sumAfter(10, 100, 'restart'), 100);
  });
});
