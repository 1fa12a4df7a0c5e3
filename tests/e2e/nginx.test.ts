// What nginx does by itself: the web app's files, limits, its own errors and choosing a copy.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { open, read, type Headers } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newScene, range } from '../support/fixtures.ts';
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
    stack.nobody.request('POST', '/api/attachments?name=a', Buffer.alloc(bytes));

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
    assert.equal(answer?.status, 401);
  });

  it('answers a malformed request with a problem', async () => {
    for (const [path, status] of [
      ['/api/%', 400],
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
