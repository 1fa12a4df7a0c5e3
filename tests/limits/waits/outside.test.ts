// How long Covey waits for a model, a site or a server, and how long it keeps what they said.

import assert from 'node:assert/strict';
import { after, describe } from 'node:test';
import { FakeEmbedder } from '../../fakes/embedder.ts';
import { Liar } from '../../fakes/liar.ts';
import { FakeMcpHttp } from '../../fakes/mcp.ts';
import { echo, refuse, throttle, type Script } from '../../fakes/scripts.ts';
import { json, serve, Site, type Page } from '../../fakes/site.ts';
import { eventually } from '../../support/eventually.ts';
import { newScene, unique } from '../../support/fixtures.ts';
import { addServer } from '../../support/mcp.ts';
import { startTools } from '../../support/tools.ts';
import { Visitor } from '../../support/visitor.ts';
import { askOverMcp } from './askers.ts';
import { call, completion, delayed, MINUTE, now, SIDE_BY_SIDE, sleep } from './waiting.ts';
import { toolSays, until, useWaits } from './waiting.ts';

const late =
  (seconds: number): Script =>
  (reply) =>
    sleep(seconds).then(() => echo(reply));

const trickle =
  (seconds: number): Page =>
  async (_, response) => {
    response.writeHead(200, { 'content-type': 'text/plain' });
    for (let left = seconds; left > 0 && !response.destroyed; left -= 4) {
      response.write('Quail. ');
      await sleep(Math.min(left, 4));
    }
    response.end();
  };

const timedOut = (seconds: number) =>
  RegExp(`timed out after (${seconds - 1}|${seconds}|${seconds + 1})\\d{3} milliseconds`);

