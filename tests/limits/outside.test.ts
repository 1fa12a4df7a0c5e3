// The limits on what MCP servers, extensions, coding agents and chat platforms bring.

import assert from 'node:assert/strict';
import { after, before, describe } from 'node:test';
import { callTools, say } from '../fakes/scripts.ts';
import { FakeMcpHttp } from '../fakes/mcp.ts';
import type { FakeTelegram } from '../fakes/telegram.ts';
import { PLATFORMS, useBots } from '../support/bots.ts';
import { newCodingScene, steps } from '../support/coding.ts';
import { eventually } from '../support/eventually.ts';
import { install, newPackage } from '../support/extensions.ts';
import { newPerson, range, unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { KIB, MIB, trialsOn, whole } from './trials.ts';

/** Gives each request whatever result the test has set. */
class ObligingMcp extends FakeMcpHttp {
  results: Record<string, (params) => object> = {};

  override async answer(message) {
    const result = this.results[message.method]?.(message.params);
    if (!result) return super.answer(message);
    return { jsonrpc: '2.0', id: message.id, result: { resultType: 'complete', ...result } };
  }
}

describe('a limit on an MCP server', () => {
  const server = new ObligingMcp('modern');
  const env = { COVEY_ALLOW_ADDRESSES: '' };
  before(async () => {
    env.COVEY_ALLOW_ADDRESSES = new URL((await server.start()).url).host;
  });
  after(() => server.stop());
  const stack = useStack({ env });
  const { holds, post } = trialsOn(stack);

  const tool = (name: string, description = '') => ({
    name,
    inputSchema: { type: 'object', description },
  });

  async function add(list: (params) => object) {
    server.results = { 'tools/list': list };
    const added = await post('/api/mcp-servers', { name: unique('s'), url: server.url });
    assert.ok(!added.error, added.error);
    return added;
  }

  holds('its tools', [2000, 40_000], /2000 tools/, async (count) => {
    const { tool_count } = await add(() => ({ tools: range(count).map((i) => tool(`t${i}`)) }));
    whole(tool_count, count);
  });

  holds('its pages of tools', [200, 1e9], /200 pages/, async (count) => {
    const { tool_count } = await add(({ cursor = '1' }) => ({
      tools: [tool(`t${cursor}`)],
      nextCursor: Number(cursor) < count ? `${Number(cursor) + 1}` : undefined,
    }));
    whole(tool_count, count);
  });

  holds("a tool's schema", [99_900, 5_000_000], /Cut at 1\./, async (size) => {
    const tools = [tool('small'), tool('large', 'a'.repeat(size))];
    whole((await add(() => ({ tools }))).tool_count, 2);
  });

  holds(
    'its message',
    [16 * MIB - KIB, 160 * MIB],
    /larger than/,
    async (size) => {
      const { id } = await add(() => ({ tools: [tool('a')] }));
      server.results['tools/call'] = () => ({ content: [{ type: 'text', text: 'a'.repeat(size) }] });
      const { content } = await post(`/api/mcp-servers/${id}/call`, { tool: 'a', arguments: {} });
      whole(content[0].text.length, size);
    },
    { mib: 128 },
  );
});

describe('a limit on a program', () => {
  const stack = useStack();
  const { holds, post } = trialsOn(stack);

  const review = (manifest: object) =>
    post('/api/extensions/review', newPackage('a', { manifest, files: { 'a.html': 'a' } }));

  holds("an extension's name", [24, 240], /at most 24/, (length) =>
    review({ name: 'a'.repeat(length) }),
  );

  holds("an extension's fields", [20, 200], /at most 20/, (count) =>
    review({ fields: range(count).map((i) => ({ name: `F${i}`, label: 'a' })) }),
  );

  holds("an extension's panels", [12, 120], /at most 12/, (count) =>
    review({ panels: range(count).map((i) => ({ name: `p${i}`, title: 'a', file: 'a.html' })) }),
  );

  holds("a hook's time", [30, 3000], /at most 30/, (hook_seconds) => review({ hook_seconds }));

  holds(
    "a person's extensions",
    [20, 200],
    /20 extensions/,
    async (count) => {
      const member = await newPerson(stack);
      for (const i of range(count)) await install(member, newPackage(`e${i}`, { tools: { a: '""' } }));
    },
    { cpuMs: 5000, overCpuMs: 5000 },
  );

  holds(
    "an extension's answer",
    [16 * MIB - KIB, 64 * MIB],
    /16 MiB/,
    async (size) => {
      const { id } = await install(stack.admin, newPackage(unique('e'), { tools: { a: `"a" * ${size}` } }));
      const { text } = await post(`/api/extensions/${id}/calls`, { tool: 'a', arguments: {} });
      whole(text.length, size);
    },
    { cpuMs: 5000, overCpuMs: 5000, mib: 160 },
  );

  async function takeTurn(...list: object[]) {
    const { chat } = await newCodingScene(stack);
    const { run_id } = await chat.send(steps(...list));
    await chat.ended(run_id);
    return chat.messages();
  }

  holds(
    "the result of a coding agent's tool",
    [MIB, 10 * MIB],
    /Cut at 1048576\./,
    async (size) => {
      const update = {
        sessionUpdate: 'tool_call',
        ...{ toolCallId: 'a', title: 'a', status: 'completed' },
        content: [{ type: 'content', content: { type: 'text', text: 'q' } }],
      };
      const { id } = (await takeTurn({ update, stretch: size })).find(({ role }) => role === 'tool');
      const { text } = await stack.admin.request('GET', `/api/messages/${id}/text`);
      whole(/q+/.exec(text)![0].length, size, text.includes('left out'));
    },
    { cpuMs: 4000, mib: 128 },
  );

  holds(
    "a coding agent's message",
    [16 * MIB - KIB, 160 * MIB],
    /16 MiB/,
    async (size) => {
      const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'q' } };
      const replies = (await takeTurn({ update, stretch: size })).slice(1);
      whole(replies.map(({ text }) => text).join('').length, size);
    },
    { cpuMs: 8000, overCpuMs: 5000, mib: 300 },
  );
});

