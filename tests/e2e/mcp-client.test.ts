import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { FakeMcpHttp, type Era } from '../fakes/mcp.ts';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range, unique, type Person } from '../support/fixtures.ts';
import { freePort, ROOT } from '../support/launcher.ts';
import {
  addServer,
  askFake,
  callServer,
  fakeCommand,
  installServer,
  script,
} from '../support/mcp.ts';
import { commandProcesses } from '../support/sandbox.ts';
import { share } from '../support/sharing.ts';
import { Stack } from '../support/stack.ts';
import {
  decide,
  pendingApproval,
  runTool,
  runTools,
  startTools,
  toolResults,
  viaUseTool,
} from '../support/tools.ts';

const EVERYTHING = 'node_modules/@modelcontextprotocol/server-everything/dist/index.js';
const pathOf = (server, rest = '') => `/api/mcp-servers/${server.id}${rest}`;

describe('the MCP client', () => {
  const page = createServer((_, response) =>
    response.setHeader('content-type', 'text/html').end('<script>document.write(6 * 7)</script>'),
  );
  const fakes: FakeMcpHttp[] = [];
  let stack: Stack, admin: Person, ann: Person, bob: Person, pageAddress: string;

  before(async () => {
    await once(page.listen(0, '127.0.0.1'), 'listening');
    pageAddress = `127.0.0.1:${(page.address() as AddressInfo).port}`;
    const env = { COVEY_SANDBOX_IDLE_SECONDS: '5', COVEY_SANDBOX_SERVERS: '16' };
    stack = new Stack({
      env: { ...env, COVEY_CHAT_COPIES: '2', COVEY_ALLOW_ADDRESSES: pageAddress },
    });
    await stack.start();
    admin = stack.admin;
    [ann, bob] = [await newPerson(stack), await newPerson(stack)];
  });
  after(async () => {
    page.close();
    for (const fake of fakes) fake.stop();
    await stack.stop();
  });

  async function remote(era: Era, fields = {}) {
    const fake = await new FakeMcpHttp(era).start();
    fakes.push(fake);
    return { fake, server: await addServer(admin, { url: fake.url, ...fields }) };
  }
  const toolsOf = async (person: Person, server) =>
    (await person.list(pathOf(server, '/tools'))).map(({ own_name }) => own_name);
  const fails = (person: Person, server, tool: string, args = {}) =>
    person.refused(502, 'POST', pathOf(server, '/call'), { tool, arguments: args });
  const giveKey = (person: Person, server, credentials: object) =>
    person.expect(200, 'POST', pathOf(server, '/credentials'), { credentials });
  const use = (server, tool: string, args = {}) => viaUseTool(`mcp_${server.name}_${tool}`, args);
  const allowing = (server, owner = admin, more = {}) =>
    newScene(stack, { owner, agent: { tools: { [`mcp_${server.name}_*`]: 'allow', ...more } } });
  const found = async (scene, query: string) =>
    (await runTool(scene, 'find_tools', { query })).text;

  describe('with real servers', { concurrency: true }, () => {
    async function checkEverything(person: Person, server) {
      assert.deepEqual([server.error, server.protocol], [null, '2025-11-25']);
      const [sum, image] = await runTools(
        await allowing(server, person),
        use(server, 'get-sum', { a: 20, b: 22 }),
        use(server, 'get-tiny-image'),
      );
      assert.match(sum.text, /is 42/);
      assert.equal(image.attachments[0].media_type, 'image/png');
    }

    it('works with server-everything as a command', async () => {
      const fields = { name: unique('s'), command: ['node', '/home/agent/everything.mjs'] };
      const prelude = `import { createRequire as r } from 'module'; const require = r(import.meta.url);`;
      const server = await installServer(stack, bob, fields, (home) =>
        writeFileSync(
          join(home, 'everything.mjs'),
          prelude + script(EVERYTHING).replace(/^#!.*/, ''),
        ),
      );
      await checkEverything(bob, server);
    });

    it('works with server-everything over HTTP, from the CLI', async (test) => {
      const PORT = String(await freePort());
      const program = [join(ROOT, 'tests', EVERYTHING), 'streamableHttp'];
      // Its SDK expects a global that Node.js 18 has only with this flag.
      const child = spawn(process.execPath, ['--experimental-global-webcrypto', ...program], {
        env: { PORT },
        stdio: ['ignore', 'ignore', 'pipe'],
      });
      test.after(() => child.kill('SIGKILL'));
      await once(child.stderr, 'data');
      const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: admin.token });
      const url = `http://127.0.0.1:${PORT}/mcp`;
      const server = await cli.json('mcp-servers', 'create', '--name', 'all', '--url', url);
      assert.match(
        await cli.text('mcp-servers', 'tools', server.id),
        /mcp_all_get-sum/,
        server.error,
      );
      await checkEverything(admin, server);
    });

    it("works with Covey's own /mcp", async () => {
      const credentials = { Authorization: `Bearer ${ann.token}` };
      const server = await addServer(admin, { url: `${stack.url}/mcp`, credentials });
      assert.deepEqual([server.error, server.protocol], [null, '2026-07-28']);
      const { name } = await ann.create('/api/projects', { name: unique('project') });
      assert.ok((await callServer(admin, server, 'projects_list')).content[0].text.includes(name));
    });

    it('gives agents a browser', async () => {
      const server = await installServer(stack, ann, { preset: 'browser' }, (home) => {
        const modules = join(ROOT, 'tests/node_modules/@playwright/mcp');
        cpSync(modules, join(home, 'mcp'), { recursive: true });
        mkdirSync(join(home, '.local/bin'), { recursive: true });
        const launcher = '#!/bin/sh\nexec node ~/mcp/cli.js "$@"';
        writeFileSync(join(home, '.local/bin/playwright-mcp'), launcher, { mode: 0o755 });
      });
      assert.equal(server.error, null);
      const [, snapshot, picture] = await runTools(
        await allowing(server, ann),
        use(server, 'browser_navigate', { url: `http://${pageAddress}/` }),
        use(server, 'browser_snapshot'),
        use(server, 'browser_take_screenshot'),
      );
      assert.match(snapshot.text, /: "?42"?\n/);
      assert.equal(picture.attachments[0].media_type, 'image/png');
    });
  });

  describe('in the sandbox', () => {
    it('keeps one process for each person, whichever copy asks', async () => {
      const server = await addServer(admin, { command: fakeCommand('modern'), scope: 'team' });
      assert.equal(server.protocol, '2026-07-28');
      const ann = await newPerson(stack);
      await giveKey(ann, server, { KEY: 'the-key-of-ann' });
      const delays = range(4).map((i) => ({ ms: 80 - i * 20, pad: 'é'.repeat(i * 150_000) }));
      const answers = await Promise.all(delays.map((args) => askFake(ann, server, 'slow', args)));
      assert.deepEqual(answers, delays);

      const [anns, admins] = [
        await askFake(ann, server, 'whoami'),
        await askFake(admin, server, 'whoami'),
      ];
      assert.deepEqual([anns.ends, admins.ends], ['ann', '']);
      assert.equal(anns.heard.filter((method) => method === 'tools/call').length, 5);
      for (const { pid } of commandProcesses(stack, 'bwrap'))
        for (const part of ['cmdline', 'environ'].map((name) => `/proc/${pid}/${name}`))
          assert.ok(!existsSync(part) || !readFileSync(part).includes('the-key-of-ann'));

      assert.match(await fails(ann, server, 'crash'), /code 3\.[^]*Dying with \[secret KEY]/);
      assert.notEqual((await askFake(ann, server, 'whoami')).run, anns.run);
      assert.match(await fails(ann, server, 'huge'), /over 16 MiB/);
      await admin.delete(pathOf(server));
    });

    it('falls back, remembers the era, cancels, and starts afresh after a change', async () => {
      const server = await addServer(ann, { command: fakeCommand('legacy') });
      const first = await askFake(ann, server, 'whoami');
      assert.deepEqual(first.heard.slice(0, 2), ['server/discover', 'initialize']);
      await ann.patch(pathOf(server), { credentials: { KEY: 'new' } });
      const second = await askFake(ann, server, 'whoami');
      assert.deepEqual([second.heard[0], second.key], ['initialize', 'new']);

      const scene = await allowing(server, ann);
      const runId = await startTools(scene, use(server, 'slow', { ms: 60_000 }));
      const heard = async () => (await askFake(ann, server, 'whoami')).heard;
      let asked = 1;
      const calls = async () => (await heard()).filter((method) => method === 'tools/call').length;
      await eventually(async () => (await calls()) > ++asked, 'the call to arrive');
      await scene.chat.cancel(runId);
      await eventually(async () => (await heard()).includes('notifications/cancelled'), 'a notice');
    });

    it('makes room by stopping what has idled longest, even for a fussy server', async () => {
      const person = await newPerson(stack);
      const add = (kind) => addServer(person, { command: fakeCommand(kind) });
      const runOf = async (server) => (await askFake(person, server, 'whoami')).run;
      const [busy, idle] = [await add('fussy'), await add('legacy')];
      const [idleRun, busyRun] = [await runOf(idle), await runOf(busy)];
      assert.equal((await add('modern')).error, null);
      assert.equal(await runOf(busy), busyRun);
      assert.notEqual(await runOf(idle), idleRun);
    });

    it('starts once for calls that come together', async () => {
      const server = await addServer(admin, { command: fakeCommand('fussy'), scope: 'team' });
      const answers = await Promise.all(range(3).map(() => askFake(bob, server, 'whoami')));
      assert.equal(new Set(answers.map(({ run }) => run)).size, 1);
      await admin.delete(pathOf(server));
    });

    it('says why a command does not start', async () => {
      const server = await addServer(bob, { command: ['no-such-program'] });
      const { ok, error } = await bob.expect(200, 'POST', pathOf(server, '/test'));
      assert.ok(!ok);
      assert.match(error, /code 127[^]*cannot run no-such-program/);
    });
  });

  describe('over HTTP', () => {
    it('lists every page in the modern era, and mirrors arguments into headers', async () => {
      const { fake, server } = await remote('modern');
      assert.deepEqual(
        [server.protocol, server.error, server.tool_count],
        ['2026-07-28', null, 10],
      );
      const tools = await toolsOf(admin, server);
      assert.ok(!tools.includes('bad-header') && !tools.includes('covey_hook_x'));
      await admin.refused(422, 'POST', pathOf(server, '/call'), { tool: 'covey_hook_x' });

      fake.heard = [];
      const region = ' 世界\r\nX-Key: forged';
      assert.deepEqual(await askFake(admin, server, 'echo', { region }), { region });
      assert.deepEqual(await askFake(admin, server, 'ré sumé'), {});
      assert.equal(await askFake(admin, server, 'again'), 'half');
      assert.deepEqual(fake.heard, Array(4).fill('tools/call'));
    });

    it('falls back, resumes streams, and follows a lost session or a change of era', async () => {
      const { fake, server } = await remote('legacy');
      assert.equal(server.protocol, '2025-06-18');
      const heard = async () => ((fake.heard = []), (await askFake(admin, server, 'whoami')).heard);
      assert.deepEqual(await heard(), ['tools/call']);
      fake.session = 'a-n-e-w-one';
      assert.deepEqual(await heard(), ['initialize', 'notifications/initialized', 'tools/call']);
      fake.era = 'modern';
      assert.deepEqual(await heard(), ['server/discover', 'tools/call']);
      fake.era = 'legacy';
      assert.equal((await heard())[0], 'initialize');
    });

    it('never repeats a call that the server may have made', async () => {
      const { fake, server } = await remote('modern');
      assert.match(await fails(admin, server, 'echo', { badly: true }), /Done, badly/);
      assert.match(await fails(admin, server, 'again', { stateless: true }), /more input/);
      assert.equal(fake.heard.filter((method) => method === 'tools/call').length, 2);
    });

    it('gives up at the limits of time and size, and tells the server', async () => {
      const [modern, legacy] = [
        await remote('modern', { timeout_seconds: 1 }),
        await remote('legacy', { timeout_seconds: 1 }),
      ];
      const late = [modern, legacy].map(({ server }) =>
        fails(admin, server, 'slow', { ms: 60_000 }),
      );
      for (const detail of await Promise.all(late)) assert.match(detail, /did not answer in time/);
      await eventually(() => modern.fake.abandoned === 1, 'the connection to close');
      assert.equal(legacy.fake.heard.at(-1), 'notifications/cancelled');
      await admin.patch(pathOf(modern.server), { timeout_seconds: 60 });
      assert.match(await fails(admin, modern.server, 'huge'), /larger than/);
    });

    it("keeps a member's server to public addresses, and says why a server fails", async () => {
      const { fake } = await remote('modern');
      fake.heard = [];
      assert.match((await addServer(ann, { url: fake.url })).error, /not on the public internet/);
      assert.deepEqual(fake.heard, []);
      const { error } = await addServer(ann, { url: `http://${pageAddress}/` });
      assert.match(error, /HTTP 200, and no MCP message/);
    });

    it("sends each person's own credentials, and only to where they were meant", async () => {
      const credentials = { 'X-Key': 'the-key-of-all' };
      const { server } = await remote('modern', { scope: 'team', credentials });
      assert.ok((await giveKey(ann, server, { 'X-Key': ' the-key-of-ann\n' })).has_own_credentials);
      const { key, ends } = await askFake(ann, server, 'whoami');
      assert.deepEqual([key, ends], ['[secret X-Key]', 'ann']);
      assert.equal((await askFake(bob, server, 'whoami')).ends, 'all');
      assert.ok((await toolsOf(ann, server)).includes('for-ann'));
      for (const other of [bob, admin])
        assert.ok(!(await toolsOf(other, server)).includes('for-ann'));
      assert.doesNotMatch((await stack.dump()) + stack.logs(), /the-key-of/);

      await admin.patch(pathOf(server), { credentials: { 'X-Other': 'kept apart' } });
      assert.equal((await askFake(bob, server, 'whoami')).ends, 'all');
      const { url } = (await remote('modern')).fake;
      await ann.refused(403, 'PATCH', pathOf(server), { url });
      assert.match(await admin.refused(422, 'PATCH', pathOf(server), { url }), /credentials again/);
      await admin.patch(pathOf(server), { url, credentials: {} });
      assert.equal((await askFake(ann, server, 'whoami')).ends, '');
      await admin.delete(pathOf(server));
    });

    it('lets nobody hold more than a few request threads', async () => {
      const { server } = await remote('modern');
      const call = { tool: 'slow', arguments: { ms: 500 } };
      const tries = range(10).map(() => admin.request('POST', pathOf(server, '/call'), call));
      const statuses = (await Promise.all(tries)).map(({ status }) => status);
      assert.deepEqual([...new Set(statuses)].sort(), [200, 429]);
    });

    it('refuses bad input by naming the cause', async () => {
      const url = `http://${pageAddress}/`;
      const cases: [object, RegExp][] = [
        [{}, /either url or command/],
        [{ url, name: 'My_Server' }, /lower-case/],
        [{ url: 'ftp://example.com' }, /^url: /],
        [{ url, credentials: { Host: 'a' } }, /sets the header Host/],
        [{ url, credentials: { Key: 'a\r\nHost: b' } }, /one line/],
        [{ command: ['true'], credentials: { 'A=B': 'c' } }, /only letters/],
      ];
      for (const [fields, cause] of cases)
        assert.match(
          await ann.refused(422, 'POST', '/api/mcp-servers', { name: 'a', ...fields }),
          cause,
        );
      await ann.refused(403, 'POST', '/api/mcp-servers', { name: 'a', url, scope: 'team' });
      const { token } = await ann.create('/api/tokens', { name: 'a', scopes: ['mcp-servers'] });
      const limited = ann.with({ authorization: `Bearer ${token}` });
      await limited.refused(403, 'POST', '/api/mcp-servers', { name: 'a', url });
    });
  });

  describe('for agents', () => {
    let server;
    before(async () => ({ server } = await remote('modern', { scope: 'team' })));

    it('finds a tool and asks first, also if the server calls it read-only', async () => {
      const scene = await newScene(stack, { owner: ann });
      assert.match(await found(scene, 'giraffe'), RegExp(`^mcp_${server.name}_whoami: Names`, 'm'));
      const runId = await startTools(scene, use(server, 'whoami'));
      const approval = await pendingApproval(scene.chat, runId);
      assert.equal(approval.tool, `mcp_${server.name}_whoami`);
      await decide(scene.chat, approval, { allow: true });
      await scene.chat.ended(runId);
      assert.match((await toolResults(scene.chat, runId))[0].text, /untrusted-[^]*"heard"/);
    });

    it("trusts that hint when told to, but not on another member's agent", async () => {
      await admin.patch(pathOf(server), { trust_hints: true });
      const own = await newScene(stack, { owner: ann });
      assert.equal((await runTools(own, use(server, 'whoami')))[0].is_error, false);
      await pendingApproval(own.chat, await startTools(own, use(server, 'echo')));

      const bobs = await allowing(server, bob);
      await share(bob, { agent_id: bobs.agent.id }, ann, 'participate');
      const chat = await Chat.create(ann, bobs.agent.id);
      await pendingApproval(chat, await startTools({ ...bobs, chat }, use(server, 'whoami')));
    });

    it('passes any schema, and brings back images, resources and errors', async () => {
      const scene = await allowing(server, ann, { [`mcp_${server.name}_huge`]: 'off' });
      const [odd, lacking, media, failed, off] = await runTools(
        scene,
        use(server, 'odd', { id: null, n: null, odd: [], 'x-more': 1 }),
        use(server, 'odd'),
        use(server, 'media'),
        use(server, 'fail'),
        use(server, 'huge'),
      );
      assert.ok(odd.text.includes('{"id":null,"odd":[],"x-more":1}'), odd.text);
      assert.match(lacking.text, /^Not run: id is required/);
      assert.match(
        media.text,
        /1.png is[^]*4 bytes of audio\/wav[^]*From a blob[^]*note:\/\/2[^]*"sum"/,
      );
      assert.equal(media.attachments[0].media_type, 'image/png');
      assert.ok(failed.is_error && failed.text.includes('No such row'));
      assert.match(off.text, /turned off/);
      assert.doesNotMatch(await found(scene, 'huge'), RegExp(`${server.name}_huge`));
    });

    it('shows a private server to nobody else, and nothing private in a shared chat', async () => {
      const own = (await remote('modern')).server;
      assert.ok(!(await found(await newScene(stack, { owner: ann }), own.name)).includes(own.name));
      await giveKey(admin, server, { 'X-Key': 'the-key-of-adm' });
      const scene = await allowing(own, admin, { [`mcp_${server.name}_*`]: 'allow' });
      assert.ok((await found(scene, own.name)).includes(own.name));

      await share(admin, { chat_id: scene.chat.id }, ann, 'view');
      assert.doesNotMatch(await found(scene, 'for adm'), RegExp(`${own.name}|for-adm`));
      const [hidden, team] = await runTools(scene, use(own, 'echo'), use(server, 'whoami'));
      assert.match(hidden.text, /^No such tool/);
      assert.match(team.text, /"ends":""/);
    });
  });

  it('stops every process once it is idle', () =>
    eventually(() => commandProcesses(stack).length === 0, 'the servers to stop'));
});
