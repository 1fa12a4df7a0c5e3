import assert from 'node:assert/strict';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { Cli } from '../support/cli.ts';
import type { Client } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newBusyScene, addPerson, newPerson, newProvider, newScene, range, unique } from '../support/fixtures.ts';
import { Listener } from '../support/listener.ts';
import { useStack } from '../support/stack.ts';
import { addSecondFactor, currentStep, totpCode } from '../support/totp.ts';

const password = 'a password of my own';
const statuses = async (requests: Promise<{ status: number }>[]) =>
  (await Promise.all(requests)).map(({ status }) => status).sort();

describe('people', () => {
  // With so long a lease, only an announcement can end a stream in time.
  const stack = useStack({ env: { COVEY_LEASE_MS: '120000' } });
  const bearer = (token: string) => stack.nobody.with({ authorization: `Bearer ${token}` });
  const logIn = (body: object) => stack.nobody.request('POST', '/api/login', body);
  const change = ({ id }, body: object) => stack.admin.patch(`/api/users/${id}`, body);
  const invite = (fields = {}, admin: Client = stack.admin) =>
    admin.create('/api/invitations', { email: `${unique('new')}@example.com`, ...fields });
  const resetLink = ({ id }) => stack.admin.expect(200, 'POST', `/api/users/${id}/reset-link`);
  const inspect = ({ link_path }) =>
    stack.nobody.request('POST', '/api/links/inspect', { token: link_path.split('#')[1] });
  const redeem = ({ link_path }, fields = {}) =>
    stack.nobody.request('POST', '/api/links/redeem', { token: link_path, password, ...fields });
  const assertDead = async (link) =>
    assert.deepEqual(await statuses([inspect(link), redeem(link)]), [404, 404]);
  const audited = (action: string, { id }) =>
    stack.sql('SELECT user_id FROM audit_log WHERE action = $1 AND subject_id = $2', action, id);

  const warnings = async (person: Client) =>
    (await person.list('/api/notifications')).map(({ text }) => text).join('\n');

  describe('the last admin', () => {
    it('cannot be demoted, deactivated or deleted, whoever is merely invited', async () => {
      await invite({ role: 'admin' });
      const path = `/api/users/${stack.admin.id}`;
      for (const body of [{ role: 'member' }, { active: false }])
        assert.match(await stack.admin.refused(409, 'PATCH', path, body), /last active admin/);
      await stack.admin.refused(409, 'DELETE', path);
      await change(stack.admin, { role: 'admin', active: true });
    });

    it('is one who has logged in, as is the heir of an erased admin', async () => {
      const account = { email: `${unique('absent')}@example.com`, password: unique('password-') };
      const absent = await stack.admin.create('/api/users', { ...account, name: 'Absent', role: 'admin' });
      const stepDown = stack.admin.refused(409, 'PATCH', `/api/users/${stack.admin.id}`, { role: 'member' });
      assert.match(await stepDown, /last active admin/);

      const [leaver, heir] = [await newPerson(stack, 'admin'), await newPerson(stack, 'admin')];
      const provider = await newProvider(leaver, await stack.fakeModel());
      await change(stack.admin, { role: 'member' });
      await leaver.expect(204, 'POST', '/api/me/erase', { password: leaver.password });
      await heir.patch(`/api/users/${stack.admin.id}`, { role: 'admin' });
      assert.equal((await heir.get(`/api/providers/${provider.id}`)).owner_id, heir.id);
      await heir.delete(`/api/users/${absent.id}`);
      await change(heir, { role: 'member' });
    });

    it('remains when all step down at once', async () => {
      const admins = [stack.admin, await addPerson(stack, 'admin')];
      const holder = await stack.connect();
      await holder.query('BEGIN; SELECT FROM users FOR SHARE');
      const requests = admins.map((admin) =>
        admin.request('PATCH', `/api/users/${admin.id}`, { role: 'member' }),
      );
      const waiting = 'SELECT FROM pg_locks WHERE NOT granted';
      await eventually(async () => (await stack.sql(waiting)).length === 2);
      await holder.query('COMMIT');
      assert.deepEqual(await statuses(requests), [200, 409]);
      await stack.sql("UPDATE users SET role = 'admin' WHERE id = $1", stack.admin.id);
    });
  });

  describe('an invitation', () => {
    it('to an address that is taken says what to do instead', async () => {
      const { id, email } = await invite();
      const again = () =>
        stack.admin.refused(409, 'POST', '/api/invitations', { email: email.toUpperCase() });
      assert.match(await again(), /is invited.*reset-link/);
      await stack.admin.patch(`/api/users/${id}`, { active: false });
      assert.match(await again(), /is deactivated. Restore/);
    });

    it('lets its holder choose a name and password, and logs them in', async () => {
      const invited = await invite({ role: 'viewer' });
      const { email } = invited;
      assert.deepEqual([invited.status, invited.has_password], ['invited', false]);
      assert.equal((await logIn({ email, password })).status, 401);
      const name = email.split('@')[0];
      assert.deepEqual((await inspect(invited)).body, { kind: 'invitation', email, name });

      assert.equal((await redeem(invited, { password: 'short' })).status, 422);
      const joined = await redeem(invited, { name: ' Zoë ' });
      const me = await stack.nobody.withCookie(joined).get('/api/me');
      assert.deepEqual(
        [me.id, me.name, me.role, me.status],
        [invited.id, 'Zoë', 'viewer', 'active'],
      );
      await stack.nobody.logIn(email, password);
      await assertDead(invited);
    });

    it('works for one of several who use it at once', async () => {
      const invited = await invite();
      assert.deepEqual(await statuses(range(3).map(() => redeem(invited))), [200, 404, 404]);
    });

    it('dies when it expires, is replaced or withdrawn, or its address changes', async () => {
      const [old, replaced, withdrawn, moved] = await Promise.all(range(4).map(() => invite()));
      await stack.sql('UPDATE password_links SET expires_at = now() WHERE owner_id = $1', old.id);
      const renewed = await resetLink(replaced);
      await stack.admin.delete(`/api/users/${withdrawn.id}`);
      await change(moved, { email: `${unique('moved')}@example.com` });
      for (const link of [old, replaced, withdrawn, moved]) await assertDead(link);
      assert.equal((await inspect(renewed)).body.kind, 'invitation');
      await invite({ email: withdrawn.email });
    });

    it('can be withdrawn from someone who was given a task and a place in a room', async () => {
      const { admin } = stack;
      const { id } = await invite();
      const project = await admin.create('/api/projects', { name: 'Shop', visibility: 'team' });
      const assignment = { title: 'Settle in', board_id: project.id, user_id: id };
      const task = await admin.create('/api/tasks', assignment);
      const { agent } = await newScene(stack);
      await admin.create('/api/rooms', { name: 'Lobby', agent_ids: [agent.id], user_ids: [id] });
      await admin.delete(`/api/users/${id}`);
      assert.equal((await admin.get(`/api/tasks/${task.id}`)).user_id, null);
    });

    it('is no way back in for the admin who made it', async () => {
      const leaver = await addPerson(stack, 'admin');
      const spare = await invite({ role: 'admin' }, leaver);
      await change(leaver, { role: 'member' });
      await assertDead(spare);
    });
  });

  describe('a reset link', () => {
    it('replaces the password, and ends every login and token', async () => {
      const person = await addPerson(stack);
      const link = await resetLink(person);
      assert.equal((await inspect(link)).body.kind, 'reset');
      assert.match(await warnings(person.browser), /An admin made a link that resets/);

      await stack.nobody.withCookie(await redeem(link)).get('/api/me');
      for (const client of [person, person.browser]) await client.refused(401, 'GET', '/api/me');
      assert.equal((await logIn({ email: person.email, password: person.password })).status, 401);
      assert.deepEqual(await audited('users reset-link', person), [{ user_id: stack.admin.id }]);
      assert.deepEqual(await audited('links redeem', person), [{ user_id: person.id }]);
    });

    it('dies when the person changes their password', async () => {
      const person = await addPerson(stack);
      const link = await resetLink(person);
      const body = { current_password: person.password, new_password: password };
      await person.browser.expect(204, 'POST', '/api/me/password', body);
      await assertDead(link);
    });

    it('does not get past a second factor', async () => {
      const person = await addPerson(stack);
      const { next } = await addSecondFactor(person);
      const { body, headers } = await redeem(await resetLink(person));
      assert.equal(body.has_totp, true);
      assert.ok(headers['set-cookie']!.every((cookie) => cookie.includes('_seen=')));
      assert.equal((await logIn({ email: person.email, password })).status, 401);
      assert.equal((await logIn({ email: person.email, password, code: next })).status, 200);
    });

    it("is not for an admin's own account", async () => {
      await stack.admin.refused(409, 'POST', `/api/users/${stack.admin.id}/reset-link`);
      await stack.admin.refused(409, 'DELETE', `/api/users/${stack.admin.id}/totp`);
    });

    it("from the server's command line also replaces a lost authenticator", async () => {
      const person = await addPerson(stack, 'admin');
      await addSecondFactor(person);
      const link_path = await stack.resetLink(person.email.toUpperCase());
      assert.ok(link_path.startsWith(`${stack.url}/join#`), link_path);
      assert.match(await warnings(person), /Someone at the server/);
      const me = await stack.nobody.withCookie(await redeem({ link_path })).get('/api/me');
      assert.deepEqual([me.id, me.has_totp], [person.id, false]);
      assert.deepEqual(await audited('users reset-link', person), [{ user_id: null }]);
      await assert.rejects(stack.resetLink('nobody@example.com'), /\nNo such email address/);
    });
  });

  describe('deactivation', () => {
    it('ends logins, tokens, links, streams and runs, and restoring brings back none', async () => {
      const person = await addPerson(stack);
      const { listener, first } = await newBusyScene(stack, { owner: person });
      const listeners = [listener, await Listener.start(person.browser, '/api/events')];
      const link = await resetLink(person);
      const assertShutOut = async () => {
        for (const client of [person, person.browser]) await client.refused(401, 'GET', '/api/me');
        await assertDead(link);
      };

      assert.equal((await change(person, { active: false })).status, 'deactivated');
      await assertShutOut();
      await eventually(() => listeners.every(({ refusedWith }) => refusedWith === 401));
      const refusal = await logIn({ email: person.email, password: person.password });
      assert.deepEqual([refusal.status, refusal.headers['set-cookie']], [403, undefined]);
      await stack.admin.refused(409, 'POST', `/api/users/${person.id}/reset-link`);

      assert.equal((await change(person, { active: true })).status, 'active');
      await assertShutOut();
      const browser = await stack.nobody.logIn(person.email, person.password);
      assert.equal((await browser.get(`/api/runs/${first.run_id}`)).status, 'cancelled');
    });

    it('is the only way out for someone who has logged in, and shows in the directory', async () => {
      const [person, viewer] = [await addPerson(stack), await addPerson(stack, 'viewer')];
      const { id, email } = person;
      assert.match(await stack.admin.refused(409, 'DELETE', `/api/users/${id}`), /Deactivate/);
      await change(person, { active: false, name: 'Gone' });
      const entry = (await viewer.list('/api/people')).find((other) => other.id === id);
      assert.deepEqual(entry, { id, email, name: 'Gone', active: false });
    });
  });

  it('tells a person when an admin changes their address, and of nothing less', async () => {
    const person = await addPerson(stack);
    await change(person, { name: 'Renamed', email: person.email });
    assert.equal(await warnings(person), '');
    const { email } = await change(person, { email: `${unique('moved')}@example.com` });
    assert.ok((await warnings(person)).includes(`from ${person.email} to ${email}`));
    await stack.nobody.logIn(email, person.password);
  });

  it('applies a new role to tokens that already exist', async () => {
    const person = await addPerson(stack);
    await change(person, { role: 'viewer' });
    await person.refused(403, 'POST', '/api/projects', { name: 'Mine' });
    await change(person, { role: 'admin' });
    await person.get('/api/users');
  });

  describe('a second factor', () => {
    it('needs the password, and counts only once a code has confirmed it', async () => {
      const person = await addPerson(stack);
      const { email, password, browser } = person;
      await browser.refused(409, 'POST', '/api/me/totp/confirm', { code: '123456' });
      await browser.refused(403, 'POST', '/api/me/totp', { password: 'a wrong guess' });
      const started = await browser.expect(200, 'POST', '/api/me/totp', { password });
      const stale = totpCode(started.secret, currentStep() - 2);
      await browser.refused(422, 'POST', '/api/me/totp/confirm', { code: stale });
      const other = await stack.nobody.logIn(email, password);

      const { secret, uri } = await addSecondFactor(person);
      assert.equal(new URL(uri).searchParams.get('secret'), secret);
      assert.equal((await browser.get('/api/me')).has_totp, true);
      await other.refused(401, 'GET', '/api/me');
      await browser.refused(409, 'POST', '/api/me/totp', { password });

      await browser.refused(403, 'POST', '/api/me/totp/remove', { password: 'a wrong guess' });
      await browser.expect(204, 'POST', '/api/me/totp/remove', { password });
      await stack.nobody.logIn(email, password);
    });

    it('is asked for after a right password, and each code works once', async () => {
      const person = await addPerson(stack);
      const { used, next, recoveryCodes } = await addSecondFactor(person);
      const { email, password } = person;
      const { status, body, headers } = await logIn({ email, password });
      assert.deepEqual([status, body.type], [401, '/problems/code-required']);
      assert.equal(headers['set-cookie'], undefined);
      assert.equal((await logIn({ email, password: 'wrong' })).body.type, 'about:blank');
      assert.equal((await logIn({ email, password: 'wrong', code: next })).status, 401);
      assert.equal((await logIn({ email, password, code: used })).status, 401);

      const typed = [` ${next.slice(0, 3)} ${next.slice(3)}\n`, recoveryCodes[3].toLowerCase()];
      for (const code of typed)
        assert.deepEqual(
          await statuses(range(2).map(() => logIn({ email, password, code }))),
          [200, 401],
        );
      assert.equal(new Set(recoveryCodes).size, 10);
    });

    it('can be removed by an admin', async () => {
      const person = await addPerson(stack);
      await addSecondFactor(person);
      await stack.admin.delete(`/api/users/${person.id}/totp`);
      assert.match(await warnings(person), /removed your second factor/);
      await stack.nobody.logIn(person.email, person.password);
      assert.deepEqual(await audited('users remove-totp', person), [{ user_id: stack.admin.id }]);
    });
  });

  describe('a token', () => {
    const newToken = (fields = {}, maker: Client = stack.admin.browser) =>
      maker.create('/api/tokens', { name: 'script', ...fields });
    const daysLeft = ({ expires_at }) => Math.round((Date.parse(expires_at) - Date.now()) / 864e5);

    /** The operations that a token gets as far as trying, sent with no input and an unknown id. */
    async function reach(scopes: string[]) {
      const client = bearer((await newToken({ scopes })).token);
      const guarded = client.contract.operations.filter((op) => op['x-access'] !== 'public');
      const reached: typeof guarded = [];
      for (const operation of guarded) {
        if (operation.path === '/api/events') continue; // it would never end
        if (operation.path === '/mcp') continue; // each call through it is checked by itself
        const path = operation.path.replace('{id}', '00000000-0000-4000-8000-000000000000');
        if ((await client.request(operation.method, path)).status !== 403) reached.push(operation);
      }
      return { reached, names: reached.map(({ operationId }) => operationId) };
    }

    it('can be limited to any noun of any service', async () => {
      const scopes = (await stack.admin.get('/api/scopes')).items.map(({ name }) => name);
      const guarded = stack.nobody.contract.operations.filter((op) => op['x-access'] !== 'public');
      const nouns = new Set(guarded.map(({ tags }) => tags[0]));
      assert.deepEqual(scopes.sort(), ['chat', 'read', ...nouns].sort());

      const ofAgents = guarded.filter(({ tags }) => tags[0] === 'agents');
      const expected = ['account_show', ...ofAgents.map(({ operationId }) => operationId)];
      assert.deepEqual((await reach(['agents'])).names.sort(), expected.sort());
    });

    it('changes nothing with "read", and no way of logging in with any scopes', async () => {
      const { reached, names } = await reach(['read', 'account', 'users']);
      assert.deepEqual(
        reached.filter(({ method }) => method !== 'GET'),
        [],
      );
      assert.ok(names.includes('chats_list') && names.includes('users_get'));
      assert.ok(!names.includes('account_export'));
    });

    it('talks to agents with "chat", and does not manage them', async () => {
      const { agent } = await newScene(stack);
      const client = bearer((await newToken({ scopes: ['chat'] })).token);
      const completion = { model: agent.name, messages: [{ role: 'user', content: 'Hi' }] };
      await client.expect(200, 'POST', '/v1/chat/completions', completion);
      await client.get('/api/agents');
      await client.create('/api/chats', { agent_id: agent.id });
      assert.match(await client.refused(403, 'DELETE', `/api/agents/${agent.id}`), /"agents"/);
      await client.refused(403, 'GET', '/api/providers');
    });

    it('lasts a year, as long as asked, or for ever', async () => {
      assert.equal(daysLeft(await newToken()), 365);
      assert.equal(daysLeft(await newToken({ expires_in_days: 7 })), 7);
      assert.equal((await newToken({ expires_at: null })).expires_at, null);
      const { expires_at } = await newToken({ expires_at: '2090-01-01T02:00:00+02:00' });
      assert.equal(Date.parse(expires_at), Date.UTC(2090, 0));
    });

    it('stops at its expiry, in open streams too', async () => {
      const { id, token } = await newToken();
      const listener = await Listener.start(bearer(token), '/api/events');
      await stack.sql('UPDATE tokens SET expires_at = now() WHERE id = $1', id);
      assert.match(await bearer(token).refused(401, 'GET', '/api/me'), /expired/);
      await stack.admin.delete(`/api/tokens/${(await newToken()).id}`); // brings the check forward
      await eventually(() => listener.refusedWith === 401);
    });

    it('is refused with the cause', async () => {
      const refusals: [object, RegExp][] = [
        [{ scopes: [] }, /empty/],
        [{ scopes: ['read', 'read chat'] }, /scopes\[1\] is not a scope/],
        [{ expires_at: 'tomorrow' }, /time with its zone/],
        [{ expires_at: '2001-01-01T00:00:00Z' }, /future/],
        [{ expires_at: null, expires_in_days: 1 }, /not both/],
      ];
      for (const [fields, cause] of refusals)
        assert.match(
          await stack.admin.refused(422, 'POST', '/api/tokens', { name: 'x', ...fields }),
          cause,
        );
    });

    it('makes none that is wider or lasts longer than itself', async () => {
      const parent = await newToken({ scopes: ['tokens', 'chat'], expires_in_days: 2 });
      const maker = bearer(parent.token);
      const child = await newToken({}, maker);
      assert.deepEqual([child.scopes, child.expires_at], [parent.scopes, parent.expires_at]);
      await newToken({ scopes: ['chat'], expires_in_days: 1 }, maker);

      const name = unique('wider');
      for (const fields of [{ scopes: ['read'] }, { expires_in_days: 3 }, { expires_at: null }])
        await maker.refused(403, 'POST', '/api/tokens', { name, ...fields });
      await maker.refused(422, 'PATCH', `/api/tokens/${child.id}`, { scopes: ['read'] });
      assert.ok(!(await maker.list('/api/tokens')).some((token) => token.name === name));
    });

    it('notes its use once a minute', async () => {
      const { id, token, last_used_at } = await newToken();
      const use = async () => (await bearer(token).get(`/api/tokens/${id}`)).last_used_at;
      const first = await use();
      assert.ok(first && !last_used_at);
      assert.equal(await use(), first);
      await stack.sql("UPDATE tokens SET last_used_at = now() - interval '61 s' WHERE id = $1", id);
      assert.ok(Date.parse(await use()) > Date.parse(first));
    });
  });

  describe('at the command line', () => {
    const fresh = () =>
      new Cli({ COVEY_URL: stack.url, XDG_CONFIG_HOME: mkdtempSync(join(stack.home, 'cli-')) });

    it('an admin invites, and the newcomer joins and is deactivated', async () => {
      const admin = fresh().with({ COVEY_TOKEN: stack.admin.token });
      const email = `${unique('new')}@example.com`;
      const invited = await admin.text('users', 'invite', '--email', email);
      const link = stack.url + /\/join#\S+/.exec(invited)![0];
      const secrets = `${link}\n${password}\n`;
      await fresh().exits(0, ['links', 'redeem', '--token', '-', '--password', '-'], secrets);
      const { id } = await (await stack.nobody.logIn(email, password)).get('/api/me');
      assert.equal(
        (await admin.json('users', 'update', id, '--active=false')).status,
        'deactivated',
      );
    });

    it('login takes the code from a question, the next line or a flag', async () => {
      const person = await addPerson(stack);
      const { next, recoveryCodes } = await addSecondFactor(person);
      const [covey, login] = [fresh(), ['login', '--email', person.email]];
      assert.match((await covey.exits(2, login, `${person.password}\n`)).stderr, /--code/);
      await covey.exits(0, login, `${person.password}\n${recoveryCodes[0]}\n`);
      await covey.exits(0, [...login, '--code', recoveryCodes[1]], `${person.password}\n`);

      const terminal = covey.atTerminal(...login);
      await terminal.answer('assword', `${person.password}\r`);
      await terminal.answer('recovery code', `${next}\r`);
      assert.equal((await terminal.ended).status, 0, terminal.stdout);
      assert.equal((await covey.json('account', 'show')).id, person.id);
    });

    it('login keeps a token that may not make another, and logout leaves it valid', async () => {
      const admin = fresh().with({ COVEY_TOKEN: stack.admin.token });
      const { token } = await admin.json('tokens', 'create', '--name', 'x', '--scopes', 'chat');
      const covey = fresh();
      await covey.exits(0, ['login', '--token', '-'], token);
      await covey.text('chats', 'list');
      assert.match((await covey.exits(1, ['providers', 'list'])).stderr, /scope/);
      await covey.text('logout');
      await bearer(token).get('/api/me');
    });
  });
});
