// The limits on how much goes on at once, at their defaults but for terminals.
// What is past one waits or is refused.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { after, before, describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { FakeMcpHttp } from '../fakes/mcp.ts';
import { Gate } from '../fakes/scripts.ts';
import { FakeVendor } from '../fakes/vendor.ts';
import { Chat } from '../support/chat.ts';
import type { Response } from '../support/client.ts';
import { Crew, spawn } from '../support/crew.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range, type Person } from '../support/fixtures.ts';
import { addServer } from '../support/mcp.ts';
import { newRelayScene, post as relayed } from '../support/relay.ts';
import { commandProcesses, runInside, SANDBOX_KEY } from '../support/sandbox.ts';
import { Stack, useStack } from '../support/stack.ts';
import { runTools, toolResults } from '../support/tools.ts';
import { holdTo, STUCK_MS } from './gauge.ts';
import { MIB, trialsOn, whole } from './trials.ts';

/** An MCP server with no tools, which is cheap to start. */
const LEAST_SERVER = [
  ...['jq', '--unbuffered', '-c'],
  `select(has("id")) | {jsonrpc: "2.0", id, result: {resultType: "complete",
     supportedVersions: ["2026-07-28"], capabilities: {}, tools: []}}`,
];

const upTo = (cpuMs: number, mib = 64) => ({ cpuMs, overCpuMs: cpuMs, mib });

/** Waits for so many to be under way, and gives how many are a moment later. */
async function levelled(least: number, count: () => number | Promise<number>) {
  await eventually(async () => (await count()) >= least, `${least} at once`, STUCK_MS / 3);
  await sleep(500);
  return count();
}

/** Sends the requests, which are held until `most` are left. Throws a refusal if there was one. */
async function admitted(most: number, requests: Promise<Response>[], release: () => unknown) {
  const early: Response[] = [];
  for (const request of requests) void request.then((response) => early.push(response));
  const refused = await levelled(requests.length - most, () => early.length);
  await release();
  const statuses = (await Promise.all(requests)).map(({ status }) => status);
  assert.equal(refused, requests.length - most);
  assert.deepEqual(
    statuses.sort(),
    range(requests.length).map((i) => (i < most ? 200 : 429)),
  );
  if (refused) throw new Error(early[0].text);
}

