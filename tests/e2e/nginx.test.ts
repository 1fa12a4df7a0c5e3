// What nginx does by itself: the web app's files, limits, its own errors and choosing a copy.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { open, read, type Headers } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

const MIB = 1024 * 1024;

async function accepts(path: string) {
  const socket = connect(path);
  await once(socket, 'connect');
  return socket.destroy();
}

describe('nginx', () => {
  const stack = useStack({ env: { COVEY_CHAT_COPIES: '2' } });
  const call = async (path: string, method = 'GET', headers: Headers = {}) =>
    read(await open(stack.url + path, method, headers));
  const announce = (path: string, bytes: number) =>
    call(path, 'POST', { 'content-length': String(bytes) });
  const upload = (bytes: number) =>
    stack.admin.request('POST', '/api/attachments', Buffer.alloc(bytes));

  it('serves the app for any page, and lets only hashed files be cached', async () => {
    const page = await call('/chats/anything');
    assert.equal(page.type, 'text/html');
    assert.equal(page.headers['cache-control'], 'no-cache');

    const script = /\/assets\/[^"]+\.js/.exec(page.text)![0];
    const packed = await call(script, 'GET', { 'accept-encoding': 'gzip' });
    assert.match(packed.headers['cache-control']!, /immutable/);
    assert.deepEqual(gunzipSync(packed.bytes), (await call(script)).bytes);

    const missing = await call('/assets/missing.js');
    assert.equal(missing.status, 404);
    assert.equal(missing.headers['cache-control'], undefined);

    for (const { headers } of [page, packed, missing, await call('/api/health')]) {
      assert.match(String(headers['content-security-policy']), /default-src 'self'/);
      assert.equal(headers['x-content-type-options'], 'nosniff');
    }
  });

  it('compresses for a proxy too', async () => {
    const script = /\/assets\/[^"]+\.js/.exec((await call('/')).text)![0];
    for (const path of [script, '/api/openapi.json']) {
      const socket = connect(Number(new URL(stack.url).port), '127.0.0.1');
      socket.write(`GET ${path} HTTP/1.0\r\nVia: 1.1 proxy\r\nAccept-Encoding: gzip\r\n\r\n`);
      const [head] = await once(socket, 'data');
      socket.destroy();
      assert.match(String(head), /^Content-Encoding: gzip/m, path);
    }
  });

  it('refuses a large body before it is sent, and names the limit', async () => {
    const json = await announce('/api/agents', 4 * MIB + 1);
    assert.deepEqual([json.status, json.type], [413, 'application/problem+json']);
    assert.match(json.body.detail, /4 MiB/);
    const uploads = 'attachments documents skills/import extensions/review folders/a/upload';
    for (const path of uploads.split(' '))
      assert.match((await announce(`/api/${path}?name=a`, 50 * MIB + 1)).body.detail, /50 MiB/);
    assert.match((await announce('/v1/chat/completions', 4 * MIB + 1)).body.error.message, /4 MiB/);
  });

  it('passes on the refusal of a large body that its service never read', async () => {
    // A service that waited for the rest of the body would give up only after 30 s.
    const answer = await Promise.race([upload(MIB), sleep(25_000, undefined, { ref: false })]);
    assert.equal(answer?.status, 422);
  });

  /** Sends the headers, and leaves the body to the test. */
  function begin(path: string, headers: Headers, localAddress = '127.0.0.1') {
    const sending = request(stack.url + path, { method: 'POST', headers, localAddress, agent: false });
    const answer = new Promise<IncomingMessage>((resolve) => sending.on('response', resolve)).then(read);
    sending.on('error', () => {}).flushHeaders();
    return { sending, answer };
  }
  const LARGE = { 'content-length': String(4 * MIB) };
  const CHUNKED = { 'transfer-encoding': 'chunked' };

  it("refuses a stranger's large body before it is sent", { timeout: 30_000 }, async () => {
    for (const path of ['/api/attachments?name=a', '/api/agents', '/api/tasks', '/mcp'])
      for (const headers of [LARGE, CHUNKED, { ...LARGE, authorization: 'Bearer wrong' }]) {
        const { sending, answer } = begin(path, headers);
        const refusal = await answer;
        assert.deepEqual([refusal.status, refusal.body.title], [401, 'Unauthorized']);
        assert.equal(refusal.headers['www-authenticate'], 'Bearer');
        sending.destroy();
      }
  });

  it('audits the refusal of a large body from a caller who has no role', async () => {
    const { id, token } = await newPerson(stack);
    await stack.sql("UPDATE users SET role = 'guest', email = NULL WHERE id = $1", id);
    const { sending, answer } = begin('/api/agents', { ...LARGE, authorization: `Bearer ${token}` });
    await answer;
    sending.destroy();
    const entries = await stack.sql('SELECT action FROM audit_log WHERE user_id = $1 AND action = $2', id, 'caller');
    assert.deepEqual(entries, [{ action: 'caller' }]);
  });

  it('asks no login for the body of an operation that needs none', async () => {
    const { paths } = (await call('/api/openapi.json')).body;
    const publics = Object.keys(paths).filter((path) => paths[path].post?.security?.length === 0);
    assert.ok(publics.includes('/api/login'));
    for (const path of publics) {
      const { sending, answer } = begin(path.replace('{id}', randomUUID()), CHUNKED);
      sending.end('{}');
      assert.notEqual((await answer).status, 401, `nginx/large-bodies.conf lacks ${path}`);
    }
  });

  it('takes no large body of unstated length with a GET', async () => {
    const get = request(`${stack.url}/api/health`, { headers: CHUNKED, agent: false });
    const [answer] = await once(get.on('error', () => {}).end(Buffer.alloc(120_000)), 'response');
    assert.equal((await read(answer)).status, 413);
  });

  it("stores only so many webhooks at once, and still takes the team's uploads", async (t) => {
    const path = `/api/hooks/${randomUUID()}`;
    const statuses: number[] = [];
    const hold = (n: number, address: string) =>
      range(n).map(() => {
        const { sending, answer } = begin(path, LARGE, address);
        void answer.then(({ status }) => statuses.push(status));
        t.after(() => sending.destroy());
      });
    hold(33, '127.0.0.1');
    await eventually(() => statuses.length > 0);
    assert.deepEqual(statuses, [429]);
    for (const i of range(3)) hold(32, `127.0.0.${i + 2}`);
    hold(1, '127.0.0.9');
    await eventually(() => statuses.length > 1);

    assert.equal((await stack.nobody.request('POST', path, {})).status, 404);
    const uploads = range(40).map(() =>
      begin('/api/attachments?name=a%3F+b.txt', { ...stack.admin.headers, ...CHUNKED }),
    );
    for (const { sending } of uploads) sending.end('a'.repeat(150_000));
    for (const { answer } of uploads) assert.equal((await answer).body.name, 'a? b.txt');
    assert.deepEqual(statuses, [429, 429]);
  });

  it('answers a malformed request with a problem', async () => {
    for (const [path, status] of [
      ['/api/%', 400],
      ['/.large/api/me', 404],
      ['/.caller', 404],
      [`/api/${'x'.repeat(9000)}`, 414],
    ] as const) {
      const { type, body } = await call(path);
      assert.deepEqual([type, body.status], ['application/problem+json', status]);
    }
  });

  it('skips a dead copy, answers 503 without any, and logs no query or cookie', async (t) => {
    const { chat } = await newScene(stack);
    t.after(() => stack.launcher.up('chat-1', 'chat-2').then(() => stack.ready()));

    await stack.launcher.down('chat-1');
    for (const i of range(4)) await chat.send(`Message ${i}`);

    await stack.launcher.down('chat-2');
    const search = await call('/api/search?q=private-words', 'GET', { cookie: 'private-cookie' });
    assert.deepEqual([search.status, search.body.status], [503, 503]);
    const models = await call('/v1/models');
    assert.deepEqual([models.status, models.body.error.type], [503, 'server_error']);
    assert.equal((await upload(5 * MIB)).status, 503);

    await eventually(() => stack.logs('nginx').includes('/v1/models'));
    assert.doesNotMatch(stack.logs(), /private-(words|cookie)/);
  });

  it('never hands a POST to a second copy once the first has taken it', async () => {
    const { agent } = await newScene(stack);
    const lock = await stack.connect();
    await lock.query('BEGIN; LOCK TABLE agents');
    const isHeld = async () =>
      (await stack.sql(`SELECT FROM pg_stat_activity WHERE wait_event = 'relation'`)).length > 0;

    // Only chat-1 can take it, but chat-2 is ready by the time that chat-1 dies.
    await stack.launcher.down('chat-2');
    await eventually(() => stack.admin.get('/api/tools'), 'chat-1 to answer');
    const post = stack.admin.request('POST', '/api/chats', { agent_id: agent.id });
    await eventually(isHeld);
    await stack.launcher.up('chat-2');
    await eventually(() => accepts(join(stack.home, 'run/sockets/chat-2.sock')));
    await stack.launcher.kill('chat-1');
    await lock.query('COMMIT');
    assert.equal((await post).status, 503);
  });
});
