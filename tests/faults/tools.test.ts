// Tools, approvals and waits, when the service that runs them is killed.

import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { describe, it } from 'node:test';
import type { Call } from '../fakes/call.ts';
import { formatNames } from '../fakes/model.ts';
import { callTools, say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { newScene, range } from '../support/fixtures.ts';
import { holdAgentsCreate, holdSecretsList } from '../support/holding.ts';
import { useStack } from '../support/stack.ts';
import {
  agentCreation,
  decide,
  parked,
  pendingApproval,
  startTools,
  toolResults,
} from '../support/tools.ts';

describe('tools and a crash', () => {
  const stack = useStack({
    env: { COVEY_CHAT_COPIES: '1', COVEY_LEASE_MS: '1500', COVEY_MAX_RUNS: '8' },
  });
  const allowed = { agent: { tools: { agents_create: 'allow' } } };

  async function crash() {
    await stack.launcher.kill('chat-1');
    await eventually(() => stack.admin.get('/api/chats'));
  }

  it('keeps approvals, questions and reasoning over a restart (faults 7 and 15)', async () => {
    const scenes = [];
    for (const format of formatNames) {
      const scene = await newScene(stack, { format });
      const creation = agentCreation(scene);
      scene.model.next((call: Call) => {
        call.think('It needs a helper.');
        call.tool(...creation.use);
      });
      const { run_id } = await scene.chat.send('Go');
      scenes.push({ ...scene, ...creation, approval: await pendingApproval(scene.chat, run_id) });
    }
    const asking = await newScene(stack);
    const askingId = await startTools(asking, ['ask_human', { question: 'Which?' }]);
    const waiting = await newScene(stack);
    const waitingId = await startTools(waiting, ['wait', { seconds: 2 }]);
    await parked(asking.chat, askingId);
    await eventually(() => waiting.model.calls[0]?.isClosed);

    await stack.restart();
    for (const { chat, model, approval, count } of scenes) {
      await decide(chat, approval, { allow: true });
      await stack.admin.refused(409, 'POST', `/api/approvals/${approval.id}/decision`, {
        allow: true,
      });
      await chat.ended(approval.run_id);
      assert.equal(await count(), 1);
      assert.equal(model.calls[1].prompt.messages[1].reasoning, 'It needs a helper.');
    }
    await asking.chat.send('Red');
    await asking.chat.ended(askingId);
    await waiting.chat.ended(waitingId);
  });

  it('closes a call whose outcome is unknown, and does not make it again (fault 8)', async () => {
    const scene = await newScene(stack, allowed);
    const hold = await holdAgentsCreate(stack);
    const runId = await startTools(scene, agentCreation(scene).use);
    await hold.holds();
    await crash();
    // A second attempt would be held too, and the run could not end.
    await scene.chat.ended(runId).finally(hold.release);
    assert.match(scene.model.calls[1].question, /interrupted.*unknown/is);
    await scene.chat.ask('Hello');
  });

  it('makes a call that only reads again', async () => {
    const scene = await newScene(stack);
    const hold = await holdSecretsList(stack);
    const runId = await startTools(scene, ['secrets_list']);
    await hold.holds();
    await stack.launcher.kill('chat-1').finally(hold.release);
    await scene.chat.ended(runId);
    assert.match((await toolResults(scene.chat, runId))[0].text, /"items"/);
  });

  for (const crashes of [false, true])
    it(`answers all that was typed during a tool, in order${crashes ? ', after a crash' : ''} (fault 3)`, async () => {
      const scene = await newScene(stack, allowed);
      const hold = await holdAgentsCreate(stack);
      await startTools(scene, agentCreation(scene).use);
      await hold.holds();
      let last;
      for (const text of 'BCDE') last = await scene.chat.send(text);
      if (crashes) await crash();
      await hold.release();
      await scene.chat.ended(last.run_id);
      assert.deepEqual(
        scene.model.calls.slice(2).map(({ question }) => question),
        [...'BCDE'],
      );
    });

  it('parks more runs than it has workers, on no threads', async () => {
    const { model, agent, chat } = await newScene(stack, {
      script: callTools(['wait', { seconds: 3600 }]),
    });
    const threads = () => readdirSync(`/proc/${stack.launcher.pidOf('chat-1')}/task`).length;
    const before = threads();
    for (const i of range(40)) {
      const other = await Chat.create(stack.admin, agent.id);
      await parked(other, (await other.send(`Wait ${i}`)).run_id);
    }
    assert.ok(threads() < before + 10);
    model.next(say('Free.'));
    await chat.ask('Hello');
  });
});
