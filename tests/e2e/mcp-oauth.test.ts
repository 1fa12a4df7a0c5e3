import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { GuardedServer } from '../fakes/mcp-oauth.ts';
import { Cli } from '../support/cli.ts';
import { newPerson, newScene, range, unique, type Person } from '../support/fixtures.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import { runTools, viaUseTool } from '../support/tools.ts';
import { Visitor } from '../support/visitor.ts';

const FINISH = '/api/mcp-servers/finish-login';

describe('logging in to an MCP server', () => {
  const stack = useStack({ env: { COVEY_CHAT_COPIES: '2' } });
  const guarded = new GuardedServer();
  before(() => guarded.start(`${stack.url}/mcp-login`));
  after(() => guarded.stop());

  async function newServer(owner = stack.admin, scope = 'team') {
    const { id } = await owner.create('/api/mcp-servers', {
      name: unique('s'),
      url: guarded.url,
      scope,
    });
    return `/api/mcp-servers/${id}`;
  }

  /** Logs in at the link, and gives what the browser brings back. No account is Cancel. */
  async function visit(url: string, account: string) {
    const visitor = new Visitor(stack);
    while (!url.startsWith(`${stack.url}/`)) {
      const next = await visitor.step(
        url,
        url.includes('/interaction/') ? `account=${account}` : undefined,
      );
      assert.ok(next, `${url} should redirect`);
      url = next;
    }
    return Object.fromEntries(new URL(url).searchParams);
  }

  const link = async (person: Person, path: string): Promise<string> =>
    (await person.expect(200, 'POST', `${path}/connect`)).url;
  const connect = async (person: Person, path: string, account: string) =>
    person.expect(200, 'POST', FINISH, await visit(await link(person, path), account));
  const call = async (person: Person, path: string, tool = 'read') =>
    (await person.request('POST', `${path}/call`, { tool })).text;
  const listing = async (person: Person, path: string) =>
    (await person.request('POST', `${path}/test`)).text;
  const status = async (person: Person, path: string) =>
    (await person.get(`${path}/connection`)).status;

  it("keeps each person's login apart and sealed, and asks for more when it is needed", async () => {
    const path = await newServer();
    const [ann, bob] = [await newPerson(stack), await newPerson(stack)];
    assert.match(await listing(ann, path), /wants a login/);
    assert.equal(await status(ann, path), 'wanted');

    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: ann.token });
    const printed = await cli.text('mcp-servers', 'connect', (await ann.get(path)).name);
    const brought = await visit(/http\S+/.exec(printed)![0], 'ann');
    assert.match(await bob.refused(404, 'POST', FINISH, brought), /someone else/);
    assert.equal((await ann.expect(200, 'POST', FINISH, brought)).status, 'connected');
    assert.match(await ann.refused(404, 'POST', FINISH, brought), /used up/);

    assert.equal((await ann.list(`${path}/tools`)).length, 2);
    assert.match(await call(ann, path), /Done for ann/);
    assert.match(await listing(bob, path), /wants a login/);
    await connect(bob, path, 'bob');
    assert.match(await call(bob, path), /Done for bob/);

    assert.match(await call(ann, path, 'write'), /more permission/);
    assert.equal(await status(ann, path), 'insufficient');
    await connect(ann, path, 'ann');
    for (const tool of ['read', 'write']) assert.match(await call(ann, path, tool), /Done for ann/);

    const stored = (await stack.dump()) + stack.logs();
    assert.ok(
      guarded.seen.size >= 3 && [...guarded.seen].every((token) => !stored.includes(token)),
    );
    await bob.delete(`${path}/connection`);
    assert.deepEqual(await bob.list(`${path}/tools`), []);
    assert.match(await listing(bob, path), /wants a login/);

    await stack.admin.patch(path, { url: `${guarded.url}?moved` });
    assert.match(await listing(ann, path), /wants a login/);
  });

  it("lets a person's agent use their login, but not in a shared chat", async () => {
    const [path, ann] = [await newServer(), await newPerson(stack)];
    await connect(ann, path, 'ann');
    const { id, name } = await ann.get(path);
    // As at a server that shows its tools to anyone.
    await stack.sql(
      `INSERT INTO mcp_tools SELECT server_id, NULL, name, own_name, description, parameters, read_only
       FROM mcp_tools WHERE server_id = $1`,
      id,
    );
    const tool = `mcp_${name}_read`;
    const scene = await newScene(stack, { owner: ann, agent: { tools: { [tool]: 'allow' } } });
    assert.match((await runTools(scene, viaUseTool(tool)))[0].text, /Done for ann/);
    await share(ann, { chat_id: scene.chat.id }, stack.admin, 'view');
    assert.match((await runTools(scene, viaUseTool(tool)))[0].text, /401/);
  });

  it('renews a token once, however many copies need it, until the grant is revoked', async () => {
    const [path, ann] = [await newServer(), await newPerson(stack)];
    async function renewsOnce() {
      const before = guarded.renewals;
      for (const text of await Promise.all(range(6).map(() => call(ann, path))))
        assert.match(text, /Done for ann/);
      assert.equal(guarded.renewals, before + 1);
    }
    guarded.tokenSeconds = 3;
    await connect(ann, path, 'ann');
    guarded.tokenSeconds = 600;
    await sleep(2000);
    await renewsOnce();
    for (const token of guarded.seen) guarded.spurned.add(token);
    await renewsOnce();

    const { AccessToken, RefreshToken } = guarded.authority.provider;
    const { grantId } = await AccessToken.find([...guarded.seen].at(-1));
    await Promise.all([AccessToken, RefreshToken].map((kind) => kind.revokeByGrantId(grantId)));
    assert.match(await call(ann, path), /wants a login/);
    assert.equal(await status(ann, path), 'wanted');
  });

  it('uses a given client, and only with the authority that it was first used with', async () => {
    const [path, ann] = [await newServer(), await newPerson(stack)];
    const { client } = guarded.authority;
    await ann.refused(403, 'POST', `${path}/client`, client);
    await stack.admin.expect(200, 'POST', `${path}/client`, { ...client, client_secret: 'wrong' });
    const brought = await visit(await link(ann, path), 'ann');
    assert.match(await ann.refused(502, 'POST', FINISH, brought), /client_secret/);

    await stack.admin.expect(200, 'POST', `${path}/client`, client);
    await connect(ann, path, 'ann');
    assert.match(await call(ann, path), /Done for ann/);
    await stack.sql("UPDATE mcp_clients SET issuer = issuer || '/former'");
    assert.match(await ann.refused(409, 'POST', `${path}/connect`), /another authority/);
  });

  it('says why a login was refused, or could not be trusted', async (test) => {
    const [path, ann] = [await newServer(), await newPerson(stack)];
    const refusal = async (account: string, changes = {}) =>
      ann.refused(502, 'POST', FINISH, {
        ...(await visit(await link(ann, path), account)),
        ...changes,
      });
    assert.match(await refusal(''), /You cancelled/);
    assert.match(await refusal('ann', { iss: guarded.url }), /another issuer/);
    assert.match(await refusal('ann', { iss: undefined }), /lacks its code or issuer/);

    test.after(() => (guarded.metadata = {}));
    const byOtherName = guarded.authority.issuer.replace('127.0.0.1', 'localhost');
    for (const [metadata, cause] of [
      [{ resource: guarded.url.slice(0, -1) }, /meant for another address/],
      [{ authorization_servers: ['javascript:alert(1)'] }, /no usable authorization server/],
      [{ authorization_servers: [byOtherName] }, /public/],
    ] as const) {
      guarded.metadata = metadata;
      assert.match(await ann.refused(502, 'POST', `${path}/connect`), cause);
    }
    assert.match(
      await ann.refused(403, 'POST', `${await newServer(ann, 'private')}/connect`),
      /public/,
    );
  });
});
