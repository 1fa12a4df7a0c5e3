// The limits on the output that a budget leaves to a call, and that a dead call is charged for.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { stall } from '../fakes/scripts.ts';
import { eventually } from '../support/eventually.ts';
import { newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { trialsOn } from './trials.ts';

/** A dollar for 1,000 tokens of output. */
const provider = { models: [{ id: 'fake-1', input_usd_per_mtok: 0, output_usd_per_mtok: 1000 }] };

describe('a limit on output', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: '2000' } });
  const { holds, post } = trialsOn(stack);

  holds('the least that is worth a call', [128, 127], /budget/, async (tokens) => {
    const { agent, chat, model } = await newScene(stack, { provider });
    await post('/api/budgets', {
      scope: 'agent',
      scope_id: agent.id,
      period: 'day',
      usd: tokens / 1000,
    });
    await chat.ask('Hello');
    assert.equal(model.calls[0].outputLimit, tokens);
  });

  it('charges a call that died its output limit, up to 4,096 tokens', async () => {
    const agents: string[] = [];
    for (const max_output_tokens of [4095, 100_000]) {
      const { agent, chat, model } = await newScene(stack, {
        provider,
        agent: { max_output_tokens },
      });
      model.next(stall('Half'));
      await chat.send('Hello');
      await model.call(0);
      agents.push(agent.id);
    }
    await stack.launcher.kill('chat-1');
    const charged = 'SELECT output_tokens FROM ledger WHERE agent_id = $1 AND estimated';
    const charge = (id: string) =>
      eventually(async () => (await stack.sql(charged, id))[0]?.output_tokens);
    assert.deepEqual((await Promise.all(agents.map(charge))).map(Number), [4095, 4096]);
  });
});
