// The limit on how often the command of a task or a workflow is begun again after a crash.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

describe('a limit on tries', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: '2000' } });

  /** Starts a workflow whose check hangs so many times. */
  async function start(hangs: number) {
    const owner = await newPerson(stack);
    const { agent } = await newScene(stack, { owner });
    const check = `echo >>tries; [ $(wc -l <tries) -gt ${hangs} ] || sleep 600`;
    const definition = JSON.stringify({ name: 'a', steps: [{ id: 'a', prompt: 'Go', check }] });
    const workflow = await owner.create('/api/workflows', { definition });
    const { id } = await owner.create(`/api/workflows/${workflow.id}/run`, { agent_id: agent.id });
    return {
      tries: () => readFileSync(join(stack.folders, owner.id, 'files/tries')).length,
      ends: (status: string) =>
        eventually(async () => (await owner.get(`/api/workflow-runs/${id}`)).status === status),
    };
  }

  it('lets a check pass at the fourth, and gives up on one that needs more', async () => {
    const [lucky, hopeless] = [await start(3), await start(1000)];
    for (const round of [1, 2, 3, 4]) {
      await eventually(() => lucky.tries() === round && hopeless.tries() === round);
      if (round === 4) await lucky.ends('completed');
      await stack.launcher.kill('missions');
    }
    await hopeless.ends('failed');
    assert.equal(hopeless.tries(), 4);
  });
});
