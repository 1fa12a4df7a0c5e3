import assert from 'node:assert/strict';
import { after, before, beforeEach, describe, it } from 'node:test';
import { encode, Key, Liar, signWithHmac, type Story } from '../fakes/liar.ts';
import { OpenIdProvider } from '../fakes/openid.ts';
import { json } from '../fakes/site.ts';
import { Cli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { newBusyScene, newPerson, range, unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { Visitor } from '../support/visitor.ts';

const USUAL = {
  enabled: true,
  allowed_domains: ['example.com'],
  default_role: 'member',
  extra_scopes: ['groups'],
  trust_email: false,
  admin_groups: [],
  member_groups: [],
  viewer_groups: [],
};

describe('single sign-on', () => {
  const stack = useStack();
  const provider = new OpenIdProvider();
  const liar = new Liar();
  const visitor = () => new Visitor(stack);
  const set = (changes: object) => stack.admin.patch('/api/sso', changes);
  const use = ({ issuer, client }) => set({ ...USUAL, issuer, ...client, public_url: stack.url });
  const check = () => stack.admin.expect(200, 'POST', '/api/sso/check');
  const audited = async (id: string) =>
    (await stack.admin.list(`/api/audit?subject_id=${id}&action=sso`))
      .map(({ action, outcome }) => `${action} ${outcome}`)
      .sort();

  function newAccount(claims = {}) {
    const sub = unique('sub');
    provider.accounts.set(sub, { email: `${sub}@example.com`, email_verified: true, ...claims });
    return sub;
  }
  const change = (sub: string, claims: object) =>
    provider.accounts.set(sub, { ...provider.accounts.get(sub), ...claims });

  after(() => [provider, liar].forEach((server) => server.stop()));

  describe('before it is set up', () => {
    before(() => Promise.all([provider.start(`${stack.url}/api/sso/callback`), liar.start()]));

    it('is not offered, and says what it needs', async () => {
      assert.equal((await stack.nobody.get('/api/sso/offer')).enabled, false);
      assert.match(await visitor().refused(), /turned off/);
      assert.equal(
        (await stack.admin.get('/api/sso')).redirect_uri,
        `${stack.url}/api/sso/callback`,
      );
      assert.match((await check()).problem, /issuer and a client_id/);
    });

    it('refuses unsafe or senseless settings by name, and keeps none of them', async () => {
      const before = await stack.admin.get('/api/sso');
      const whole = { enabled: true, issuer: provider.issuer, client_id: 'x' };
      for (const [changes, cause] of [
        [{ enabled: true }, /issuer/],
        [{ issuer: 'http://id.example.com' }, /https/],
        [{ issuer: 'http://127.example.com' }, /https/],
        [{ issuer: 'https://id.example.com/?tenant=1' }, /no query/],
        [{ allowed_domains: ['a.example, b.example'] }, /allowed_domains/],
        [{ public_url: 'https://example.com/covey' }, /public_url/],
        [{ default_role: 'admin' }, /default_role/],
        [{ ...whole, default_role: 'member' }, /anyone .* could join/],
      ] as const)
        assert.match(await stack.admin.refused(422, 'PATCH', '/api/sso', changes), cause);
      assert.deepEqual(await stack.admin.get('/api/sso'), before);
    });

    it('takes settings as people paste them', async () => {
      const saved = await set({
        issuer: ` ${provider.issuer}/.well-known/openid-configuration\n`,
        client_id: ` ${provider.client.client_id} `,
        client_secret: `${provider.client.client_secret}\r\n`,
        allowed_domains: [' @Example.COM', 'Bücher.example'],
      });
      assert.deepEqual(saved.allowed_domains, ['example.com', 'xn--bcher-kva.example']);
      assert.deepEqual(await check(), { ok: true, problem: null });
    });
  });

  it('is set up from the command line as the manual says', async () => {
    const covey = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: stack.admin.token });
    const { client_id, client_secret } = provider.client;
    const command = `sso update --enabled --label Acme --issuer ${provider.issuer}
      --client-id ${client_id} --client-secret - --allowed-domains example.com --default-role member`;
    await covey.exits(0, command.split(/\s+/), `${client_secret}\n`);
    assert.equal((await covey.json('sso', 'check')).ok, true);
    const { email } = await visitor().logIn(newAccount());
    await covey.text('users', 'unlink-sso', email);
    assert.deepEqual(await stack.sql('SELECT FROM sso_identities'), []);
  });

  describe('with oidc-provider', () => {
    beforeEach(() => use(provider));

    it('makes an account once, and knows it by subject from then on', async () => {
      const sub = newAccount({ name: ' Zoë\n<b>Ng</b> ' });
      const [me, twin] = await Promise.all([visitor().logIn(sub), visitor().logIn(sub)]);
      assert.deepEqual(
        [me.id, me.name, me.role, me.status, me.has_password],
        [twin.id, 'Zoë <b>Ng</b>', 'member', 'active', false],
      );
      change(sub, { email: stack.admin.email });
      assert.equal((await visitor().logIn(sub)).id, me.id);
      assert.deepEqual(await audited(me.id), ['sso join done', ...Array(3).fill('sso login done')]);
    });

    it('links an account only by a verified address, and tells its person', async () => {
      const person = await newPerson(stack, 'viewer');
      const sub = newAccount({ email: person.email.toUpperCase(), email_verified: false });
      for (const allowed_domains of [['example.com'], ['*']]) {
        await set({ allowed_domains });
        assert.match(await visitor().refused(sub), /does not vouch/);
      }
      change(sub, { email_verified: true });
      const me = await visitor().logIn(sub);
      assert.deepEqual([me.id, me.role], [person.id, 'viewer']);
      assert.deepEqual(await audited(me.id), ['sso link done', 'sso login done']);
      const [{ text }] = await person.list('/api/notifications');
      assert.ok(text.includes(`linked to single sign-on at ${provider.issuer}`), text);
    });

    it("keeps a leaver's account from whoever inherits the address", async () => {
      const leaver = newAccount();
      const { id, email } = await visitor().logIn(leaver);
      const heir = newAccount({ email });
      assert.match(await visitor().refused(heir), /another identity/);
      assert.equal((await stack.admin.get(`/api/users/${id}`)).has_sso, true);
      await stack.admin.delete(`/api/users/${id}/sso`);
      assert.equal((await stack.admin.get(`/api/users/${id}`)).has_sso, false);
      assert.equal((await visitor().logIn(heir)).id, id);
      assert.match(await visitor().refused(leaver), /another identity/);
    });

    it('without a default role, lets in only the invited, and spends their link', async () => {
      await set({ default_role: 'none' });
      const sub = newAccount();
      assert.match(await visitor().refused(sub), /invite you/);
      const email = `${sub}@example.com`;
      const invited = await stack.admin.create('/api/invitations', { email, role: 'viewer' });
      const me = await visitor().logIn(sub);
      assert.deepEqual([me.id, me.role, me.status], [invited.id, 'viewer', 'active']);
      await stack.nobody.refused(404, 'POST', '/api/links/inspect', { token: invited.link_path });
    });

    it('keeps out other domains and the deactivated', async () => {
      for (const domain of ['example.org', 'notexample.com', 'example.com.example.org'])
        assert.match(await visitor().refused(newAccount({ email: `a@${domain}` })), /may not/);

      const sub = newAccount();
      const { id } = await visitor().logIn(sub);
      await stack.admin.patch(`/api/users/${id}`, { active: false });
      assert.match(await visitor().refused(sub), /deactivated/);
      assert.ok((await audited(id)).includes('sso login refused'));
    });

    it('follows groups at every login, but never demotes the last admin', async () => {
      await set({ admin_groups: ['ops'], viewer_groups: ['guests'], default_role: 'none' });
      const sub = newAccount({ groups: ['guests', 'ops'] });
      assert.equal((await visitor().logIn(sub)).role, 'admin');
      change(sub, { groups: ['guests'] });
      const me = await visitor().logIn(sub);
      assert.equal(me.role, 'viewer');
      assert.ok((await audited(me.id)).includes('sso role done'));
      change(sub, { groups: ['/ops'] });
      assert.match(await visitor().refused(sub), /none of the groups.*\/ops/);

      const founder = newAccount({ email: stack.admin.email, groups: ['guests'] });
      assert.equal((await visitor().logIn(founder)).role, 'admin');
    });

    it('ends the runs of someone whom the groups make a viewer', async () => {
      const owner = await newPerson(stack);
      const { first } = await newBusyScene(stack, { owner });
      await set({ viewer_groups: ['guests'] });
      await visitor().logIn(newAccount({ email: owner.email, groups: ['guests'] }));
      assert.equal((await owner.get(`/api/runs/${first.run_id}`)).status, 'cancelled');
    });

    it('finishes a login only in its own browser, and only once', async () => {
      const [owner, other] = [visitor(), visitor()];
      const sub = newAccount();
      const url = await owner.leave(sub);
      const secondTab = await owner.leave(sub);
      await other.leave(newAccount());
      for (const stranger of [other, visitor()])
        assert.match(await stranger.refusedAt(url), /another browser/);
      for (const state of ['', 'state=x', 'state=%00%ff'])
        assert.match(await owner.refusedAt(url.replace(/state=[^&]+/, state)), /another browser/);

      for (const address of [url, secondTab])
        assert.equal(await owner.step(address), `${stack.url}/`);
      await owner.step(`${stack.url}/api/logout`, '{}');
      assert.match(await owner.refusedAt(url), /refused the login/);
    });

    it("has no use for another login's code, or an answer that hides its issuer", async () => {
      const thief = visitor();
      const code = /code=[^&]+/.exec(await visitor().leave(newAccount()))![0];
      const url = await thief.leave(newAccount());
      assert.match(await thief.refusedAt(url.replace(/code=[^&]+/, code)), /refused the login/);
      assert.match(await thief.refusedAt(url.replace(/&iss=[^&]+/, '')), /lacks/);
    });

    it('ends where it began, and never on another site', async () => {
      for (const [next, end] of [
        ['/chats/1?a=b%20c&d#e', '/chats/1?a=b%20c&d#e'],
        ['//example.org', '//example.org'],
        ['/\\example.org\r\nX: y', '/%5Cexample.org%0D%0AX:%20y'],
        ['@example.org', '/'],
        ['https://example.org', '/'],
      ]) {
        const browser = visitor();
        const url = await browser.leave(newAccount(), `?next=${encodeURIComponent(next)}`);
        assert.equal(await browser.step(url), stack.url + end);
      }
    });

    it('says why the provider refused', async () => {
      assert.match(await visitor().refused(''), /You cancelled/);
      await set({ client_secret: 'wrong' });
      assert.match((await check()).problem, /client_secret/);
      assert.match(await visitor().refused(newAccount()), /client_secret/);
    });

    it('sends a stored secret to no other issuer', async () => {
      const cause = await stack.admin.refused(422, 'PATCH', '/api/sso', { issuer: liar.issuer });
      assert.match(cause, /client_secret again/);
    });

    it("takes its address from an admin, never from a stranger's Host", async () => {
      const stranger = stack.nobody.with({ host: 'example.org' });
      const start = (query = '') => stranger.request('GET', `/api/sso/start${query}`);
      const moved = `${stack.url}/api/sso/start?moved=true&next=%2F`;
      assert.equal((await start()).headers.location, moved);

      await set({ public_url: 'covey.example.com/' });
      const { headers } = await start('?moved=true');
      const redirectUri = new URL(headers.location!).searchParams.get('redirect_uri');
      assert.equal(redirectUri, 'https://covey.example.com/api/sso/callback');
      assert.match(headers['set-cookie']![0], /^__Host-.*HttpOnly; SameSite=Lax; Secure$/);
    });
  });

  describe('with a provider that lies', () => {
    beforeEach(async () => {
      liar.story = {};
      await use(liar);
      await check(); // so that Covey forgets the last story
    });

    async function refuses(stories: [Story, RegExp][]) {
      for (const [story, cause] of stories) {
        liar.story = story;
        assert.match(await visitor().refused(), cause);
      }
    }

    it('accepts each algorithm, under keys that have just been rotated in', async () => {
      for (const alg of ['RS256', 'PS384', 'ES256', 'ES384', 'ES512']) {
        const key = new Key(alg);
        liar.story = { keys: [liar.key.jwk, key.jwk], token: (claims) => key.sign(claims) };
        assert.equal((await visitor().logIn()).name, 'Lee', alg);
      }
    });

    it('refuses forged signatures', async () => {
      const [other, weak] = [new Key(), new Key('RS256', 1024)];
      const { jwk, kid } = liar.key;
      const oct = { kty: 'oct', k: Buffer.from('known').toString('base64url') };
      const swap = (claims) => liar.key.sign({}).replace(/\..*\./, `.${encode(claims)}.`);
      await refuses([
        [{ token: (claims) => `${encode({ alg: 'none' })}.${encode(claims)}.` }, /RSA or ECDSA/],
        [{ token: (claims) => signWithHmac(claims, liar.client.client_secret) }, /RSA or ECDSA/],
        [{ token: (claims) => signWithHmac(claims, 'known'), keys: [oct, jwk] }, /RSA or ECDSA/],
        [{ token: (claims) => other.sign(claims, { kid, jwk: other.jwk }) }, /signature/],
        [{ token: (claims) => weak.sign(claims), keys: [weak.jwk] }, /signature/],
        [{ token: (c) => other.sign(c), keys: [jwk, { ...other.jwk, use: 'enc' }] }, /signature/],
        [{ token: (c) => other.sign(c), keys: [jwk, { ...other.jwk, alg: 'ES1' }] }, /signature/],
        [{ token: swap, keys: [{ ...jwk, keys: [] }] }, /signature/],
        [{ token: swap }, /signature/],
        [{ token: (claims) => liar.key.sign(claims, { crit: ['x'] }) }, /plain signed/],
        [{ token: () => 'a.b.c.d.e' }, /encrypts/],
        [{ token: () => undefined }, /no ID token/],
        [{ claims: { padding: 'x'.repeat(300_000) } }, /256 KiB/],
      ]);
    });

    it('refuses tokens that were made for something else', async () => {
      const now = Date.now() / 1000;
      await refuses([
        [{ claims: { iss: provider.issuer } }, /another issuer/],
        [{ query: { iss: provider.issuer } }, /another issuer/],
        [{ claims: { aud: 'other' } }, /another application/],
        [{ claims: { aud: ['covey', 'other'] } }, /another application/],
        [{ claims: { azp: 'other' } }, /another application/],
        [{ claims: { exp: now - 600 } }, /expired/],
        [{ claims: { exp: undefined } }, /expired/],
        [{ claims: { nbf: now + 600 } }, /not valid yet/],
        [{ claims: { nonce: 'other' } }, /another login/],
        [{ claims: { nonce: undefined } }, /another login/],
        [{ claims: { sub: 7 } }, /subject/],
        [{ claims: { name: undefined }, userinfo: { sub: 'other' } }, /someone else/],
      ]);
    });

    it("does not take an earlier provider's subject for the same person", async () => {
      await use(provider);
      const sub = newAccount();
      const first = await visitor().logIn(sub);
      await use(liar);
      liar.story = { claims: { sub, email: `other-${first.email}` } };
      assert.notEqual((await visitor().logIn()).id, first.id);
    });

    it('marks the login Secure under an https address, whatever the proxy says', async () => {
      await set({ public_url: 'https://covey.example.com' });
      const { headers } = await stack.nobody.request('GET', '/api/sso/start?moved=true');
      const back = new URL((await visitor().step(headers.location!))!);
      const browser = stack.nobody.with({ cookie: headers['set-cookie']![0].split(';')[0] });
      const end = await browser.request('GET', back.pathname + back.search);
      assert.equal(end.headers.location, 'https://covey.example.com/');
      assert.match(end.headers['set-cookie']![0], /^covey_\w+=.*; Secure$/);
    });

    it('names what is wrong with discovery', async () => {
      for (const [story, cause] of [
        [{ metadata: { issuer: `${liar.issuer}/realms/x` } }, /calls itself .*realms/],
        [{ metadata: { issuer: `${liar.issuer}/{tenantid}/v2.0` } }, /Directory \(tenant\) ID/],
        [{ metadata: { authorization_endpoint: 'javascript:alert(1)' } }, /authorization_endpoint/],
        [{ metadata: { jwks_uri: `${liar.url}/missing` } }, /status 404/],
        [{ keys: [{ kty: 'OKP', crv: 'Ed25519', x: 'AA' }] }, /no RSA or ECDSA/],
      ] as [Story, RegExp][]) {
        liar.story = story;
        assert.match((await check()).problem, cause);
      }
    });

    it('allows an issuer that ends in a slash, and a secret in the form or none', async () => {
      const iss = `${liar.issuer}/`;
      const methods = ['client_secret_post'];
      liar.story = {
        claims: { iss },
        metadata: { issuer: iss, token_endpoint_auth_methods_supported: methods },
      };
      await check();
      for (const client_secret of ['in-the-form', '']) {
        await set({ client_secret });
        await visitor().logIn();
        const { headers, body } = liar.visits.at(-1)!;
        const form = new URLSearchParams(body);
        assert.deepEqual(
          [headers.authorization, form.get('client_id'), form.get('client_secret')],
          [undefined, 'covey', client_secret || null],
        );
      }
    });

    it('goes on serving while the provider hangs', async () => {
      const held: (() => unknown)[] = [];
      const token_endpoint = liar.put('/slow', (...call) => held.push(() => json({})(...call)));
      liar.story = { metadata: { token_endpoint } };
      await Promise.all([check(), eventually(() => held.pop()?.(), 'the probe')]);

      const stuck = range(12).map(() => visitor().refused());
      await eventually(() => held.length === 12, 'the logins to wait');
      assert.match(await visitor().refused(), /Too many logins/);
      await stack.admin.get('/api/me');
      held.forEach((answer) => answer());
      await Promise.all(stuck);
    });

    it('names an unknown client that is refused in Okta’s form', async () => {
      const refusal = json({ errorCode: 'invalid_client', errorSummary: 'Unknown to us.' }, 400);
      liar.story = { metadata: { token_endpoint: liar.put('/okta', refusal) } };
      assert.match((await check()).problem, /client_id or client_secret: Unknown to us/);
    });

    it('leaves no secret or token in an answer, a log or the database', async () => {
      const secret = liar.client.client_secret;
      const quoting = json({ error: 'invalid_client', error_description: `Not ${secret}` }, 401);
      liar.story = { claims: { name: undefined } };
      await visitor().logIn();
      liar.story = { metadata: { token_endpoint: liar.put('/quoting', quoting) } };
      const answers = [await check(), await visitor().refused(), await stack.admin.get('/api/sso')];
      assert.match(answers[1], /invalid_client/);
      for (const text of [JSON.stringify(answers), stack.logs(), await stack.dump()])
        assert.doesNotMatch(text, /the-liars-|eyJhbGci/);
    });
  });

  it('prefers COVEY_PUBLIC_URL to any other address', async () => {
    await stack.restart({ COVEY_PUBLIC_URL: 'https://Covey.example.com:443/' });
    const { redirect_uri } = await stack.admin.get('/api/sso');
    assert.equal(redirect_uri, 'https://covey.example.com/api/sso/callback');
    const cause = await stack.admin.refused(422, 'PATCH', '/api/sso', { public_url: stack.url });
    assert.match(cause, /COVEY_PUBLIC_URL/);
  });
});