describe('a limit on what goes on at once', () => {
  const mcp = new FakeMcpHttp('modern');
  const env = {
    COVEY_SANDBOX_KEY: SANDBOX_KEY,
    COVEY_DRAIN_MS: '100',
    COVEY_SANDBOX_TERMINALS: '16',
  };
  const stack = useStack({ env });
  const { holds } = trialsOn(stack);
  const people: Person[] = [];

  before(async () => {
    await mcp.start();
    while (people.length < 12) people.push(await newPerson(stack));
  });
  after(() => mcp.stop());

  /** Who makes each of so many requests: one person, or everyone in turn. */
  const callers = (count: number, who: string) =>
    range(count).map((i) => people[who === 'one person' ? 0 : i % people.length]);
  const sides = (each: number, all: number) =>
    [
      ['one person', each],
      ['everyone', all],
    ] as const;

  async function lock(table: string) {
    const connection = await stack.connect();
    await connection.query(`BEGIN; LOCK TABLE ${table}`);
    const waiters = 'SELECT FROM pg_locks WHERE relation = $1::regclass AND NOT granted';
    return {
      held: async () => (await connection.query(waiters, [table])).rowCount!,
      release: () => connection.end(),
    };
  }

  for (const [who, most] of sides(2, 3))
    holds(
      `large uploads, of ${who}`,
      [most, 10 * most],
      RegExp(`Cut at ${most}\\.`),
      async (count) => {
        const { held, release } = await lock('attachments');
        const bytes = Buffer.alloc(4 * MIB + 1, 'a');
        const uploads = callers(count, who).map((person) => person.upload('a.txt', bytes));
        const taken = await levelled(most, held).finally(release);
        await Promise.all(uploads);
        whole(taken, count);
      },
      upTo(4000),
    );

  for (const [who, most] of sides(2, 6))
    holds(`exports, of ${who}`, [most, 10 * most], /6 exports .* 2 for one/, async (count) => {
      const { release } = await lock('ledger');
      const exports = callers(count, who).map((person) =>
        person.request('GET', '/api/ledger/export'),
      );
      await admitted(most, exports, release);
    });

  for (const [who, most] of sides(4, 12))
    holds(
      `requests that wait for an MCP server, of ${who}`,
      [most, 10 * most],
      /may have 4, and the server 12/,
      async (count) => {
        const { id } = await addServer(stack.admin, { url: mcp.url, scope: 'team' });
        const [gate, answer] = [new Gate(), mcp.answer];
        mcp.answer = (...message) => gate.opened.then(() => answer.apply(mcp, message));
        const calls = callers(count, who).map((person) =>
          person.request('POST', `/api/mcp-servers/${id}/call`, { tool: 'echo', arguments: {} }),
        );
        await admitted(most, calls, gate.open);
      },
      upTo(2000),
    );

  holds(
    "one person's requests that wait",
    [300, 3000],
    /may have 300/,
    async (count) => {
      const [person] = people;
      const { id: project_id } = await person.create('/api/projects', { name: 'a' });
      const { id } = await person.create('/api/terminals', {
        project_id,
        command: 'exec sleep 600',
      });
      const waits = range(count).map(() =>
        person.request('POST', '/api/terminals/wait', { ids: [id], wait_seconds: 50 }),
      );
      await admitted(300, waits, async () => {
        await stack.admin.get('/api/tools'); // they hold nobody else up
        for (const { pid } of commandProcesses(stack, 'sleep')) process.kill(pid);
      });
    },
    upTo(8000, 128),
  );

  const sleepers = () => commandProcesses(stack, 'sleep').length;

  for (const [who, most] of sides(8, 64))
    holds(
      `commands, of ${who}`,
      [most, 4 * most],
      RegExp(`Cut at ${most}\\.`),
      async (count) => {
        const leave = new AbortController();
        setMaxListeners(0, leave.signal);
        const commands = Promise.allSettled(
          callers(count, who).map(({ id }) =>
            runInside(stack, randomUUID(), 'exec sleep 600', { signal: leave.signal, person: id }),
          ),
        );
        const running = await levelled(most, sleepers).finally(() => leave.abort());
        await commands;
        await eventually(() => commandProcesses(stack).length === 0);
        whole(running, count);
      },
      upTo(8000),
    );

  for (const [who, most] of sides(4, 32))
    holds(
      `background commands, of ${who}`,
      [most, 4 * most],
      /may have 4, and the server 32/,
      async (count) => {
        const scene = await newScene(stack, { agent: { visibility: 'team' } });
        const [chats, refusals] = [[] as Chat[], [] as string[]];
        for (const person of callers(count / 4, who)) {
          chats.push(await Chat.create(person, scene.agent.id));
          const start = (i: number): [string, object] => [
            'shell',
            { command: `exec sleep 60${i}`, background: true },
          ];
          const results = await runTools({ ...scene, chat: chats.at(-1)! }, ...range(4).map(start));
          refusals.push(...results.filter(({ is_error }) => is_error).map(({ text }) => text));
        }
        const running = await levelled(most, sleepers);
        for (const chat of chats) await chat.client.delete(chat.path);
        await eventually(() => sleepers() === 0);
        assert.deepEqual([running, refusals.length], [most, count - most]);
        if (refusals.length) throw new Error(refusals[0]);
      },
      upTo(8000),
    );

  for (const [who, most] of sides(8, 64))
    holds(
      `servers' processes, of ${who}`,
      [most, 2 * most],
      RegExp(`Cut at ${most}\\.`),
      async (count) => {
        const paths: [Person, string][] = [];
        for (const person of callers(count, who)) {
          const { id, error } = await addServer(person, { command: LEAST_SERVER });
          assert.equal(error, null);
          paths.push([person, `/api/mcp-servers/${id}`]);
        }
        const running = commandProcesses(stack, 'jq').length;
        for (const [person, path] of paths) await person.delete(path);
        await eventually(() => commandProcesses(stack).length === 0);
        whole(running, count);
      },
      upTo(20_000),
    );

  holds(
    'terminals, of everyone',
    [16, 160],
    /the server 16/,
    async (count) => {
      const projects: [Person, string][] = [];
      try {
        for (const person of callers(count, 'everyone')) {
          const { id: project_id } = await person.create('/api/projects', { name: 'a' });
          projects.push([person, `/api/projects/${project_id}`]);
          await person.create('/api/terminals', { project_id, command: 'exec sleep 600' });
        }
      } finally {
        for (const [person, path] of projects) await person.delete(path);
      }
    },
    upTo(6000),
  );

  holds(
    "a coding agent's model calls",
    [8, 80],
    /Cut at 8\./,
    async (count) => {
      const [vendor, gate] = [await FakeVendor.start('m'), new Gate()];
      vendor.script = gate.hold('a', 'b');
      const scene = await newRelayScene(stack, vendor, 'anthropic');
      const call = relayed('/v1/messages', {
        model: 'm',
        max_tokens: 9,
        stream: true,
        messages: [],
      });
      const turn = await scene.start(`for i in $(seq ${count}); do echo "$(${call})" & done; wait`);
      const passed = await levelled(8, () => vendor.calls.length).finally(gate.open);
      await scene.chat.ended(turn.run_id).finally(() => vendor.stop());
      assert.equal((await turn.output()).filter((line) => line.endsWith(' 200 0')).length, count);
      whole(passed, count);
    },
    upTo(6000),
  );

  holds(
    "a chat's workers",
    [32, 200],
    /Cut at 32\./,
    async (count) => {
      const crew = new Crew();
      const gate = crew.hold('a');
      const { chat, model } = await newScene(stack, {
        script: crew.script,
        agent: { max_workers: 32 },
      });
      for (let sent = 0; sent < count; sent += 50) {
        const workers = range(Math.min(50, count - sent)).map(() => ({}));
        await stack.admin.create('/api/workers', { chat_id: chat.id, task: 'a', workers });
      }
      const running = await levelled(32, () => model.calls.length).finally(gate.open);
      await eventually(() => model.calls.length > count, 'all to end', STUCK_MS / 3);
      whole(running, count);
    },
    upTo(10_000),
  );

  holds(
    'the work that follows from one turn',
    [200, 1000],
    /at most 200 pieces/,
    async (count) => {
      const [owner, crew] = [await newPerson(stack), new Crew()];
      const { chat } = await newScene(stack, { owner, script: crew.script });
      crew.hold('a');
      // Each fleet is cancelled, so that the limit on open workers is not met first.
      crew.plan(
        'Go',
        ...range(count / 50)
          .flatMap((i) => [
            spawn({ task: 'a', context: `${i}`, workers: range(50).map(() => ({})) }),
            [
              'use_tool',
              {
                name: 'cancel_workers',
                arguments: { numbers: range(50).map((n) => 50 * Math.min(i, 3) + n + 1) },
              },
            ] as [string, object],
          ])
          .slice(0, 11),
      );
      const { run_id } = await chat.send('Go');
      await chat.ended(run_id);
      assert.equal((await owner.list('/api/workers')).length, 200);
      const refusal = (await toolResults(chat, run_id)).find(({ is_error }) => is_error);
      await owner.delete(chat.path);
      if (refusal) throw new Error(refusal.text);
    },
    upTo(8000),
  );

  // One crowd serves for both sides, since each run is dear.
  it('gives one person 3,072 of 4,096 places, and the rest of their runs in turn', async (t) => {
    const [gate, owner, database] = [new Gate(), await newPerson(stack), await stack.connect()];
    const { agent, model } = await newScene(stack, { owner, script: gate.hold() });
    const send = async () => {
      for (let i = 0; i < 512; i++) await (await Chat.create(owner, agent.id)).send('Hello');
    };
    async function crowd() {
      await Promise.all(range(8).map(send));
      assert.equal(await levelled(3072, () => model.calls.length), 3072);
      await (await newScene(stack)).chat.ask('Is there room for me?');
    }
    async function drain() {
      gate.open();
      const completed = "SELECT count(*) FROM runs WHERE owner_id = $1 AND status = 'completed'";
      await eventually(() => model.calls.length === 4096, 'all to begin', STUCK_MS / 2);
      const allEnded = async () =>
        (await database.query(completed, [owner.id])).rows[0].count === '4096';
      await eventually(allEnded, 'all to end', STUCK_MS / 2);
    }
    for (const work of [crowd, drain])
      t.diagnostic(await holdTo(stack, { cpuMs: 50_000, mib: 512 }, [[work.name, work]]));
  });
});

describe('a limit on copies of a service', () => {
  it('holds for 64 of chat', async () => {
    const stack = new Stack({ env: { COVEY_CHAT_COPIES: '64' } });
    try {
      const { chat } = await newScene(await stack.start());
      for (const i of range(64)) await chat.ask(`${i}`);
      assert.ok(stack.launcher.pidOf('chat-64'));
      await assert.rejects(stack.restart({ COVEY_CHAT_COPIES: '640' }), /COVEY_CHAT_COPIES .* 64/);
    } finally {
      await stack.stop();
    }
  });
});
