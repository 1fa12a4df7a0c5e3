import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, it } from 'node:test';
import { formatNames } from '../fakes/model.ts';
import { say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { newAgent, newPerson, newProvider, newScene, range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { selfSigned } from '../support/tls.ts';

const ENV_KEY = 'sk-fake-from-the-environment';

describe('providers', () => {
  const certificates = mkdtempSync(join(tmpdir(), 'covey-certificates-'));
  chmodSync(certificates, 0o755);
  after(() => rmSync(certificates, { recursive: true }));
  const SSL_CERT_FILE = join(certificates, 'trusted', 'chain.pem');
  mkdirSync(join(certificates, 'trusted'));
  writeFileSync(SSL_CERT_FILE, '');
  const stack = useStack({ env: { OPENAI_API_KEY: ENV_KEY, COVEY_RETRY_MS: '10', SSL_CERT_FILE } });
  const test = (client, body) => client.expect(200, 'POST', '/api/providers/test', body);

  describe('presets', () => {
    it('say where to get a key, and cover each wire format', async () => {
      const presets = await stack.admin.list('/api/presets');
      const formats = Object.fromEntries(presets.map(({ kind, format }) => [kind, format]));
      assert.deepEqual(
        [formats.openai, formats.anthropic, formats['openai-compatible'], formats.scripted],
        ['responses', 'anthropic', 'chat', 'scripted'],
      );
      for (const { kind, needs_key, key_url } of presets)
        if (needs_key) assert.match(key_url, /^https:/, kind);
    });

    it('fill in the name and models that were left out', async () => {
      const { endpoint } = await stack.fakeModel({ format: 'anthropic' });
      const preset = (await stack.admin.list('/api/presets')).find(
        ({ kind }) => kind === 'anthropic',
      );
      const provider = await stack.admin.create('/api/providers', endpoint);
      assert.ok(preset.models[0].input_usd_per_mtok > 0);
      assert.deepEqual([provider.name, provider.models], [preset.label, preset.models]);
    });

    it('name what is missing or wrong', async () => {
      const { base_url } = (await stack.fakeModel()).endpoint;
      const cases: [object, RegExp][] = [
        [{ kind: 'unheard-of' }, /kind/],
        [{ kind: 'openai-compatible' }, /base_url|address/],
        [{ kind: 'openai-compatible', base_url: 'not an address' }, /base_url|address/],
        [{ kind: 'openai-compatible', base_url: base_url.replace('http', 'ftp') }, /http/],
        [{ kind: 'openai', base_url, api_key: 'one\r\nX-Two: lines' }, /key/],
        [{ kind: 'scripted', models: [{ id: 'm', input_usd_per_mtok: -1 }] }, /input_usd_per_mtok/],
      ];
      for (const [body, cause] of cases)
        assert.match(await stack.admin.refused(422, 'POST', '/api/providers', body), cause);
    });
  });

  describe('a key', () => {
    it('is used but never shown, and survives other changes', async () => {
      const { provider, model, chat } = await newScene(stack);
      const renamed = await stack.admin.patch(`/api/providers/${provider.id}`, { name: 'Renamed' });
      assert.deepEqual(renamed, { ...provider, name: 'Renamed', has_key: true });
      const shown = JSON.stringify([provider, await stack.admin.list('/api/providers')]);
      assert.ok(!shown.includes(model.key));
      await chat.ask('Hello');
    });

    it('goes to a new address only if it is given again', async () => {
      const { provider, model, chat } = await newScene(stack);
      const elsewhere = await stack.fakeModel({ key: model.key });
      const path = `/api/providers/${provider.id}`;
      const moved = { base_url: elsewhere.baseUrl };
      assert.match(await stack.admin.refused(422, 'PATCH', path, moved), /key/);
      const probe = { provider_id: provider.id, ...moved };
      await stack.admin.request('POST', '/api/providers/discover', probe);
      assert.equal(elsewhere.connections, 0);

      await stack.admin.patch(path, { ...moved, api_key: model.key });
      await chat.ask('Hello');
      assert.equal(elsewhere.calls.length, 1);
    });

    it('works when pasted with white space around it, as does an address with a slash', async () => {
      const model = await stack.fakeModel();
      const pasted = { api_key: ` ${model.key}\n`, base_url: `${model.baseUrl}/` };
      const provider = await newProvider(stack.admin, model, pasted);
      await test(stack.admin, { provider_id: provider.id, model: model.ids[0] });
    });

    it("in the server's environment is offered to admins, by name only", async () => {
      const offered = async (client) =>
        (await client.list('/api/presets')).flatMap(({ env_key }) => env_key ?? []);
      assert.deepEqual(await offered(stack.admin), ['OPENAI_API_KEY']);
      assert.deepEqual(await offered(await newPerson(stack)), []);
      assert.ok(!JSON.stringify(await stack.admin.list('/api/presets')).includes(ENV_KEY));
    });

    it("in the server's environment is never sent to another address", async () => {
      const model = await stack.fakeModel({ format: 'responses', key: ENV_KEY });
      const body = { kind: 'openai', base_url: model.baseUrl, use_env_key: true };
      for (const path of ['/api/providers', '/api/providers/discover'])
        assert.match(await stack.admin.refused(422, 'POST', path, body), /base_url/);
      assert.equal(model.connections, 0);
    });

    it("in the server's environment is not for members", async () => {
      const member = await newPerson(stack);
      const { baseUrl } = await stack.fakeModel({ format: 'responses' });
      const body = { kind: 'openai', base_url: baseUrl, use_env_key: true };
      for (const path of ['/api/providers', '/api/providers/discover'])
        assert.match(await member.refused(403, 'POST', path, body), /admin/i);
    });
  });

  for (const format of formatNames)
    describe(`in the ${format} format`, () => {
      it('lists its models, saved or not', async () => {
        const ids = range(25).map((n) => `${format === 'anthropic' ? 'claude' : 'gpt'}-fake-${n}`);
        const model = await stack.fakeModel({ format, ids });
        const provider = await newProvider(stack.admin, model, { models: [{ id: ids[0] }] });
        for (const body of [model.endpoint, { provider_id: provider.id }]) {
          const { items } = await stack.admin.expect(200, 'POST', '/api/providers/discover', body);
          assert.deepEqual(items.map(({ id }) => id).sort(), [...ids].sort());
        }
      });

      it('tests a connection with one real call', async () => {
        const model = await stack.fakeModel({ format, script: say('Ready') });
        const result = await test(stack.admin, { ...model.endpoint, model: 'fake-1' });
        assert.deepEqual([result.model, result.reply, model.calls.length], ['fake-1', 'Ready', 1]);
      });

      it('names the cause of a failed test, but not the key', async () => {
        const { endpoint } = await stack.fakeModel({ format });
        const fail = (path, fields) =>
          stack.admin.refused(502, 'POST', `/api/providers/${path}`, { ...endpoint, ...fields });
        const api_key = 'sk-fake-mistyped-key';
        for (const cause of [
          await fail('test', { api_key, model: 'fake-1' }),
          await fail('discover', { api_key }),
        ]) {
          assert.match(cause, /key/i);
          assert.ok(!cause.includes(api_key), cause);
        }
        assert.match(await fail('test', { model: 'misspelt' }), /misspelt/);
      });
    });

  it('says when nothing answers at the address', async () => {
    const model = await stack.fakeModel();
    model.breakDown();
    const cause = await stack.admin.refused(502, 'POST', '/api/providers/discover', model.endpoint);
    assert.match(cause, /connect|reach/i);
  });

  it('trusts the authorities in SSL_CERT_FILE, and no others', async (t) => {
    const serveAs = async (name: string) => {
      mkdirSync(join(certificates, name), { recursive: true });
      const { cert, key } = await selfSigned(join(certificates, name));
      const server = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (_, out) =>
        out.setHeader('connection', 'close').end('{"data":[{"id":"behind-tls"}]}'),
      );
      t.after(() => server.close());
      await once(server.listen(0, '127.0.0.1'), 'listening');
      return { kind: 'openai-compatible', base_url: `https://127.0.0.1:${server.address().port}` };
    };
    const path = '/api/providers/discover';
    const { items } = await stack.admin.expect(200, 'POST', path, await serveAs('trusted'));
    assert.equal(items[0].id, 'behind-tls');
    const cause = await stack.admin.refused(502, 'POST', path, await serveAs('other'));
    assert.match(cause, /certificate/);
  });

  describe('sharing', () => {
    it("makes an admin's provider the team's to use, but not to change", async () => {
      const member = await newPerson(stack);
      const { provider, chat } = await newScene(stack, { owner: member });
      const path = `/api/providers/${provider.id}`;
      assert.equal((await member.get(path)).visibility, 'team');
      await chat.ask('Hello');
      await member.refused(403, 'PATCH', path, { name: 'Mine' });
      await member.refused(403, 'DELETE', path);
    });

    it("keeps a member's provider private", async () => {
      const member = await newPerson(stack);
      const { id, visibility } = await member.create('/api/providers', { kind: 'scripted' });
      assert.equal(visibility, 'private');
      await stack.admin.refused(404, 'GET', `/api/providers/${id}`);
    });

    it("never connects a member's provider to a private address", async () => {
      const member = await newPerson(stack);
      const model = await stack.fakeModel();
      for (const host of ['127.0.0.1', 'localhost']) {
        const endpoint = { ...model.endpoint, base_url: model.baseUrl.replace('127.0.0.1', host) };
        const causes = [
          (await member.request('POST', '/api/providers/discover', endpoint)).text,
          (await member.request('POST', '/api/providers/test', { ...endpoint, model: 'fake-1' }))
            .text,
        ];
        // A name can only be judged when it is looked up, so saving it may succeed.
        const fields = { ...endpoint, name: host, models: [{ id: 'fake-1' }] };
        const saved = await member.request('POST', '/api/providers', fields);
        if (saved.status === 201) {
          const chat = await Chat.create(member, (await newAgent(member, saved.body)).id);
          causes.push((await chat.askInVain('Hello')).error);
        } else causes.push(saved.text);
        for (const cause of causes) assert.match(cause, /private|public/i);
      }
      assert.equal(model.connections, 0);
    });

    it("does not lend a member the connection that an admin's call left open", async () => {
      const member = await newPerson(stack);
      const { model, chat } = await newScene(stack);
      await chat.ask('Hello');
      const body = { ...model.endpoint, model: 'fake-1' };
      assert.ok((await member.request('POST', '/api/providers/test', body)).status >= 400);
      assert.equal(model.calls.length, 1);
    });

    it("stops serving others' agents once the provider is private", async () => {
      const { provider, chat, model } = await newScene(stack, { owner: await newPerson(stack) });
      await stack.admin.patch(`/api/providers/${provider.id}`, { visibility: 'private' });
      assert.match((await chat.askInVain('Hello')).error, /provider|model/i);
      assert.equal(model.calls.length, 0);
    });
  });

  it('cannot be deleted while an agent uses it, even as a fallback', async () => {
    const { provider, agent } = await newScene(stack);
    const spare = await newProvider(stack.admin, await stack.fakeModel());
    const fallbacks = [{ provider_id: spare.id, model: 'fake-1' }];
    await stack.admin.patch(`/api/agents/${agent.id}`, { fallbacks });
    const paths = [provider, spare].map(({ id }) => `/api/providers/${id}`);
    for (const path of paths)
      assert.match(await stack.admin.refused(409, 'DELETE', path), /agent/i);

    await stack.admin.delete(`/api/agents/${agent.id}`);
    for (const path of paths) await stack.admin.delete(path);
    await stack.admin.refused(404, 'GET', paths[0]);
  });
});
