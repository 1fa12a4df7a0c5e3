// The limits on a swarm's declaration, its log, its messages and its objects.

import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { say, stall, type Script } from '../fakes/scripts.ts';
import { eventually } from '../support/eventually.ts';
import { newScene, range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { STUCK_MS } from './gauge.ts';
import { KIB, MIB, trialsOn, whole } from './trials.ts';

const METRICS = { name: 'metrics', handler: 'metrics' };
const BUSY = { cpuMs: 15_000, overCpuMs: 15_000 };

const stack = useStack({ env: { COVEY_SWARM_AGENTS: '400' } });
const { holds, get, post } = trialsOn(stack);

async function newSwarm(fields: object) {
  const { id } = await post('/api/swarms', { name: 'a', ...fields });
  const path = `/api/swarms/${id}`;
  const open = "SELECT FROM nodes WHERE graph_id = $1 AND finished_at IS NULL AND data ? 'chain'";
  const database = await stack.connect();
  const rests = () =>
    eventually(
      async () => !(await database.query(`${open} LIMIT 1`, [id])).rowCount,
      'rest',
      STUCK_MS,
    );
  const send = (to: string, text = 'Go') => post(`${path}/messages`, { to, text });
  return {
    ...{ id, path, send },
    /** Throws the first trouble that comes of the message. */
    async settle(to: string, text?: string) {
      await send(to, text);
      await rests();
      const [trouble] = (await get(`${path}/events?level=warning`)).items;
      if (trouble) throw new Error(`${trouble.type}: ${trouble.text}`);
    },
    state: async (name: string) =>
      (await stack.admin.list(`${path}/members`)).find((member) => member.name === name).state,
  };
}

/** An object that answers each message with what this filter of jq gives. */
const jq = (name: string, filter: string) => ({
  name,
  command: `jq -c 'select(.type == "message") | ${filter}'`,
});

async function newAgents(count: number, script: Script) {
  const { model, agent } = await newScene(stack, { script });
  return { model, agents: range(count).map((i) => ({ name: `a${i}`, agent_id: agent.id })) };
}

describe("a limit on a swarm's declaration", () => {
  const withData = (data: unknown) =>
    post('/api/swarms', { name: 'a', objects: [{ name: 'o', command: 'true', config: { data } }] });

  holds('a config', [16 * KIB - 11, MIB], /16 KiB/, (size) => withData('a'.repeat(size)));

  holds("a config's levels", [8, 50], /more than 8 deep/, (depth) =>
    withData(range(depth - 2).reduce<unknown>((inner) => [inner], [])),
  );

  holds('a file', [4 * MIB, 40 * MIB], /4096 KiB|4 MiB/, (size) => {
    const file = `name: a\nobjects: [${JSON.stringify(METRICS)}]\n`.padEnd(size, '# a\n');
    return post('/api/swarms/declare', Buffer.from(file));
  });

  holds("a request's changes to members", [24, 400], /10000 times/, async (count) => {
    const { path } = await newSwarm({ agents: (await newAgents(1, say())).agents });
    const ops = range(count).map((i) => ({
      op: 'scale_agent_group',
      payload: { base_name: 'a0', target_count: i % 2 ? 1 : 400 },
    }));
    // Each adds or removes 399, of the 20 times 500 that this swarm is allowed.
    await post(`${path}/overlay`, { ops });
  });

  holds(
    'the log',
    [10_000, 100_000],
    /at most 10000 operations/,
    async (count) => {
      const { path } = await newSwarm({ objects: [METRICS] });
      const ops = range(500).map((i) => ({
        op: 'set_options',
        payload: { options: { width: i + 2 } },
      }));
      for (let i = 0; i < count / 500; i++) await post(`${path}/overlay`, { ops });
      assert.equal((await get(`${path}/snapshot?seq=${count - 1}`)).options.width, 500);
      await post(`${path}/checkpoint`, {});
      await post(`${path}/overlay`, { ops });
    },
    { cpuMs: 5000, overCpuMs: 5000 },
  );
});

describe('a limit on an object', () => {
  holds('its state', [256_000, 900_000], /at most 256,000 bytes/, async (size) => {
    const swarm = await newSwarm({ objects: [jq('o', `{state: ("a" * ${size - 2})}`)] });
    await swarm.settle('o');
    whole((await swarm.state('o')).length + 2, size);
  });

  const sends = (count: number, text: string, options = {}) =>
    newSwarm({
      objects: [jq('o', `{send: [range(${count}) | {to: "metrics", text: ${text}}]}`), METRICS],
      options,
    });

  holds(
    'its sends',
    [1000, 20_000],
    /at most 1000 items/,
    async (count) => {
      const swarm = await sends(count, '"a"', { max_messages: 20_000 });
      await swarm.settle('o');
      whole((await swarm.state('metrics')).messages, count);
    },
    { cpuMs: 10_000 },
  );

  holds('counters', [1000, 1001], /object_error: .*1,000 counters/, async (count) => {
    const swarm = await newSwarm({ objects: [METRICS] });
    await swarm.settle('metrics', 'c0 1');
    const counters = Object.fromEntries(range(count - 1).map((i) => [`c${i}`, 1]));
    await stack.sql(
      `UPDATE swarm_member_states SET state = $2
       WHERE member_id = (SELECT id FROM swarm_members WHERE swarm_id = $1)`,
      swarm.id,
      { messages: 1, senders: {}, counters },
    );
    await swarm.settle('metrics', 'c0 1');
    await swarm.settle('metrics', 'last 1');
    whole(Object.keys((await swarm.state('metrics')).counters).length, count);
  });

  holds(
    'the messages that one leads to',
    [500, 1000],
    /chain_stopped: .*500/,
    async (count) => {
      const swarm = await sends(count - 1, '"a"');
      await swarm.settle('o');
      whole((await swarm.state('metrics')).messages + 1, count);
    },
    { cpuMs: 5000, overCpuMs: 5000 },
  );
});

describe("a limit on a swarm's agents", () => {
  holds('hops', [50, 5000], /chain_stopped: .*50/, async (count) => {
    const { model, agents } = await newAgents(2, (call) =>
      call.say(model.calls.length < count ? '@all: Go' : 'Done.'),
    );
    const topology = [
      ['a0', 'a1'],
      ['a1', 'a0'],
    ];
    await (await newSwarm({ agents, topology })).settle('a0');
    whole(model.calls.length, count);
  });

  holds(
    'an inbox',
    [1000, 10_000],
    /1,000/,
    async (count) => {
      const { path, send } = await newSwarm({ agents: (await newAgents(1, say())).agents });
      await post(`${path}/pause`);
      for (let i = 0; i < count; i++) await send('a0');
    },
    BUSY,
  );

  holds(
    'members at work',
    [200, 400],
    /Cut at 200\./,
    async (count) => {
      const { model, agents } = await newAgents(count, stall());
      const { path, send } = await newSwarm({ agents });
      for (const { name } of agents) await send(name);
      await model.call(199);
      const members = await stack.admin.list(`${path}/members`);
      await stack.admin.delete(path);
      whole(members.filter(({ status }) => status === 'working').length, count);
    },
    { ...BUSY, mib: 200 },
  );

  holds(
    'the turns that timers cause',
    [200, 2000],
    /Paused/,
    async (count) => {
      const { model, agents } = await newAgents(50, say('Done.'));
      const command = `jq -c 'if .type == "message" then {timer_seconds: 1}
        elif .type == "timer" and .state < ${count} then {broadcast: "Go", state: (.state + 50), timer_seconds: 1}
        else {} end'`;
      const topology = agents.map(({ name }) => ['o', name]);
      const { path, send } = await newSwarm({
        agents,
        objects: [{ name: 'o', command }],
        topology,
      });
      await send('o');
      const isPaused = async () => (await get(path)).status === 'paused';
      await eventually(
        async () => model.calls.length === count || (await isPaused()),
        'turns',
        STUCK_MS,
      );
      assert.ok(model.calls.length <= 200);
      assert.ok(!(await isPaused()), 'Paused');
    },
    { ...BUSY, mib: 200 },
  );

  holds(
    "the agents that one timer's broadcast wakes",
    [200, 400],
    /more than 200 turns/,
    async (count) => {
      const { model, agents } = await newAgents(count, say('Done.'));
      const command = `jq -c '{message: {timer_seconds: 1}, timer: {broadcast: "Go"}}[.type] // {}'`;
      const topology = agents.map(({ name }) => ['o', name]);
      const objects = [{ name: 'o', command }];
      const { path, send } = await newSwarm({ agents, objects, topology });
      await send('o');
      const isPaused = async () => (await get(path)).status === 'paused';
      await eventually(async () => model.calls.length > 0 || (await isPaused()), 'turns', STUCK_MS);
      if (await isPaused()) {
        assert.equal(model.calls.length, 0);
        await post(`${path}/resume`);
      }
      await model.call(count - 1, STUCK_MS);
      const troubles = (await get(`${path}/events?level=warning`)).items;
      assert.ok(troubles.length <= 1);
      if (troubles.length) throw new Error(troubles[0].text);
    },
    { ...BUSY, mib: 200 },
  );

  async function shell(command: string) {
    const { model, agents } = await newAgents(1, (call) =>
      call.results.length
        ? call.say('Done.')
        : call.tool('shell', { command: `${command} && echo finished` }),
    );
    await (await newSwarm({ agents, objects: [METRICS] })).send('a0');
    const { question } = await model.call(1, STUCK_MS);
    if (!/finished$/m.test(question)) throw new Error(question.slice(-300));
  }

  const repeat = (count: number, command: string) =>
    shell(`for i in $(seq ${count}); do ${command} >/dev/null || exit; done`);

  // JSON takes two bytes for each of these quotes.
  const quotes = (bytes: number) =>
    `head -c ${bytes / 2} /dev/zero | tr '\\0' '"' | swarm-msg send metrics`;

  holds("a command's question", [192 * KIB - 100, 20 * MIB], /192 KiB|100,000 bytes/, (size) =>
    repeat(1, quotes(size)),
  );

  holds(
    "a command's questions",
    [1000, 10_000],
    /at most 1000 times/,
    (count) => repeat(count, 'swarm-msg list'),
    BUSY,
  );

  holds(
    'their bytes',
    [85, 850],
    /16 MiB/,
    (count) => repeat(count, quotes(192 * KIB - 100)),
    BUSY,
  );
});
