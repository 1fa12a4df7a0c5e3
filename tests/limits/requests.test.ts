// The limits on a request, on a page of a list, and on what a chat holds or a listener is owed.

import assert from 'node:assert/strict';
import { before, describe } from 'node:test';
import { say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { open } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newBusyScene, newPerson, newScene, range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { KIB, MIB, trialsOn, whole } from './trials.ts';

describe('a limit on a request', () => {
  const stack = useStack();
  const { holds, get, post } = trialsOn(stack);
  let scene: Awaited<ReturnType<typeof newScene>>;

  before(async () => {
    scene = await newScene(stack, { script: say('Done.') });
  });

  holds('an address', [8 * KIB - 20, 80 * KIB], /414.*8 KiB/, (length) =>
    get('/api/agents?'.padEnd(length, '&')),
  );

  holds('a header', [8 * KIB - 20, 80 * KIB], /400.*8 KiB/, async (length) => {
    const client = stack.admin.with({ 'user-agent': 'a'.repeat(length) });
    const { status, text } = await client.request('POST', '/api/tokens', { name: 'a' });
    assert.equal(status, 201, text);
  });

  holds('a JSON body', [4 * MIB, 40 * MIB], /413.*4 MiB/, (size) =>
    post('/api/tokens', Buffer.from('{"name": "a"}'.padEnd(size))),
  );

  holds('a message', [MIB, 4 * MIB - 20], /413.*1 MiB/, async (size) => {
    const chat = await Chat.create(stack.admin, scene.agent.id);
    await chat.reply((await post(`${chat.path}/messages`, { text: 'a'.repeat(size) })).run_id);
  });

  function ping(size: number) {
    const padded = (a: string) =>
      JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping', params: { a } });
    return padded('a'.repeat(size - padded('').length));
  }

  holds('a message to /mcp', [4 * MIB, 40 * MIB], /4 MiB/, async (size) =>
    assert.deepEqual((await post('/mcp', Buffer.from(ping(size)))).result, {}),
  );

  holds('a line for `covey mcp`', [4 * MIB, 40 * MIB], /4 MiB/, async (size) => {
    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: stack.admin.token });
    const { stdout } = await cli.exits(0, ['mcp'], `${ping(size)}\n`);
    assert.deepEqual(JSON.parse(stdout).result, {}, stdout);
  });

  /** A field that a swarm lacks is only noticed once all of the YAML has been read. */
  async function readYaml(surplus: string, head = '') {
    const file = Buffer.from(`${head}---\nname: a\nsurplus: ${surplus}`);
    const cause = await stack.admin.refused(422, 'POST', '/api/swarms/validate', file);
    assert.match(cause, /surplus/, cause);
  }

  holds("YAML's levels", [16, 100_000], /more than 16 deep/, (levels) =>
    readYaml('['.repeat(levels - 1) + ']'.repeat(levels - 1)),
  );

  holds("YAML's values", [299_990, 2_000_000], /300,000 values/, (count) =>
    readYaml(`[${'0,'.repeat(count)}]`),
  );

  holds("YAML's directives", [100, 100_000], /%TAG at most 100/, (count) =>
    readYaml(
      '0',
      range(count)
        .map((i) => `%TAG !${i}! a\n`)
        .join(''),
    ),
  );

  holds(
    'a page of a list',
    [200, 2000],
    /at most 200/,
    async (limit) => {
      const member = await newPerson(stack);
      for (const i of range(200)) await member.create('/api/tasks', { title: `t${i}` });
      const { body, text } = await member.request('GET', `/api/tasks?limit=${limit}`);
      assert.equal(body.items?.length, limit, text);
    },
    { cpuMs: 4000 },
  );

  const BULK = {
    text: 'repeat($2, 1e5::int)',
    tool_calls: `json_build_array(json_build_object('id', 'a', 'name', 'a', 'arguments', repeat($2, 1e5::int)))`,
    details: `json_build_object('diff', repeat($2, 1e5::int))`,
  };

  for (const [column, bulk] of Object.entries(BULK))
    holds(
      `a page of messages with much ${column}`,
      [41, 200],
      /Cut at 42\./,
      async (count) => {
        const chat = await Chat.create(stack.admin, scene.agent.id);
        await stack.sql(
          `INSERT INTO messages (id, chat_id, owner_id, turn, version, role, text)
         SELECT gen_random_uuid(), $1, $2, 0, i, 'assistant', '' FROM generate_series(1, $3) i`,
          ...[chat.id, stack.admin.id, count],
        );
        await stack.sql('UPDATE chats SET version = $2 WHERE id = $1', chat.id, count);
        await stack.sql(`UPDATE messages SET ${column} = ${bulk} WHERE chat_id = $1`, chat.id, 'q');
        const pages = await stack.admin.pages(`${chat.path}/messages`);
        assert.equal(pages.flat().length, count);
        const listener = await chat.listen({ lastId: '0-0-0-0' });
        await eventually(() => listener.of('message').length === count);
        listener.close();
        whole(pages[0].length, count);
      },
      { cpuMs: 4000, overCpuMs: 4000 },
    );

  holds(
    "the attachments in a chat's history",
    [5, 15],
    /100 MiB/,
    async (count) => {
      const { chat } = await newScene(stack, { script: say('Done.'), contextTokens: 1e8 });
      const pdf = Buffer.alloc(20 * MIB, ' ');
      pdf.write('%PDF-1.4\n');
      const attachment_ids: string[] = [];
      while (attachment_ids.length < count)
        attachment_ids.push((await stack.admin.upload('a.pdf', pdf)).id);
      const { run_id } = await chat.send('Read these.', { attachment_ids });
      await chat.ended(run_id).catch(async (failure) => {
        await chat.ask('The chat goes on without them.');
        throw failure;
      });
    },
    { cpuMs: 8000, overCpuMs: 8000, mib: 600 },
  );

  holds(
    'a listener that falls behind',
    [15, 100],
    /Dropped/,
    async (mib) => {
      const { chat, listener } = await newBusyScene(stack, { script: say('Done.') });
      listener.close();
      const stream = await open(`${stack.url}${chat.path}/events`, 'GET', stack.admin.headers);
      for (const i of range(mib)) await chat.send(`${i}`.padEnd(MIB, '.'));
      await chat.send('The last word');
      let tail = '';
      try {
        for await (const chunk of stream)
          if ((tail = tail.slice(-20) + chunk).includes('The last word')) return;
      } finally {
        await stack.admin.delete(chat.path);
      }
      throw new Error('Dropped');
    },
    { cpuMs: 10_000, overCpuMs: 10_000, mib: 96 },
  );
});
