import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { Chat } from '../support/chat.ts';
import { range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

describe('a newcomer, step by step', () => {
  const stack = useStack({ admin: false });
  const account = (n = 0) => ({
    token: new URL(stack.setupLink!).hash.slice(1),
    email: `first${n}@example.com`,
    name: 'First',
    password: 'a long password',
  });
  let admin;

  it('is told that set-up is needed, and can do nothing else', async () => {
    assert.deepEqual(await stack.nobody.get('/api/setup'), { needed: true });
    await stack.nobody.refused(401, 'GET', '/api/agents');
  });

  it('cannot become admin without the token in the link', async () => {
    for (const token of ['wrong', account().token.slice(0, -1), `${account().token}0`]) {
      const { status } = await stack.nobody.request('POST', '/api/setup', { ...account(), token });
      assert.ok([401, 403].includes(status), `Got ${status}`);
    }
    assert.deepEqual(await stack.sql('SELECT 1 FROM users'), []);
  });

  it('does not use up the link with a short password', async () => {
    const short = { ...account(), password: 'short' };
    assert.match(await stack.nobody.refused(422, 'POST', '/api/setup', short), /password/);
    assert.deepEqual(await stack.nobody.get('/api/setup'), { needed: true });
  });

  it('makes one admin, logged in, when the link is used several times at once', async () => {
    const responses = await Promise.all(
      range(6).map((n) => stack.nobody.request('POST', '/api/setup', account(n))),
    );
    const winners = responses.filter(({ status }) => status === 201);
    assert.equal(winners.length, 1);
    admin = stack.nobody.withCookie(winners[0]);
    assert.equal(winners[0].body.role, 'admin');
    assert.deepEqual(await admin.list('/api/users'), [winners[0].body]);
  });

  it('rehearses with the scripted provider, which needs no key and says what it is', async () => {
    const preset = (await admin.list('/api/presets')).find(({ kind }) => kind === 'scripted');
    assert.match(preset.label, /scripted/i);
    const provider = await admin.create('/api/providers', { kind: 'scripted' });
    const [{ name, description, personality, instructions }] = await admin.list('/api/starters');
    const agent = await admin.create('/api/agents', {
      ...{ name, description, personality, instructions },
      provider_id: provider.id,
      model: provider.models[0].id,
    });

    const chat = await Chat.create(admin, agent.id);
    const listener = await chat.listen();
    const reply = await chat.ask('Hello');
    await listener.untilRun(reply.run_id);
    assert.notEqual(reply.text, '');
    assert.equal(listener.text(reply.run_id), reply.text);
    const { usd, unpriced } = await chat.get();
    assert.deepEqual({ usd, unpriced }, { usd: 0, unpriced: false });
  });

  it('finds the link dead afterwards, and no new one after a restart', async () => {
    const late = account(9);
    assert.ok(!stack.logs().includes(late.token));
    await stack.restart();
    assert.equal(stack.setupLink, undefined);
    assert.deepEqual(await stack.nobody.get('/api/setup'), { needed: false });
    const { status } = await stack.nobody.request('POST', '/api/setup', late);
    assert.ok([403, 409].includes(status), `Got ${status}`);
    assert.equal((await admin.list('/api/users')).length, 1);
  });
});
