import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, describe, it } from 'node:test';
import { answerTo, callTools, Gate, refuse, say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { open, read } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { dialogue, newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { BIN } from '../support/launcher.ts';
import { useStack } from '../support/stack.ts';
import { agentCreation, decide, pendingApproval } from '../support/tools.ts';

const MODERN = '2026-07-28';
const META = {
  'io.modelcontextprotocol/protocolVersion': MODERN,
  'io.modelcontextprotocol/clientCapabilities': {},
};
const rpc = (method: string, params?: object, id: unknown = 1) => ({
  jsonrpc: '2.0',
  id,
  method,
  params,
});
const textOf = (result): string => result.content[0].text;

describe('Covey as an MCP server', () => {
  const stack = useStack();
  const clients: Client[] = [];
  after(() => Promise.all(clients.map((client) => client.close())));

  const transports = {
    HTTP: (token: string) =>
      new StreamableHTTPClientTransport(new URL(`${stack.url}/mcp`), {
        requestInit: { headers: { authorization: `Bearer ${token}` } },
      }),
    stdio: (token: string) =>
      new StdioClientTransport({
        command: join(BIN, 'covey'),
        args: ['mcp'],
        env: { COVEY_URL: stack.url, COVEY_TOKEN: token },
      }),
  };

  async function connect(token: string, transport = 'HTTP') {
    const client = new Client({ name: 'tests', version: '1' });
    clients.push(client);
    await client.connect(transports[transport](token));
    // Once it has the list, the SDK checks each result against its tool's schema.
    const names = (await client.listTools()).tools.map(({ name }) => name);
    const call = (name: string, args = {}, options = {}) =>
      client.callTool({ name, arguments: args }, undefined, options);
    const talk = async (name: string, args: object, options = {}) =>
      (await call(name, args, options)).structuredContent as Record<string, string>;
    const refusal = async (name: string, args = {}) => {
      const result = await call(name, args);
      assert.equal(result.isError, true, textOf(result));
      return textOf(result);
    };
    return { client, names, call, talk, refusal };
  }

  async function setUp(transport?: string) {
    const owner = await newPerson(stack);
    return {
      owner,
      ...(await newScene(stack, { owner })),
      ...(await connect(owner.token, transport)),
    };
  }

  async function post(body: object | string, headers = {}) {
    const bytes = Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
    return read(
      await open(`${stack.url}/mcp`, 'POST', { ...stack.admin.headers, ...headers }, bytes),
    );
  }

  for (const transport of Object.keys(transports)) {
    it(`lets the SDK ask an agent, go on, and call operations over ${transport}`, async () => {
      const { owner, agent, call, talk, client } = await setUp(transport);
      assert.deepEqual(
        JSON.parse(textOf(await call('agents_list'))),
        await owner.get('/api/agents'),
      );
      const first = await talk('ask_agent', {
        agent: agent.name.toUpperCase(),
        message: 'Hi 😀\nthere',
      });
      assert.deepEqual([first.status, first.text], ['completed', answerTo('Hi 😀\nthere')]);
      const second = await call('ask_agent', { chat_id: first.chat_id, message: 'More' });
      assert.equal(textOf(second), answerTo('More'));
      assert.deepEqual(
        await new Chat(owner, first.chat_id).texts(),
        dialogue('Hi 😀\nthere', 'More'),
      );
      assert.deepEqual(await talk('get_reply', { run_id: first.run_id }), first);

      const project = JSON.parse(textOf(await call('projects_create', { name: unique('p') })));
      const entries = await stack.sql(
        'SELECT action, address FROM audit_log WHERE user_id = $1 AND subject_id = ANY ($2) ORDER BY 1',
        owner.id,
        [project.id, first.chat_id],
      );
      assert.deepEqual(entries, [
        { action: 'chats create', address: '127.0.0.1' },
        { action: 'projects create', address: '127.0.0.1' },
      ]);
      await client.ping();
    });

    it(`holds no thread for slow runs, and loses none that is given up on, over ${transport}`, async () => {
      const { agent, model, call, talk, owner } = await setUp(transport);
      const gate = new Gate();
      model.script = gate.hold();
      const slow = await talk('ask_agent', { agent: agent.id, message: 'Slow', wait_seconds: 0 });
      assert.match(slow.text, /not finished.*get_reply/);

      // More of each than the service has request threads.
      let waiting = 0;
      const onprogress = () => waiting++;
      const replies = range(30).map(() =>
        talk('get_reply', { run_id: slow.run_id }, { onprogress }),
      );
      await eventually(() => waiting >= 30);
      for (const result of await Promise.all(range(30).map(() => call('chats_list'))))
        assert.ok(textOf(result).includes(slow.chat_id));

      const stop = new AbortController();
      const options = { signal: stop.signal, onprogress: () => stop.abort() };
      await assert.rejects(call('ask_agent', { chat_id: slow.chat_id, message: 'Next' }, options));
      gate.open();
      for (const { text } of await Promise.all(replies)) assert.equal(text, answerTo('Slow'));
      await eventually(async () =>
        (await new Chat(owner, slow.chat_id).texts()).includes(answerTo('Next')),
      );
    });
  }

  it("passes on an agent's question, a wait for approval and a failure", async () => {
    const { chat, model, provider, talk, refusal } = await setUp();
    const ask = (message: string) => talk('ask_agent', { chat_id: chat.id, message });
    model.next(callTools(['ask_human', { question: 'Which?' }]), say('Red it is.'));
    const question = await ask('Paint it');
    assert.deepEqual([question.status, question.text], ['waiting', 'Which?']);
    assert.deepEqual(await ask('Red'), { ...question, status: 'completed', text: 'Red it is.' });

    model.next(callTools(agentCreation({ chat, provider }).use), say('Made.'));
    const { run_id, text } = await ask('Make one');
    assert.match(text, /needs an approval/);
    const reply = talk('get_reply', { run_id });
    await decide(chat, await pendingApproval(chat, run_id), { allow: true });
    assert.equal((await reply).text, 'Made.');

    model.next(refuse(400));
    assert.match(await refusal('ask_agent', { chat_id: chat.id, message: 'x' }), /fake says no/);
  });

  it("gives each caller only their own rights, within their token's scopes", async () => {
    const { owner, agent, chat, names, call, talk, refusal } = await setUp();
    const message = 'Hello';
    const { run_id } = await talk('ask_agent', { chat_id: chat.id, message });
    assert.match(await refusal('ask_agent', { message }), /either agent/);
    assert.match(await refusal('chats_get', { id: '../users' }), /id/);
    for (const name of ['tokens_create', 'read_file']) {
      assert.ok(!names.includes(name));
      await assert.rejects(call(name), { code: -32602 });
    }

    const other = await connect(stack.admin.token);
    assert.match(await other.refusal('ask_agent', { agent: agent.id, message }), /No such agent/);
    assert.match(await other.refusal('ask_agent', { chat_id: chat.id, message }), /No such chat/);
    assert.match(await other.refusal('get_reply', { run_id }), /No such run/);
    assert.match(await other.refusal('chats_get', { id: chat.id }), /No such chat/);

    const scoped = async (...scopes: string[]) =>
      connect((await owner.create('/api/tokens', { name: 'scoped', scopes })).token);
    const viewer = await connect((await newPerson(stack, 'viewer')).token);
    for (const limited of [await scoped('read'), viewer]) {
      const listed = ['agents_list', 'ask_agent', 'projects_create'].filter((name) =>
        limited.names.includes(name),
      );
      assert.deepEqual(listed, ['agents_list']);
      assert.match(await limited.refusal('ask_agent', { chat_id: chat.id, message }), /This needs/);
      assert.match(await limited.refusal('projects_create', { name: 'No' }), /This needs/);
    }
    const talker = await scoped('chat');
    assert.equal(
      (await talker.talk('ask_agent', { agent: agent.name, message })).status,
      'completed',
    );
    const sender = await scoped('messages');
    assert.match(await sender.refusal('ask_agent', { agent: agent.name, message }), /This needs/);
  });

  it('speaks the modern era, and checks its headers', async () => {
    const modern = (method: string, params = {}, headers = {}) =>
      post(rpc(method, { _meta: META, ...params }), {
        'mcp-protocol-version': MODERN,
        'mcp-method': method,
        ...headers,
      });
    const { result } = (await modern('server/discover')).body;
    assert.deepEqual(
      [result.resultType, result.supportedVersions[0], result.capabilities, result.cacheScope],
      ['complete', MODERN, { tools: {} }, 'private'],
    );
    const named = { name: 'agents_list' };
    const encoded = `=?base64?${btoa(named.name)}?=`;
    const called = (await modern('tools/call', named, { 'mcp-name': encoded })).body.result;
    assert.deepEqual([called.resultType, called.isError], ['complete', false]);

    const future = { _meta: { ...META, 'io.modelcontextprotocol/protocolVersion': '2099-01-01' } };
    for (const [response, status, code] of [
      [await modern('tools/call', named), 400, -32020],
      [await modern('tools/list', {}, { 'mcp-method': 'tools/call' }), 400, -32020],
      [await modern('tools/list', future), 400, -32020],
      [await modern('tools/list', future, { 'mcp-protocol-version': '2099-01-01' }), 400, -32022],
      [await modern('tools/list', { _meta: {} }), 400, -32602],
      [await modern('ping'), 404, -32601],
      [await post(rpc('prompts/list')), 200, -32601],
      [await post(rpc('tools/list', { cursor: 'made up' })), 200, -32602],
      [await post('{"jsonrpc"'), 400, -32700],
      [await post([rpc('ping')]), 400, -32600],
      [await post(rpc('ping', {}, null)), 400, -32600],
      [await post(rpc('ping'), { authorization: 'Bearer wrong' }), 401, -32600],
    ] as const)
      assert.deepEqual([response.status, response.body.error.code], [status, code], response.text);
    assert.equal((await read(await open(`${stack.url}/mcp`))).status, 405);
  });

  it("refuses other sites' pages, even with a token", async () => {
    const from = async (headers: object) => (await post(rpc('ping'), headers)).status;
    assert.equal(await from({ origin: stack.url }), 200);
    assert.equal(await from({ origin: 'null' }), 403);
    assert.equal(await from({ origin: 'http://127.0.0.1:1' }), 403);
    assert.equal(await from({ origin: 'http://rebound.example', host: 'rebound.example' }), 403);
  });

  it('answers piped lines of either era, and says what is wrong with the rest', async () => {
    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: stack.admin.token });
    const lines = [
      rpc('tools/call', { name: 'agents_list', _meta: META }, 'a'),
      rpc('ping', {}, 'b'),
    ];
    const input = `\uFEFF${lines.map((line) => JSON.stringify(line)).join('\r\n\r\n')}\nnonsense`;
    const answers = async (from: Cli) =>
      (await from.exits(0, ['mcp'], input)).stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line))
        .map(({ id, result, error }) => `${id} ${error?.code ?? result.resultType}`)
        .sort();
    assert.deepEqual(await answers(cli), ['a complete', 'b undefined', 'undefined -32700']);
    assert.deepEqual(await answers(cli.with({ COVEY_TOKEN: 'wrong' })), [
      'a -32600',
      'b -32600',
      'undefined -32700',
    ]);
  });

  it('lists many tools in pages', async () => {
    const { client } = await connect(stack.admin.token);
    const listAll = async (cursor?: string): Promise<string[][]> => {
      const { tools, nextCursor } = await client.listTools({ cursor });
      return [tools.map(({ name }) => name), ...(nextCursor ? await listAll(nextCursor) : [])];
    };
    const before = (await listAll()).flat();
    await stack.sql(
      `INSERT INTO tools SELECT (json_populate_record(t, json_build_object('name', 'copy_' || i))).*
       FROM tools t, generate_series(0, 199) i WHERE name = 'agents_list'`,
    );
    const pages = await listAll();
    assert.deepEqual([pages[0].length, pages[1].length], [100, 100]);
    assert.deepEqual(
      pages.flat().sort(),
      [...before, ...range(200).map((i) => `copy_${i}`)].sort(),
    );
  });
});
