import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { Gate } from '../fakes/scripts.ts';
import type { Headers } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, addPerson, newScene, unique } from '../support/fixtures.ts';
import { Listener } from '../support/listener.ts';
import { useStack } from '../support/stack.ts';

describe('accounts', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: '2000' } });
  const bearer = (token: string) => stack.nobody.with({ authorization: `Bearer ${token}` });
  const newAccount = (fields = {}) => ({
    email: `${unique('new')}@example.com`,
    name: 'New',
    password: 'a long password',
    role: 'member',
    ...fields,
  });

  describe('login', () => {
    it('sets a cookie that scripts and other sites cannot use', async () => {
      const { email, password } = stack.admin;
      const response = await stack.nobody.request('POST', '/api/login', { email, password });
      assert.equal(response.body.email, email);
      assert.match(response.headers['set-cookie']![0], /; *HttpOnly/i);
      assert.match(response.headers['set-cookie']![0], /; *SameSite=(Lax|Strict)/i);
      assert.deepEqual(await stack.nobody.withCookie(response).get('/api/me'), response.body);
    });

    it('answers a wrong password and an unknown address alike', async () => {
      const attempt = (email: string) =>
        stack.nobody.refused(401, 'POST', '/api/login', { email, password: 'not the password' });
      assert.equal(await attempt(stack.admin.email), await attempt('nobody@example.com'));
    });

    it('ignores letter case and stray spaces in the address', async () => {
      const { email, password, id } = stack.admin;
      const browser = await stack.nobody.logIn(` ${email.toUpperCase()} `, password);
      assert.equal((await browser.get('/api/me')).id, id);
    });

    it('ends on the server at logout, for that browser alone', async () => {
      const browser = await stack.nobody.logIn(stack.admin.email, stack.admin.password);
      const listener = await Listener.start(browser, '/api/events');
      await browser.expect(204, 'POST', '/api/logout');
      await browser.refused(401, 'GET', '/api/me');
      await eventually(() => listener.refusedWith === 401);
      await stack.admin.browser.get('/api/me');
    });

    it('takes only the new password after a change, and logs other browsers out', async () => {
      const { email, password, browser } = await addPerson(stack);
      const other = await stack.nobody.logIn(email, password);
      const change = { current_password: password, new_password: 'correct horse ünïcode' };
      const guess = { ...change, current_password: 'a wrong guess' };
      assert.ok((await browser.request('POST', '/api/me/password', guess)).status >= 400);
      await browser.expect(204, 'POST', '/api/me/password', change);

      await stack.nobody.refused(401, 'POST', '/api/login', { email, password });
      await stack.nobody.logIn(email, change.new_password);
      await other.refused(401, 'GET', '/api/me');
      await browser.get('/api/me');
    });
  });

  describe('a write by cookie', () => {
    it('is refused from another origin', async () => {
      const { cookie } = stack.admin.browser.headers;
      const name = unique('forged');
      const origins = ['https://example.com', 'null', 'http://127.0.0.1:1', `${stack.url}0`];
      const foreign: Headers[] = [
        ...origins.map((origin) => ({ origin })),
        ...['cross-site', 'same-site'].map((site) => ({ 'sec-fetch-site': site })),
      ];
      for (const headers of foreign)
        await stack.nobody
          .with({ cookie, ...headers })
          .refused(403, 'POST', '/api/tokens', { name });
      assert.ok(!(await stack.admin.list('/api/tokens')).some((token) => token.name === name));
    });

    it('is unlike one by token, which works from any origin', async () => {
      await stack.admin
        .with({ origin: 'https://example.com' })
        .create('/api/tokens', { name: 'x' });
    });
  });

  describe('an API token', () => {
    it('is shown once, can be renamed, and stops working when deleted', async () => {
      const { token, ...record } = await stack.admin.create('/api/tokens', { name: 'laptop' });
      const path = `/api/tokens/${record.id}`;
      assert.deepEqual(await stack.admin.get(path), record);
      assert.deepEqual(await stack.admin.patch(path, { name: 'old' }), { ...record, name: 'old' });
      assert.ok(!JSON.stringify(await stack.admin.list('/api/tokens')).includes(token));
      assert.equal((await bearer(token).get('/api/me')).id, stack.admin.id);

      await stack.admin.delete(path);
      await bearer(token).refused(401, 'GET', '/api/me');
      await bearer(token).refused(401, 'GET', '/api/chats');
    });

    it('must match exactly', async () => {
      for (const token of ['', 'x', stack.admin.token.slice(0, -1), `${stack.admin.token}0`])
        await bearer(token).refused(401, 'GET', '/api/me');
    });

    it('loses its open event streams when deleted', async () => {
      const person = await addPerson(stack);
      const { chat } = await newScene(stack, { owner: person });
      const listener = await chat.listen();
      const [{ id }] = await person.list('/api/tokens');
      await person.browser.delete(`/api/tokens/${id}`);
      await eventually(() => listener.refusedWith === 401);
    });
  });

  describe('people', () => {
    it('change their own name, but not their role', async () => {
      const person = await addPerson(stack);
      assert.equal((await person.patch('/api/me', { name: 'Renamed' })).name, 'Renamed');
      await person.refused(422, 'PATCH', '/api/me', { role: 'admin' });
      const { name, role } = await stack.admin.get(`/api/users/${person.id}`);
      assert.deepEqual({ name, role }, { name: 'Renamed', role: 'member' });
    });

    it('cannot share an address, in any letter case', async () => {
      const account = newAccount({ email: stack.admin.email.toUpperCase() });
      assert.match(await stack.admin.refused(409, 'POST', '/api/users', account), /email|address/i);
    });

    it('need a real address, a long enough password and a known role', async () => {
      for (const [field, value] of Object.entries({
        email: 'me',
        password: '1234567',
        role: 'boss',
      })) {
        const account = newAccount({ [field]: value });
        assert.match(await stack.admin.refused(422, 'POST', '/api/users', account), RegExp(field));
      }
    });

    it('may read as a viewer, but neither create nor send', async () => {
      const viewer = await addPerson(stack, 'viewer');
      const { agent, provider, model } = await newScene(stack, { agent: { visibility: 'team' } });
      assert.equal((await viewer.get(`/api/agents/${agent.id}`)).name, agent.name);
      await assert.rejects(newAgent(viewer, provider), /not 403/);
      await viewer.refused(403, 'POST', '/api/chats', { agent_id: agent.id });
      const completion = { model: agent.name, messages: [{ role: 'user', content: 'Hi' }] };
      await viewer.refused(403, 'POST', '/v1/chat/completions', completion);
      assert.equal(model.calls.length, 0);
    });
  });

  describe('a copy of the database', () => {
    it('holds no password, token, cookie or provider key, nor does Redis', async () => {
      const person = await addPerson(stack);
      const gate = new Gate();
      const { model, chat } = await newScene(stack, { owner: person, script: gate.hold() });
      await chat.send('a word to find in the dump');
      await model.call(0);
      const [dump, redis] = [await stack.dump(), await stack.dumpRedis()];
      gate.open();

      assert.ok(dump.includes('a word to find in the dump') && dump.includes('$argon2id$'));
      const cookie = person.browser.headers.cookie.split('=')[1];
      for (const secret of [person.password, person.token, cookie, model.key])
        for (const encoding of ['utf8', 'hex', 'base64'] as const) {
          const form = Buffer.from(secret).toString(encoding);
          assert.ok(
            !dump.includes(form) && !redis.includes(form),
            `Found ${secret} as ${encoding}`,
          );
        }
    });
  });
});
