// Every client here is a connection from its own loopback address to the test's own Covey.

import assert from 'node:assert/strict';
import { request, type IncomingMessage } from 'node:http';
import { describe, it } from 'node:test';
import { read, type Headers, type Response } from '../support/client.ts';
import { addPerson, range, unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { addSecondFactor } from '../support/totp.ts';

const [PROXY, OUTSIDER] = ['127.0.8.77', '127.0.9.1'];

describe('behind a proxy that is trusted by its range', () => {
  const stack = useStack({ env: { COVEY_TRUSTED_PROXIES: '127.0.8.0/24, fd00::/8\n' } });

  function post(localAddress: string, headers: Headers, body: object, path = '/api/login') {
    const options = { method: 'POST', localAddress, headers, agent: false };
    return new Promise<IncomingMessage>((resolve, reject) => {
      request(stack.url + path, options, resolve)
        .on('error', reject)
        .end(JSON.stringify(body));
    }).then(read);
  }

  /** As the proxy would pass on a request of this client's. */
  const from = (client: string, body: object, path?: string) =>
    post(PROXY, { 'x-forwarded-for': client }, body, path);

  async function count(status: number, tries: number, send: (i: number) => Promise<Response>) {
    const responses = await Promise.all(range(tries).map(send));
    for (const response of responses)
      assert.ok([status, 429].includes(response.status), response.text);
    return responses.filter((response) => response.status === status).length;
  }

  const pass = (seconds: number) =>
    stack.sql('UPDATE throttles SET clear_at = clear_at - $1::interval', `${seconds} s`);

  it("knows each browser's true address and scheme, and ignores an outsider's claims", async () => {
    const { id, email, password } = await addPerson(stack);
    const claims = (client: string) => ({
      'x-forwarded-for': client,
      'x-forwarded-proto': 'https',
    });
    const logins = [
      await post(PROXY, claims('198.51.100.1'), { email, password }),
      await post('127.0.8.2', claims('192.0.2.66, 2001:db8::2, 127.0.8.3'), { email, password }),
      await post(OUTSIDER, { ...claims('198.51.100.1'), 'x-real-ip': PROXY }, { email, password }),
      await post(OUTSIDER, claims(PROXY), { email, password }),
    ];
    const isSecure = ({ headers }) => headers['set-cookie'].every((c) => c.endsWith('; Secure'));
    assert.deepEqual(logins.map(isSecure), [true, true, false, false]);
    const entries = await stack.sql(
      "SELECT address FROM audit_log WHERE user_id = $1 AND action = 'account login' ORDER BY id",
      id,
    );
    assert.deepEqual(
      entries.slice(1).map(({ address }) => address),
      ['198.51.100.1', '2001:db8::2', OUTSIDER, OUTSIDER],
    );
  });

  it('stops one client after ten guesses, however many come at once, and nobody else', async () => {
    const { email, password } = await addPerson(stack);
    const guess = (i: number) =>
      post(
        OUTSIDER,
        { 'x-forwarded-for': `192.0.2.${i}` },
        { email: i % 2 ? email : ` ${email.toUpperCase()}`, password: `guess ${i}` },
      );
    assert.equal(await count(401, 20, guess), 10);

    await stack.redis('FLUSHALL');
    const { status, headers, body } = await post(OUTSIDER, {}, { email, password });
    const wait = Number(headers['retry-after']);
    assert.ok(status === 429 && wait > 0 && wait <= 90, `${status}, ${wait}`);
    assert.match(body.detail, RegExp(`in ${wait} seconds`));
    assert.equal((await from('198.51.100.1', { email, password })).status, 200);

    await pass(wait);
    for (const i of range(2))
      assert.equal((await post(OUTSIDER, {}, { email, password })).status, 200, `login ${i}`);
  });

  it('treats an IPv6 network as one client, and an unknown address like a known one', async () => {
    const body = { email: `${unique('nobody')}@example.com`, password: 'a guess' };
    assert.equal(await count(401, 12, (i) => from(`2001:db8:0:1::${i + 1}`, body)), 10);
    assert.equal((await from('2001:db8:0:2::1', body)).status, 401);
  });

  it('limits one client across accounts', async () => {
    const guess = (i: number) => from('192.0.2.200', { email: `${i}@example.com`, password: 'x' });
    await stack.sql('DELETE FROM throttles');
    await guess(0);
    // Its bucket is the one that empties first. Filling it saves hashing 97 more passwords.
    await stack.sql(
      `UPDATE throttles SET clear_at = now() + 98 * interval '9 s'
       WHERE clear_at = (SELECT min(clear_at) FROM throttles)`,
    );
    assert.ok([2, 3].includes(await count(401, 6, guess)));
  });

  it('limits many clients at one account, which still opens to its own browser', async () => {
    const { email, password } = await addPerson(stack);
    const markOf = ({ headers }: Response) => headers['set-cookie']![1].split(';')[0];
    const mark = markOf(await from('198.51.100.1', { email, password }));
    const { admin } = stack;
    const otherMark = markOf(
      await from('198.51.100.1', { email: admin.email, password: admin.password }),
    );

    const guess = (i: number) => from(`203.0.113.${i}`, { email, password: 'a guess' });
    assert.ok([30, 31].includes(await count(401, 40, guess)));
    await pass(-60); // so that nothing drains meanwhile
    assert.equal((await post(OUTSIDER, { cookie: otherMark }, { email, password })).status, 429);
    assert.equal((await post(OUTSIDER, { cookie: mark }, { email, password })).status, 200);
  });

  it('limits guesses at a code, from wherever they come', async () => {
    const person = await addPerson(stack);
    const { email, password } = person;
    const { next } = await addSecondFactor(person);
    const guess = (i: number) => from(`203.0.113.${i}`, { email, password, code: `guess ${i}` });
    assert.equal(await count(401, 12, guess), 10);
    const { body } = await from('198.51.100.1', { email, password, code: next });
    assert.match(body.detail, /in 15 minutes/);
  });

  it('limits guesses at the password from inside an account', async () => {
    const { browser, email, password } = await addPerson(stack);
    const guess = (i: number) =>
      i % 2
        ? browser.request('POST', '/api/me/totp', { password: 'a guess' })
        : browser.request('POST', '/api/me/password', {
            current_password: 'a guess',
            new_password: password,
          });
    assert.equal(await count(403, 12, guess), 10);
    await stack.nobody.logIn(email, password);
  });

  it('limits guesses at links', async () => {
    const guess = (i: number) => from('192.0.2.9', { token: `${i}` }, '/api/links/inspect');
    assert.equal(await count(404, 22, guess), 20);
    const body = { token: 'a guess', password: 'a long password' };
    assert.equal((await from('192.0.2.9', body, '/api/links/redeem')).status, 429);
  });

  it('keeps nothing for long about strangers', async () => {
    const entries = () => stack.sql('SELECT count(*) FROM audit_log');
    const before = await entries();
    await stack.sql("UPDATE throttles SET clear_at = now() - interval '1 s'");
    await stack.nobody.expect(204, 'POST', '/api/logout');
    for (const i of range(2)) await from('192.0.2.9', { token: `${i}` }, '/api/links/inspect');
    assert.equal((await stack.sql('SELECT FROM throttles')).length, 1);
    assert.deepEqual(await entries(), before);
  });

  it('trusts no proxy unless told', async () => {
    await stack.restart({ COVEY_TRUSTED_PROXIES: '' });
    const { email, password } = stack.admin;
    const claims = { 'x-forwarded-for': '198.51.100.1', 'x-forwarded-proto': 'https' };
    const { headers } = await post(PROXY, claims, { email, password });
    assert.doesNotMatch(headers['set-cookie']![0], /Secure/);
    assert.equal((await stack.admin.get('/api/audit')).items[0].address, PROXY);
  });
});
