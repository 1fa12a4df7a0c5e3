// The limits on web tools, webhooks, single sign-on and Ollama, with servers on loopback.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { after, before, describe } from 'node:test';
import { gzipSync } from 'node:zlib';
import { Liar } from '../fakes/liar.ts';
import { FakeOllama } from '../fakes/ollama.ts';
import { Gate, say, type ToolUse } from '../fakes/scripts.ts';
import { json, redirect, serve, Site, type Page } from '../fakes/site.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { runTools, viaUseTool } from '../support/tools.ts';
import { Visitor } from '../support/visitor.ts';
import { fromGitHub } from '../support/webhooks.ts';
import { KIB, MIB, trialsOn, whole } from './trials.ts';

describe('a limit', () => {
  const site = new Site();
  const env = { COVEY_ALLOW_ADDRESSES: '' };
  before(async () => {
    await site.start();
    env.COVEY_ALLOW_ADDRESSES = site.address;
  });
  after(() => site.stop());
  const stack = useStack({ env });
  const { holds, get, post } = trialsOn(stack);
  const newPage = (page: Page) => site.put(`/${unique('a')}`, page);
  const marks = (text: string) => text.match(/Q{9,}/g)?.join('').length ?? 0;

  /** Gives the whole of the last result, or throws the first failure. */
  async function use(...calls: ToolUse[]) {
    const agent = { tools: { http_request: 'allow', web_fetch: 'allow' } };
    const results = await runTools(await newScene(stack, { agent }), ...calls);
    const failed = results.find(({ is_error }) => is_error);
    if (failed) throw new Error(failed.text);
    return (await stack.admin.request('GET', `/api/messages/${results.at(-1).id}/text`)).text;
  }

  const fetchPage = (page: Page) => use(['web_fetch', { url: newPage(page) }]);

  describe('on fetching', () => {
    holds('a response, unpacked', [5 * MIB, 200 * MIB], /larger than 5242880/, async (size) => {
      const packed = gzipSync(Buffer.alloc(size, 'Q'), { level: 1 });
      const text = await fetchPage(
        serve('text/plain', packed, 200, { 'content-encoding': 'gzip' }),
      );
      whole(/Q{9}Q*/.exec(text)![0].length, size);
    });

    holds("a response's headers", [490, 5000], /more than 500 lines/, (count) =>
      fetchPage(serve('text/plain', 'a', 200, { 'x-a': range(count).map(String) })),
    );

    holds('redirects', [5, 50], /more than 5 times/, (count) =>
      fetchPage(range(count).reduce((page) => redirect(newPage(page)), serve('text/plain', 'a'))),
    );

    holds('an address', [8000, 800_000], /8000/, async (length) => {
      await use([
        'web_fetch',
        { url: `${newPage(serve('text/plain', 'a'))}?`.padEnd(length, 'a') },
      ]);
      whole(site.visits.at(-1)!.url.href.length, length);
    });

    async function request(fields: object) {
      const url = newPage(serve('text/plain', 'a'));
      await use(viaUseTool('http_request', { method: 'POST', url, ...fields }));
      return site.visits.at(-1)!;
    }

    holds("a request's headers", [50, 50_000], /50 headers/, async (count) => {
      const { headers } = await request({
        headers: Object.fromEntries(range(count).map((i) => [`x-${i}`, 'a'])),
      });
      whole(Object.keys(headers).filter((name) => name.startsWith('x-')).length, count);
    });

    holds("a request's body", [1_000_000, 3_000_000], /at most 1000000/, async (length) =>
      whole((await request({ body: 'a'.repeat(length) })).body.length, length),
    );

    async function readsToEnd(html: string) {
      const text = await fetchPage(serve('text/html', `${html}Finis`));
      whole(Number(text.includes('Finis')), 1, text.includes('too long or too tangled'));
    }

    holds("a page's levels", [512, 1_000_000], /Cut at 0/, (depth) =>
      readsToEnd(`<html><body>${'<div>'.repeat(depth - 2)}`),
    );

    holds("a tag's attributes", [256, 500_000], /Cut at 0/, (count) =>
      readsToEnd(
        `<p ${range(count)
          .map((i) => `a${i}`)
          .join(' ')}>${'a '.repeat(9000)}`,
      ),
    );

    // A link is written out in full, so that each of these makes 2,000 bytes of text.
    holds(
      "a page's text",
      [8 * MIB, 400 * MIB],
      /Cut at 0/,
      (size) => {
        const base = `<base href="${site.url}/`.padEnd(1990, 'a');
        return readsToEnd(`${base}/">${'<a href=b>c</a>'.repeat(size / 2000)}`);
      },
      { cpuMs: 4000, overCpuMs: 4000, mib: 128 },
    );

    holds('calls at once', [8, 80], /Cut at 8\./, async (count) => {
      let [open, most] = [0, 0];
      const gate = new Gate();
      const url = newPage(async (visit, response) => {
        most = Math.max(most, ++open);
        // Any more would come meanwhile.
        if (open === 8) setTimeout(gate.open, 500);
        await gate.opened;
        open--;
        serve('text/plain', visit.url.search)(visit, response);
      });
      await use(...range(count).map((i): ToolUse => ['web_fetch', { url: `${url}?${i}` }]));
      whole(most, count);
    });
  });

  describe('on searching the web', () => {
    const found = (count: number) =>
      json({
        web: { results: range(count).map((i) => ({ title: `Hit${i}`, url: `${site.url}/${i}` })) },
      });

    before(() =>
      post('/api/search-engines', { kind: 'brave', base_url: site.url, api_key: 'a-key' }),
    );

    function search(page: Page, query = 'quail') {
      site.put('/res/v1/web/search', page);
      return use(['web_search', { query }]);
    }

    holds('a query', [400, 40_000], /at most 400/, async (length) => {
      await search(found(1), '語'.repeat(length));
      whole(site.visits.at(-1)!.url.searchParams.get('q')!.length, length);
    });

    holds('results', [10, 10_000], /Cut at 10\./, async (count) =>
      whole((await search(found(count))).match(/Hit\d/g)!.length, count),
    );

    holds('tries', [8, 80], /Cut at 8\./, async (count) => {
      const tooSoon = serve('application/json', '{}', 429, { 'x-ratelimit-remaining': '0, 99' });
      let tries = 0;
      const page: Page = (visit, response) =>
        (++tries < count ? tooSoon : found(1))(visit, response);
      const text = await search(page).catch(String);
      whole(tries, count, text.includes('HTTP 429'));
    });
  });

  describe('on webhooks', () => {
    async function newHook(fields: object) {
      const { agent, model } = await newScene(stack, { script: say('Done.') });
      const input = { name: unique('a'), scheme: 'github', agent_id: agent.id, prompt: 'Go' };
      return { model, hook: await post('/api/webhooks', { ...input, ...fields }) };
    }

    const withKey = (size: number) =>
      newHook({ scheme: 'standard', secret: `whsec_${randomBytes(size).toString('base64')}` });

    holds('the shortest secret', [16, 15], /at least 16/, (length) =>
      newHook({ secret: 'é'.repeat(length) }),
    );
    holds('the shortest key', [24, 23], /24 to 64 bytes/, withKey);
    holds('the longest key', [64, 128], /24 to 64 bytes/, withKey);

    holds(
      'the payload that is shown',
      [32 * KIB - 20, 4 * MIB - 20],
      /Cut at [123]\d{4}\./,
      async (size) => {
        const { hook, model } = await newHook({});
        await fromGitHub(stack.nobody, hook, 'push', { a: 'Q'.repeat(size) });
        const { question } = await model.call(0);
        whole(marks(question), size, question.includes('Q[cut]'));
      },
    );

    holds('a payload', [4 * MIB, 25 * MIB], /413/, async (size) => {
      const { status } = await fromGitHub(
        stack.nobody,
        (await newHook({})).hook,
        'push',
        'a'.repeat(size),
      );
      assert.equal(status, 202, `${status}`);
    });

    holds("an event's text", [16_000, 1_000_000], /Cut at 16000\./, async (length) => {
      const owner = await newPerson(stack);
      const url = newPage(json({}));
      await owner.create('/api/subscriptions', { name: 'a', url, events: ['run.completed'] });
      await (await newScene(stack, { owner, script: say('語'.repeat(length)) })).chat.ask('Go');
      const { body } = await eventually(() => site.visits.find((visit) => visit.url.href === url));
      const { text, text_is_cut } = JSON.parse(body).data;
      whole(text.length, length, text_is_cut);
    });
  });

  describe('on single sign-on', () => {
    const liar = new Liar();
    after(() => liar.stop());

    before(async () => {
      await liar.start();
      await stack.admin.patch('/api/sso', {
        ...{ enabled: true, issuer: liar.issuer, ...liar.client, public_url: stack.url },
        ...{ allowed_domains: ['example.com'], default_role: 'member' },
      });
    });

    holds('an ID token', [256 * KIB - 1000, 900 * KIB], /256 KiB/, (size) => {
      liar.story = { claims: { padding: 'a'.repeat((size * 3) / 4) } };
      return new Visitor(stack).logIn();
    });

    holds('calls at once', [12, 120], /Too many logins/, async (count) => {
      const gate = new Gate();
      let answered = 0;
      const note = () => ++answered === count && gate.open();
      liar.story = { claims: { name: undefined } }; // so that UserInfo is asked
      liar.put('/me', async (visit, response) => {
        note();
        await gate.opened;
        json({ sub: 'lee', name: 'Lee' })(visit, response);
      });
      const refusals: Error[] = [];
      await Promise.all(
        range(count).map(() =>
          new Visitor(stack).logIn().catch((refusal) => {
            refusals.push(refusal);
            note();
          }),
        ),
      );
      assert.equal(count - refusals.length, 12);
      if (refusals.length) throw refusals[0];
    });
  });

  describe("on Ollama's models", () => {
    async function pull(count: number, each: (fake: FakeOllama, path: string) => unknown) {
      const fake = await FakeOllama.start();
      const path = `/api/providers/${(await post('/api/providers', { name: unique('a'), ...fake.provider })).id}/pulls`;
      try {
        for (const i of range(count)) {
          fake.library.add(`m${i}:latest`);
          await post(path, { model: `m${i}` });
          await each(fake, path);
        }
        return (await get(path)).items;
      } finally {
        fake.stop();
      }
    }

    holds('pulls at once', [4, 40], /at most 4 models/, (count) => pull(count, () => null));

    holds('the pulls that are listed', [20, 60], /Cut at 20\./, async (count) => {
      const listed = await pull(count, async (fake, path) => {
        (await eventually(() => [...fake.downloads][0])).finish();
        await eventually(
          async () =>
            !fake.downloads.size && (await get(path)).items.every(({ percent }) => percent === 100),
        );
      });
      whole(listed.length, count);
    });
  });
});
