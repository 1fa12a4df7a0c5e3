// The gate, and runs that wait: for an approval, an answer or a time.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Call } from '../fakes/call.ts';
import { callTools, Gate } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { newAgent, newPerson, newScene, range, type SceneOptions } from '../support/fixtures.ts';
import { useStack, type Stack } from '../support/stack.ts';
import {
  agentCreation,
  decide,
  parked,
  pendingApproval,
  runTool,
  runTools,
  startTools,
  todo,
  toolResults,
  viaUseTool,
} from '../support/tools.ts';

/** A scene whose run waits for leave to make an agent. */
async function newAskingScene(stack: Stack, options?: SceneOptions) {
  const scene = await newScene(stack, options);
  const creation = agentCreation(scene);
  const runId = await startTools(scene, creation.use);
  const approval = await pendingApproval(scene.chat, runId);
  return { ...scene, ...creation, runId, approval, path: `/api/approvals/${approval.id}` };
}

describe('approvals', () => {
  const stack = useStack();

  it('runs a call once it is allowed, with the arguments shown, and asks again next time', async () => {
    const scene = await newAskingScene(stack);
    const { chat, approval, runId, count } = scene;
    assert.equal(approval.tool, 'agents_create');
    assert.deepEqual(approval.arguments, { ...approval.arguments, ...scene.fields });
    assert.equal((await parked(chat, runId)).waiting_for, 'approval');
    assert.equal(await count(), 0);

    await decide(chat, approval, { allow: true });
    await chat.ended(runId);
    assert.equal(await count(), 1);
    await pendingApproval(chat, await startTools(scene, agentCreation(scene).use));
  });

  it('says what it asks in words, and names only what the person can see', async () => {
    const scene = await newScene(stack);
    const theirs = await (await newPerson(stack)).create('/api/projects', { name: 'Private' });
    const cron = '0 9 * * 1';
    const fields = { agent_id: scene.agent.id, project_id: theirs.id, prompt: scene.agent.id };
    const runId = await startTools(scene, viaUseTool('schedules_create', { ...fields, cron }));
    const approval = await pendingApproval(scene.chat, runId);
    assert.equal(approval.action, 'make a schedule');
    assert.deepEqual(approval.names, { agent_id: scene.agent.name, cron: 'At 09:00 on Monday' });
    assert.deepEqual(await stack.admin.get(`/api/approvals/${approval.id}`), approval);
  });

  it('has words for every tool that asks by default', async () => {
    const { chat, approval } = await newAskingScene(stack);
    const tools = await stack.admin.list('/api/tools');
    const actionOf = async (tool: string) => {
      await stack.sql('UPDATE approvals SET tool = $2 WHERE id = $1', approval.id, tool);
      return (await chat.client.get(`/api/approvals/${approval.id}`)).action;
    };
    for (const { name } of tools.filter(({ network_policy }) => network_policy === 'ask'))
      assert.doesNotMatch(await actionOf(name), /^use the tool/);
    assert.equal(await actionOf('mcp_my-mail_send_all'), 'use the tool “send_all” of my-mail');
  });

  it('asks again once "always" is withdrawn', async () => {
    const scene = await newAskingScene(stack);
    const { client, path } = scene.chat;
    await decide(scene.chat, scene.approval, { allow: true, always: true });
    await scene.chat.ended(scene.runId);
    assert.deepEqual((await client.get(`${path}/grants`)).items, [
      { tool: 'agents_create', action: 'make an agent' },
    ]);
    await client.delete(`${path}/grants`);
    await pendingApproval(scene.chat, await startTools(scene, agentCreation(scene).use));
  });

  it('forgets "always" when the chat is given another agent', async () => {
    const { chat, agent, provider, approval, runId } = await newAskingScene(stack);
    await decide(chat, approval, { allow: true, always: true });
    await chat.ended(runId);
    const grantsWith = async ({ id }) => {
      await chat.client.patch(chat.path, { agent_id: id });
      return (await chat.client.get(`${chat.path}/grants`)).items.length;
    };
    assert.equal(await grantsWith(agent), 1);
    assert.equal(await grantsWith(await newAgent(stack.admin, provider)), 0);
  });

  it('remembers "always" for that tool in that chat alone', async () => {
    const scene = await newAskingScene(stack);
    await decide(scene.chat, scene.approval, { allow: true, always: true });
    await scene.chat.ended(scene.runId);
    assert.equal((await runTools(scene, agentCreation(scene).use))[0].is_error, false);

    const other = { ...scene, chat: await Chat.create(stack.admin, scene.agent.id) };
    other.model.next(callTools(agentCreation(other).use));
    await pendingApproval(other.chat, (await other.chat.send('Go')).run_id);
    const update = viaUseTool('agents_update', { id: scene.agent.id, personality: 'Bold' });
    await pendingApproval(scene.chat, await startTools(scene, update));
  });

  it('asks for each call of a step, and tells the model why one was refused', async () => {
    const scene = await newScene(stack);
    const [first, second] = [agentCreation(scene), agentCreation(scene)];
    const runId = await startTools(scene, first.use, todo('between'), second.use);
    await decide(scene.chat, await pendingApproval(scene.chat, runId), {
      allow: false,
      reason: 'Too many.',
    });
    await decide(scene.chat, await pendingApproval(scene.chat, runId), { allow: true });
    await scene.chat.ended(runId);
    assert.deepEqual([await first.count(), await second.count()], [0, 1]);
    assert.match(scene.model.calls[1].results[0].text, /refused.*Too many\./);
  });

  it("takes one of many decisions at once, and only its owner's", async () => {
    const owner = await newPerson(stack);
    const { chat, path, runId, count } = await newAskingScene(stack, { owner });
    await stack.admin.refused(404, 'POST', `${path}/decision`, { allow: true });
    const answers = await Promise.all(
      range(8).map((i) => owner.request('POST', `${path}/decision`, { allow: i % 2 === 0 })),
    );
    assert.deepEqual(answers.map(({ status }) => status).sort(), [200, ...range(7).map(() => 409)]);
    await chat.ended(runId);
    assert.equal(await count(), (await owner.get(path)).status === 'allowed' ? 1 : 0);
  });

  for (const how of ['a new message', 'cancelling'])
    it(`withdraws a request on ${how}`, async () => {
      const { chat, model, path, runId, count } = await newAskingScene(stack);
      if (how === 'cancelling') await chat.cancel(runId);
      await chat.ask('Never mind');
      assert.equal((await stack.admin.get(path)).status, 'withdrawn');
      assert.match(
        await stack.admin.refused(409, 'POST', `${path}/decision`, { allow: true }),
        /withdrawn/,
      );
      assert.equal(await count(), 0);
      assert.match(
        model.calls[1].results[0].text,
        /^Not /,
        'The model should learn that it never ran',
      );
    });

  it('neither offers nor runs a tool that is off, however it is called', async () => {
    const scene = await newScene(stack, { agent: { tools: { write_todos: 'off' } } });
    const results = await runTools(scene, todo('a'), viaUseTool('write_todos', { items: [] }));
    assert.ok(results.length === 2 && results.every(({ text }) => text.includes('turned off')));
    assert.ok(!scene.model.calls[0].prompt.tools.some(({ name }) => name === 'write_todos'));
  });

  it('turns a tool off for a run that is under way', async () => {
    const scene = await newScene(stack);
    const turnOff = async (call: Call) => {
      await stack.admin.patch(`/api/agents/${scene.agent.id}`, { tools: { write_todos: 'off' } });
      call.tool(...todo('b'));
    };
    scene.model.next(callTools(todo('a')), turnOff);
    await scene.chat.ended((await scene.chat.send('Go')).run_id);
    assert.match(scene.model.calls[2].question, /turned off/);
  });

  it('lets no agent give tools or the network to an agent', async () => {
    const tools = { agents_update: 'allow', agents_create: 'allow' };
    const scene = await newScene(stack, { agent: { tools } });
    const { id } = scene.agent;
    const creation = agentCreation(scene);
    const results = await runTools(
      scene,
      viaUseTool('agents_update', { id, network: true }),
      viaUseTool('agents_update', { id, tools: { http_request: 'allow' } }),
      viaUseTool('agents_create', { ...creation.fields, network: true }),
    );
    assert.deepEqual(
      results.map(({ is_error }) => is_error),
      [true, true, true],
    );
    assert.deepEqual(await stack.admin.get(`/api/agents/${id}`), scene.agent);
  });

  it('asks before a harmless tool if the agent says so', async () => {
    const scene = await newScene(stack, { agent: { tools: { write_todos: 'ask' } } });
    const approval = await pendingApproval(scene.chat, await startTools(scene, todo('a')));
    assert.equal(approval.tool, 'write_todos');
  });

  it('does not run an allowed call whose tool was turned off meanwhile', async () => {
    const { chat, agent, approval, runId, count } = await newAskingScene(stack);
    await stack.admin.patch(`/api/agents/${agent.id}`, { tools: { agents_create: 'off' } });
    await decide(chat, approval, { allow: true });
    await chat.ended(runId);
    assert.equal(await count(), 0);
  });

  it("does not let a member's agent act for others without asking", async () => {
    const agent = { visibility: 'team', tools: { agents_create: 'allow' } };
    const shared = await newScene(stack, { owner: await newPerson(stack), agent });
    const scene = { ...shared, chat: await Chat.create(stack.admin, shared.agent.id) };
    scene.model.next(callTools(agentCreation(scene).use));
    const { run_id } = await scene.chat.send('Go');
    await pendingApproval(scene.chat, run_id);
    await pendingApproval(scene.chat, await startTools(scene, viaUseTool('agents_list')));
  });

  it('does not park a run in front of a message that is already queued', async () => {
    const scene = await newScene(stack);
    const gate = new Gate();
    const creation = agentCreation(scene);
    scene.model.next((call) => gate.opened.then(() => call.tool(...creation.use)));
    await scene.chat.send('Go');
    await scene.model.call(0);
    const { run_id } = await scene.chat.send('And this');
    gate.open();
    await scene.chat.ended(run_id);
    assert.equal(await creation.count(), 0);
  });

  it('refuses to summarise a chat whose run is parked', async () => {
    const { chat, path } = await newAskingScene(stack);
    await stack.admin.refused(409, 'POST', `${chat.path}/compactions`);
    assert.equal((await stack.admin.get(path)).status, 'pending');
  });

  it("takes the person's next message as the answer to a question", async () => {
    const scene = await newScene(stack);
    const runId = await startTools(scene, ['ask_human', { question: 'Which?' }], todo('after'));
    const { waiting_for, notice } = await parked(scene.chat, runId);
    assert.deepEqual([waiting_for, notice], ['answer', 'Which?']);
    assert.ok((await stack.admin.list('/api/runs?status=waiting')).some(({ id }) => id === runId));

    assert.equal((await scene.chat.send('The red one')).run_id, runId);
    await scene.chat.ended(runId);
    assert.match(scene.model.calls[1].results[0].text, /The red one/);
  });

  it('goes on when a wait is over', async () => {
    const scene = await newScene(stack);
    assert.match((await runTool(scene, 'wait', { seconds: 1 })).text, /over/);
    assert.ok(scene.model.calls[1].at - scene.model.calls[0].at >= 1000);
  });

  it("ends a wait at the person's message, which gets a run of its own", async () => {
    const scene = await newScene(stack);
    const runId = await startTools(
      scene,
      viaUseTool('wait', { seconds: 3600, reason: 'The build' }),
    );
    const { waiting_for, notice, wakes_at } = await parked(scene.chat, runId);
    assert.deepEqual([waiting_for, notice], ['timer', 'The build']);
    assert.ok(Date.parse(wakes_at) > Date.now() + 3_000_000);
    assert.notEqual((await scene.chat.ask('Stop waiting')).run_id, runId);
    await scene.chat.ended(runId);
  });

  it('ends a request and a question that nobody answers, and says so (fault 7)', async () => {
    const { chat, model, path, runId, count } = await newAskingScene(stack);
    const asking = await newScene(stack);
    const askingId = await startTools(asking, ['ask_human', { question: 'Which?' }]);
    await parked(asking.chat, askingId);
    await stack.sql('UPDATE approvals SET expires_at = now() WHERE run_id = $1', runId);
    assert.match(
      await stack.admin.refused(409, 'POST', `${path}/decision`, { allow: true }),
      /expired/,
    );

    await stack.sql('UPDATE runs SET deadline = now() WHERE id = ANY($1)', [runId, askingId]);
    await chat.ended(runId);
    assert.equal((await stack.admin.get(path)).status, 'expired');
    assert.match(model.calls[1].question, /expired/);
    assert.equal(await count(), 0);
    await asking.chat.ended(askingId);
    assert.match((await toolResults(asking.chat, askingId))[0].text, /Nobody answered/);
  });
});