describe('a limit on a chat platform', () => {
  const stack = useStack();
  const newBot = useBots(stack);
  const { holds } = trialsOn(stack);

  async function newDm(kind: string) {
    const bot = await newBot(kind);
    const sender = bot.fake.person();
    return { ...bot, sender, dm: bot.fake.dm(sender) };
  }

  const PART = { slack: 4000, discord: 2000, telegram: 4096 };
  const FILE_IN_MIB = { slack: 50, discord: 50, telegram: 20 };

  for (const kind of PLATFORMS) {
    holds(`a message on ${kind}`, [PART[kind], PART[kind] * 10], /Split/, async (length) => {
      const { fake, model, dm, sender, settled } = await newDm(kind);
      model.next(say('q'.repeat(length)));
      await fake.say(dm, sender, 'Hello');
      const parts = () => fake.shown(dm).map(({ text }) => text);
      await eventually(() => parts().join('').length === length);
      await settled();
      assert.equal(parts().length, 1, 'Split');
    });

    holds(
      `a file from ${kind}`,
      [FILE_IN_MIB[kind] * MIB, 2 * FILE_IN_MIB[kind] * MIB],
      RegExp(`left out.* ${FILE_IN_MIB[kind]} M`),
      async (size) => {
        const { fake, dm, sender } = await newDm(kind);
        const [name, content] = [`${unique('a')}.txt`, Buffer.alloc(size, 'a\n')];
        await fake.say(dm, sender, 'Look', { files: [{ name, content }] });
        const refusal = () => fake.shown(dm).find(({ text }) => text.includes('left out'))?.text;
        const stored = async () =>
          (await stack.sql('SELECT length(content) FROM attachments WHERE name = $1', name))[0];
        await eventually(() => fake.shown(dm).length);
        assert.ok(!refusal(), refusal());
        whole((await stored()).length, size);
      },
      { cpuMs: 8000, mib: 400 },
    );

    holds(`an approval's arguments on ${kind}`, [7900, 80_000], /inbox/, async (size) => {
      const { fake, model, agent, dm, sender, link } = await newDm(kind);
      await stack.admin.patch(`/api/agents/${agent.id}`, { tools: { shell: 'ask' } });
      await link(stack.admin, sender);
      model.next(callTools(['shell', { command: 'q'.repeat(size) }]));
      await fake.say(dm, sender, 'Go');
      const { text, buttons } = await eventually(() =>
        fake.shown(dm).find(({ text, buttons }) => buttons.length || text.includes('too long')),
      );
      assert.ok(buttons.length, text);
      const shown = fake.shown(dm).flatMap(({ text }) => text.match(/q{9,}/g) ?? []);
      whole(shown.join('').length, size);
    });
  }

  holds('the hours that a Telegram message has waited', [47, 480], /Dropped/, async (hours) => {
    const { fake, model, dm, sender, ask } = await newDm('telegram');
    const date = Math.floor(Date.now() / 1000) - hours * 3600;
    await (fake as FakeTelegram).write(dm as never, sender, { text: 'Stale', date });
    await ask(dm, sender, 'New');
    assert.ok(JSON.stringify(model.calls.at(-1)!.prompt.messages).includes('Stale'), 'Dropped');
  });
});
