import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { newPerson } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

describe('secrets and search engines', () => {
  const stack = useStack();
  const input = { name: 'TOKEN', value: 'the value itself', hosts: ['api.example.com'] };

  it('keeps hosts in one form, and never returns a value', async () => {
    const person = await newPerson(stack);
    const hosts = [
      ' HTTPS://API.Example.com:443/ ',
      'bücher.example:8443',
      'http://example.com:80',
    ];
    const secret = await person.create('/api/secrets', { ...input, hosts });
    assert.deepEqual(Object.keys(secret).sort(), ['created_at', 'hosts', 'id', 'name']);
    assert.deepEqual(secret.hosts, [
      'api.example.com',
      'xn--bcher-kva.example:8443',
      'http://example.com',
    ]);
    assert.deepEqual(await person.list('/api/secrets'), [secret]);
    await person.delete(`/api/secrets/${secret.id}`);
    assert.deepEqual(await person.list('/api/secrets'), []);
  });

  it('hides a secret even from an admin, and engines from a member', async () => {
    const person = await newPerson(stack);
    const path = `/api/secrets/${(await person.create('/api/secrets', input)).id}`;
    await stack.admin.refused(404, 'GET', path);
    await stack.admin.refused(404, 'PATCH', path, input);
    await stack.admin.refused(404, 'DELETE', path);
    assert.deepEqual(await stack.admin.list('/api/secrets'), []);
    await person.refused(403, 'GET', '/api/search-engines');
  });

  it('refuses a bad secret by naming the cause', async () => {
    const person = await newPerson(stack);
    const refused = (status: number, change: object) =>
      person.refused(status, 'POST', '/api/secrets', { ...input, ...change });
    assert.match(await refused(422, { name: 'my token' }), /letters, digits/);
    assert.match(await refused(422, { value: ' ab \n' }), /at least 4/);
    assert.match(await refused(422, { hosts: [] }), /at least one/);
    for (const host of ['*.example.com', 'example.com/v1', 'ftp://example.com', 'me@example.com'])
      assert.match(await refused(422, { hosts: ['example.com', host] }), /hosts\[1\]/);
    await person.create('/api/secrets', input);
    assert.match(await refused(409, { name: 'token' }), /already have/);
  });

  it('needs the value again to change hosts, but not to rename', async () => {
    const person = await newPerson(stack);
    const path = `/api/secrets/${(await person.create('/api/secrets', input)).id}`;
    const hosts = ['other.example.com'];
    assert.match(await person.refused(422, 'PATCH', path, { hosts }), /give value again/);
    const renamed = await person.patch(path, { name: 'OTHER', hosts: ['API.example.com'] });
    assert.deepEqual([renamed.name, renamed.hosts], ['OTHER', input.hosts]);
    assert.deepEqual((await person.patch(path, { hosts, value: 'a new value' })).hosts, hosts);
  });

  it('asks for what each engine needs, and keeps a key with its address', async () => {
    const admin = await newPerson(stack, 'admin');
    const refused = (body: object) => admin.refused(422, 'POST', '/api/search-engines', body);
    assert.match(await refused({ kind: 'searxng' }), /base_url is required/);
    assert.match(await refused({ kind: 'brave' }), /api_key is required/);
    assert.match(await refused({ kind: 'tavily', api_key: 'a\r\nb' }), /unusual character/);

    const engine = await admin.create('/api/search-engines', { kind: 'brave', api_key: 'key' });
    assert.deepEqual([engine.base_url, engine.has_key], ['https://api.search.brave.com', true]);
    const path = `/api/search-engines/${engine.id}`;
    const base_url = 'https://proxy.example.com';
    assert.match(await admin.refused(422, 'PATCH', path, { base_url }), /api_key/);
    assert.equal((await admin.patch(path, { base_url, api_key: 'key' })).base_url, base_url);
  });
});
