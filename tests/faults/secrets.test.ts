import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { formatNames } from '../fakes/model.ts';
import { addPerson, newScene, unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { addSecondFactor } from '../support/totp.ts';

describe('secrets, at the most talkative log level', () => {
  const stack = useStack({ env: { COVEY_LOG_LEVEL: 'debug', COVEY_RETRY_MS: '10' } });

  async function assertNowhere(secrets: string[], shown: string) {
    await stack.restart(); // which flushes the logs
    const logs = stack.logs();
    assert.ok(logs.includes('"level":"debug"'));
    const audit = (await stack.admin.request('GET', '/api/audit/export')).text;
    assert.match(audit, /account login/);
    const places = { shown, logs, audit, database: await stack.dump() };
    for (const [place, text] of Object.entries(places))
      for (const secret of secrets) assert.ok(!text.includes(secret), `${secret} is in: ${place}`);
  }

  it('stay out of logs, errors and the database when a form is refused', async () => {
    const { browser, email, token, password: real } = stack.admin;
    const [password, api_key] = [unique('pw'), unique('sk-')];
    const { base_url } = (await stack.fakeModel()).endpoint;
    const forms: [string, unknown][] = [
      ['/api/login', { email, password }],
      ['/api/login', { email: password, password }],
      ['/api/login', { email, password: [password] }],
      [`/api/login?password=${password}`, {}],
      ['/api/login', Buffer.from(`{"password": "${password}`)],
      ['/api/login', Buffer.from(`{"password": ${password}}`)],
      ['/api/me/password', { current_password: password, new_password: password }],
      ['/api/users', { email, name: 'Twin', role: 'member', password }],
      ['/api/providers', { kind: 'unheard-of', api_key }],
      ['/api/providers', { kind: 'openai', base_url, api_key: `${api_key}\n${api_key}` }],
      ['/api/providers', { kind: 'openai', base_url: 'no address', api_key }],
      ['/api/providers', { kind: 'openai', base_url, api_key: api_key.repeat(10_000) }],
    ];
    let shown = await stack.nobody
      .with({ authorization: `Bearer ${api_key}` })
      .refused(401, 'GET', '/api/me');
    for (const [path, body] of forms) {
      const { status, text } = await browser.request('POST', path, body);
      assert.ok(status >= 400, `${path} gave ${status}`);
      shown += text;
    }
    await assertNowhere(
      [password, api_key, real, token, browser.headers.cookie.split('=')[1]],
      shown,
    );
  });

  it('stay out of them as people join, add a second factor and are reset', async () => {
    const { admin, nobody } = stack;
    const person = await addPerson(stack);
    const { email, browser } = person;
    const { secret, recoveryCodes } = await addSecondFactor(person);
    const invited = await admin.create('/api/invitations', { email: 'new@example.com' });
    const reset = await admin.expect(200, 'POST', `/api/users/${person.id}/reset-link`);
    const links = [invited.link_path, reset.link_path, await stack.resetLink(admin.email)];
    const tokens = links.map((link) => link.split('#')[1]);
    const scoped = await browser.create('/api/tokens', { name: 'Reader', scopes: ['read'] });
    const [password, code] = [unique('pw'), recoveryCodes[0]];
    const login = await nobody.request('POST', '/api/login', {
      email,
      password: person.password,
      code,
    });
    const cookies = login.headers['set-cookie']!.map((cookie) => cookie.split(/[=;]/)[1]);

    const reader = nobody.with({ authorization: `Bearer ${scoped.token}` });
    const shown = [
      await nobody.refused(401, 'POST', '/api/login', { email, password: person.password, code }),
      await nobody.refused(404, 'POST', '/api/links/redeem', { token: `${tokens[0]}x`, password }),
      await browser.refused(403, 'POST', '/api/me/totp/remove', { password }),
      await browser.refused(409, 'POST', '/api/me/totp/confirm', { code: secret }),
      await browser.refused(422, 'POST', '/api/tokens', { name: 'x', scopes: [scoped.token] }),
      await reader.refused(403, 'POST', '/api/me/totp', { password: person.password }),
      await nobody.expect(200, 'POST', '/api/links/redeem', { token: tokens[0], password }),
      await admin.list('/api/users'),
    ];
    const codes = recoveryCodes.flatMap((each) => [each, each.replaceAll('-', '')]);
    await assertNowhere(
      [password, person.password, secret, scoped.token, ...codes, ...tokens, ...cookies],
      JSON.stringify(shown),
    );
  });

  it('stay out of them when a provider quotes the key in its error', async () => {
    const key = unique('sk-');
    let shown = '';
    for (const format of formatNames) {
      const { chat, model } = await newScene(stack, { format, key });
      model.script = (call) => call.refuse(401, `The key ${key} was revoked.`);
      shown += (await chat.askInVain('Hello')).error;
      model.script = (call) => call.fail(`The key ${key} was revoked.`);
      shown += (await chat.askInVain('Hello')).error;
    }
    assert.match(shown, /revoked/);
    await assertNowhere([key], shown);
  });
});
