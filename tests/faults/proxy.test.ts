// A CDN's 30 s idle limit and a model that is silent for minutes, scaled down.

import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import OpenAI from 'openai';
import type { Call } from '../fakes/call.ts';
import { startProxy } from '../fakes/proxy.ts';
import { Client } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

const IDLE_MS = 2500;

async function slowly(call: Call) {
  await sleep(1.5 * IDLE_MS);
  call.say('Slow ');
  await sleep(1.5 * IDLE_MS);
  call.say('answer');
}

describe('behind a proxy with an idle limit', { concurrency: true }, () => {
  const stack = useStack({ env: { COVEY_KEEPALIVE_MS: '200' } });
  let proxy: Awaited<ReturnType<typeof startProxy>>;
  before(async () => (proxy = await startProxy(stack.url, IDLE_MS)));
  after(() => proxy.stop());

  it("keep-alives hold a chat's stream, and a cut leaves no gap or repeat", async () => {
    const nobody = new Client(proxy.url, stack.nobody.contract);
    const owner = await nobody.logIn(stack.admin.email, stack.admin.password);
    const { chat, model } = await newScene(stack, { owner, script: slowly });
    const [steady, cut] = [await chat.listen(), await chat.listen()];
    const { run_id } = await chat.send('Hello');
    await eventually(() => cut.text(run_id));
    cut.cut();

    for (const listener of [steady, cut]) {
      await listener.untilRun(run_id);
      assert.equal(listener.text(run_id), 'Slow answer');
      assert.equal(listener.of('message').length, 2);
    }
    assert.deepEqual([steady.connections, cut.connections, model.calls.length], [1, 2, 1]);
  });

  it('keep-alives hold a /v1 stream, before the first text too', async () => {
    const { agent } = await newScene(stack, { script: slowly });
    const client = new OpenAI({
      baseURL: `${proxy.url}/v1`,
      apiKey: stack.admin.token,
      maxRetries: 0,
    });
    const stream = client.chat.completions.stream({
      model: agent.name,
      messages: [{ role: 'user', content: 'Hello' }],
    });
    assert.equal(await stream.finalContent(), 'Slow answer');
  });
});