describe('a wait for something outside', SIDE_BY_SIDE, () => {
  const [site, mcp] = [new Site(), new FakeMcpHttp('modern')];
  const fakes: { stop(): void }[] = [site, mcp];
  const { stack, ownStack, inTurn, trial, cutsOff, lasts } = useWaits(async () => {
    await Promise.all([site.start(), mcp.start()]);
    return { COVEY_ALLOW_ADDRESSES: `${site.address},${new URL(mcp.url).host}` };
  });
  after(() => fakes.forEach((fake) => fake.stop()));
  const put = (page: Page) => site.put(`/${unique('a')}`, page);

  cutsOff("a model's silence", 5 * MINUTE, /Nothing arrived for 300 seconds/, async (seconds) => {
    const { chat, model } = await newScene(stack);
    model.next(late(seconds), throttle(30));
    const listener = await chat.listen();
    return async () => {
      const { run_id } = await chat.send('Go');
      await until(() => {
        const runs = listener.of('run', run_id);
        const notice = runs.find((run) => run.notice)?.notice;
        if (notice) throw new Error(notice);
        return runs.some(({ status }) => status === 'completed');
      });
    };
  });

  async function throttledFor(seconds: number) {
    const { chat, model } = await inTurn(() => newScene(stack));
    model.next(throttle(seconds));
    await completion(chat, (await chat.send('Go')).run_id);
    return (model.calls[1].at - model.calls[0].at) / 1000;
  }

  trial(
    "a model's Retry-After",
    MINUTE,
    async () => assert.ok((await throttledFor(MINUTE)) >= MINUTE),
    () => assert.rejects(throttledFor(10 * MINUTE), /Rate limit/),
  );

  lasts('an idle connection', MINUTE, async () => {
    const { chat, model } = await newScene(stack);
    await chat.ask('a');
    const { connections } = model;
    return async () => (await chat.ask('b')) && model.connections === connections;
  });

  cutsOff("ask_agent's usual wait", 50, /not finished/, async (seconds) => {
    const { agent, model } = await newScene(stack, { script: refuse(400) });
    model.next(late(seconds));
    return () => askOverMcp(stack, { agent: agent.id });
  });

  cutsOff('web_fetch', MINUTE, timedOut(60), async (seconds) => {
    const [scene, url] = [await newScene(stack), put(trickle(seconds))];
    return async () =>
      toolSays(scene.chat, await startTools(scene, ['web_fetch', { url }]), /<untrusted.*Quail/s);
  });

  let engine: Promise<unknown> | undefined;
  cutsOff('a search engine', 20, timedOut(20), async (seconds) => {
    const found = json({ results: [{ title: 'Quail', url: 'https://example.com', content: 'a' }] });
    site.put('/search', (visit, response) =>
      delayed(Number(visit.url.searchParams.get('q')), found)(visit, response),
    );
    await (engine ??= stack.admin.create('/api/search-engines', {
      kind: 'searxng',
      base_url: site.url,
    }));
    const scene = await newScene(stack);
    return async () =>
      toolSays(
        scene.chat,
        await startTools(scene, ['web_search', { query: `${seconds}` }]),
        /Quail/,
      );
  });

  const fetching = (url: string) => async () => {
    const { id } = await call(stack.admin, 'POST', '/api/documents/fetch', { url });
    await until(async () => {
      const { status, error } = await stack.admin.get(`/api/documents/${id}`);
      if (error) throw new Error(error);
      return status === 'ready';
    });
  };

  cutsOff('fetching a document', 2 * MINUTE, timedOut(120), async (seconds) =>
    fetching(put(trickle(seconds))),
  );

  cutsOff(
    "a site's silence about a document",
    30,
    /Nothing arrived for 30 seconds/,
    async (seconds) => fetching(put(delayed(seconds, serve('text/plain', 'Quail')))),
  );

  for (const [what, limit, fields] of [
    ["an MCP server's usual time", MINUTE, {}],
    ["an MCP server's longest time", 10 * MINUTE, { timeout_seconds: 600 }],
  ] as const)
    cutsOff(what, limit, /did not answer in time/, async (seconds) => {
      const { id } = await addServer(stack.admin, { url: mcp.url, ...fields });
      const slow = { tool: 'slow', arguments: { ms: seconds * 1000 } };
      return () => call(stack.admin, 'POST', `/api/mcp-servers/${id}/call`, slow);
    });

  cutsOff("a subscriber's answer", 15, timedOut(15), async (seconds) => {
    const url = put(delayed(seconds, serve('text/plain', '')));
    const { id } = await stack.admin.create('/api/subscriptions', {
      name: 'a',
      url,
      events: ['task.failed'],
    });
    return async () => {
      const { delivery_id } = await call(stack.admin, 'POST', `/api/subscriptions/${id}/ping`);
      await until(async () => {
        const { status, error } = await stack.admin.get(`/api/deliveries/${delivery_id}`);
        if (error) throw new Error(error);
        return status === 'sent';
      }).finally(() => stack.admin.delete(`/api/subscriptions/${id}`));
    };
  });

  async function withSingleSignOn() {
    const [own, liar] = [await ownStack(), new Liar()];
    await liar.start();
    fakes.push(liar);
    const joining = { allowed_domains: ['example.com'], default_role: 'member' };
    const provider = { issuer: liar.issuer, ...liar.client, public_url: own.url };
    await own.admin.patch('/api/sso', { enabled: true, ...provider, ...joining });
    return { liar, logIn: () => new Visitor(own).logIn() };
  }

  cutsOff('a call to the provider of single sign-on', 10, timedOut(10), async (seconds) => {
    const { liar, logIn } = await withSingleSignOn();
    liar.put('/keys', delayed(seconds, json({ keys: [liar.key.jwk] })));
    return logIn;
  });

  lasts("that provider's description", 5 * MINUTE, async () => {
    const { liar, logIn } = await withSingleSignOn();
    const readings = () => liar.visits.filter(({ url }) => url.pathname === '/keys').length;
    await logIn();
    const before = readings();
    return async () => (await logIn()) && readings() === before;
  });

  lasts('the rest of an embedding model that was silent for a second', 30, async () => {
    const [own, fake] = [await ownStack(), await FakeEmbedder.start()];
    fakes.push(fake);
    fake.alike.set('car', 'automobile');
    const provider_id = (await own.admin.create('/api/providers', fake.provider)).id;
    await call(own.admin, 'POST', '/api/embeddings', {
      provider_id,
      model: 'embed-small',
      usd_per_mtok: 1,
    });
    await own.admin.create('/api/memories', { text: 'automobile' });
    const finds = async () => (await own.admin.get('/api/passages?q=car')).items.length > 0;
    await eventually(async () => (await own.admin.get('/api/embeddings')).waiting === 0);
    fake.delayMs = 500;
    assert.ok(await finds(), 'Half a second should be waited for');
    fake.delayMs = 10_000;
    const began = now();
    assert.ok(!(await finds()) && now() - began < 5, 'Ten should not');
    fake.delayMs = 0;
    return async () => !(await finds());
  });
});
