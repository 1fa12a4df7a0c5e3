import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { Chat } from '../support/chat.ts';
import { dialogue, newAgent, newPerson, newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

describe('agents', () => {
  const stack = useStack();

  it('can be made from every starter', async () => {
    const { provider } = await newScene(stack);
    const starters = await stack.admin.list('/api/starters');
    assert.ok(starters.length >= 3);
    for (const { key, ...fields } of starters) {
      const agent = await newAgent(stack.admin, provider, fields);
      assert.ok(agent.personality && agent.instructions, key);
    }
  });

  it('give the model their name, personality and instructions as they are now', async () => {
    const fields = { personality: 'Dry and brief.', instructions: 'Answer in Welsh.' };
    const { agent, chat, model } = await newScene(stack, { agent: fields });
    await chat.ask('one');
    const changed = await stack.admin.patch(`/api/agents/${agent.id}`, {
      instructions: 'Use verse.',
    });
    assert.deepEqual(changed, {
      ...agent,
      instructions: 'Use verse.',
      updated_at: changed.updated_at,
    });
    await chat.ask('two');

    const [before, after] = model.calls.map(({ prompt }) => prompt.system);
    for (const part of [agent.name, ...Object.values(fields)])
      assert.ok(before.includes(part), part);
    assert.equal(after, before.replace(fields.instructions, 'Use verse.'));
  });

  it('can have an output limit and fallbacks set and cleared', async () => {
    const { agent, provider } = await newScene(stack, { ids: ['a', 'b', 'c'] });
    const fallbacks = ['c', 'b'].map((model) => ({ provider_id: provider.id, model }));
    for (const fields of [
      { max_output_tokens: 500, fallbacks },
      { max_output_tokens: null, fallbacks: [] },
    ]) {
      await stack.admin.patch(`/api/agents/${agent.id}`, fields);
      const { max_output_tokens, fallbacks } = await stack.admin.get(`/api/agents/${agent.id}`);
      assert.deepEqual({ max_output_tokens, fallbacks }, fields);
    }
  });

  it("cannot share a name among one person's own, since /v1 finds them by it", async () => {
    const { agent, provider } = await newScene(stack);
    await assert.rejects(newAgent(stack.admin, provider, { name: agent.name }), /not 409/);
    await newAgent(await newPerson(stack), provider, { name: agent.name });
  });

  it("are private until shared, and then only their owner's to change", async () => {
    const [owner, colleague] = [await newPerson(stack), await newPerson(stack)];
    const { agent } = await newScene(stack, { owner });
    const path = `/api/agents/${agent.id}`;
    await colleague.refused(404, 'GET', path);
    await owner.patch(path, { visibility: 'team' });

    const chat = await Chat.create(colleague, agent.id);
    await chat.ask('Hello');
    await owner.refused(404, 'GET', chat.path);
    for (const other of [colleague, stack.admin]) {
      await other.refused(403, 'PATCH', path, { name: 'Mine' });
      await other.refused(403, 'DELETE', path);
    }
  });

  it('stop answering others once they are private again', async () => {
    const colleague = await newPerson(stack);
    const { agent, model } = await newScene(stack, { agent: { visibility: 'team' } });
    const chat = await Chat.create(colleague, agent.id);
    await stack.admin.patch(`/api/agents/${agent.id}`, { visibility: 'private' });
    const { status, body } = await colleague.request('POST', `${chat.path}/messages`, {
      text: 'Hi',
    });
    const cause = status === 202 ? (await chat.ended(body.run_id, 'failed')).error : body.detail;
    assert.match(cause, /agent/i);
    assert.equal(model.calls.length, 0);
  });

  it('leave their chats behind when deleted, for another agent to continue', async () => {
    const { agent, provider, chat, model } = await newScene(stack);
    await chat.ask('one');
    await stack.admin.delete(`/api/agents/${agent.id}`);
    assert.equal((await chat.get()).agent_id, null);
    const { status, body } = await stack.admin.request('POST', `${chat.path}/messages`, {
      text: 'Hi',
    });
    assert.ok([409, 422].includes(status));
    assert.match(body.detail, /agent/i);

    await stack.admin.patch(chat.path, { agent_id: (await newAgent(stack.admin, provider)).id });
    await chat.ask('two');
    assert.deepEqual(model.calls[1].texts, [...dialogue('one'), 'two']);
  });
});
