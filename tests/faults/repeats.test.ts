// curl takes a kept connection that breaks for one that had gone stale, and sends its request again.
// A tool's request may have had its effect by then.

import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { serve, Site } from '../fakes/site.ts';
import { eventually } from '../support/eventually.ts';
import { newScene } from '../support/fixtures.ts';
import { holdAgentsCreate } from '../support/holding.ts';
import { descendants, signal } from '../support/processes.ts';
import { useStack } from '../support/stack.ts';
import { agentCreation, runTools, startTools, viaUseTool } from '../support/tools.ts';

describe('a kept connection that breaks', () => {
  const site = new Site();
  const env = { COVEY_ALLOW_ADDRESSES: '' };
  before(async () => {
    await site.start();
    env.COVEY_ALLOW_ADDRESSES = site.address;
  });
  after(() => site.stop());
  const stack = useStack({ env });
  const allowed = { agent: { tools: { http_request: 'allow', agents_create: 'allow' } } };

  it('does not make http_request post twice', async () => {
    const post = (url: string) => viaUseTool('http_request', { method: 'POST', url, body: 'x' });
    const [opened, paid] = await runTools(
      await newScene(stack, allowed),
      viaUseTool('http_request', { method: 'GET', url: site.put('/open', serve('text/plain', 'Open')) }),
      post(site.put('/pay', (_, response) => response.socket?.resetAndDestroy())),
    );
    assert.deepEqual([opened.is_error, paid.is_error], [false, true]);
    assert.deepEqual(
      site.visits.map(({ url }) => url.pathname),
      ['/open', '/pay'],
    );
  });

  it('does not fail a post, which takes a fresh one', async () => {
    const used = new Set();
    const url = site.put('/brief', (visit, response) => {
      if (visit.method === 'POST' && used.has(response.socket)) return response.socket?.destroy();
      used.add(response.socket);
      return response.end('Fine');
    });
    const calls = ['GET', 'POST', 'POST'].map((method) => viaUseTool('http_request', { method, url }));
    const results = await runTools(await newScene(stack, allowed), ...calls);
    assert.deepEqual(results.map(({ is_error }) => is_error), [false, false, false]);
  });

  it("does not make an agent's operation run twice", async () => {
    const scene = await newScene(stack, allowed);
    const hold = await holdAgentsCreate(stack);
    await startTools(scene, ['secrets_list'], agentCreation(scene).use);
    await hold.holds();
    for (const { pid } of descendants(stack.launcher.pidOf('nginx'))) signal(pid, 'SIGKILL');
    // A second request would be held too, and the model would never be told.
    const { results } = await eventually(() => scene.model.calls[1]).finally(hold.release);
    assert.doesNotMatch(results[1].text, /"id"/);
  });
});
