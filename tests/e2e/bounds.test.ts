// What one person or one bad message must not be able to do to the rest.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Call } from '../fakes/call.ts';
import { echo, say, stall } from '../fakes/scripts.ts';
import { newAgent, newBusyScene, newPerson, newScene, range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

const MIB = 1024 * 1024;

const censor = (call: Call) =>
  call.texts.join().includes('taboo') ? call.refuse(400, 'Blocked by policy.') : echo(call);

describe('bounds', () => {
  const stack = useStack();

  it("a member cannot take over a team agent's name", async () => {
    const member = await newPerson(stack);
    const { agent, provider } = await newScene(stack, { agent: { visibility: 'team' } });
    const own = await newAgent(member, provider, { name: agent.name.toUpperCase() });
    const detail = await member.refused(409, 'PATCH', `/api/agents/${own.id}`, { visibility: 'team' });
    assert.match(detail, /team already has an agent/);
  });

  it("a team agent cannot send people's chats to a member's own provider", async () => {
    const member = await newPerson(stack);
    const provider = await member.create('/api/providers', { kind: 'scripted' });
    const { id } = await newAgent(member, provider);
    const detail = await member.refused(422, 'PATCH', `/api/agents/${id}`, { visibility: 'team' });
    assert.match(detail, /team's providers/);
  });

  it('a message that the provider rejects does not break the chat', async () => {
    const { chat, model } = await newScene(stack, { script: censor });
    await chat.ask('a');
    assert.match((await chat.askInVain('taboo')).error, /will not see/);
    await chat.ask('b');
    assert.deepEqual(model.calls.at(-1)?.texts, ['a', 'You said: a', 'b']);
  });

  it('nor does one that was stopped before the provider could reject it', async () => {
    const { chat, model } = await newScene(stack, { script: censor });
    model.next(stall());
    const culprit = await chat.send('taboo');
    await model.call(0);
    await chat.cancel(culprit.run_id);
    const innocent = await chat.askInVain('a');
    await chat.reply((await chat.retry(innocent.id)).run_id);
    assert.deepEqual(model.calls.at(-1)?.texts, ['a']);
  });

  it("search finds a file's name and a chat's title", async () => {
    const owner = await newPerson(stack);
    const { chat } = await newScene(stack, { owner, script: say('ok') });
    const { id } = await owner.upload('Résumé.md', 'text');
    await chat.ask('Hello', { attachment_ids: [id] });
    await owner.patch(chat.path, { title: 'Hiring' });
    for (const q of ['résumé', 'hiring'])
      assert.equal((await owner.get(`/api/search?q=${encodeURIComponent(q)}`)).items.length, 1);
  });

  it('collected messages stay small enough to retry as one', async () => {
    const { chat } = await newBusyScene(stack);
    const large = 'x'.repeat(0.6 * MIB);
    const first = await chat.send(large, { queue: 'collect' });
    const second = await chat.send(large, { queue: 'collect' });
    assert.notEqual(first.run_id, second.run_id);
  });

  it('a chat of huge messages comes whole, in bounded pages and in a replay', async () => {
    const { chat } = await newBusyScene(stack, { script: say('ok') });
    const count = 20;
    const sent = [];
    for (const i of range(count)) sent.push(await chat.send(String(i).padEnd(MIB, '.')));

    const page = await chat.page();
    assert.deepEqual([page.items.length, typeof page.next], [4, 'string']);
    assert.equal((await chat.messages()).length, 1 + count);

    const listener = await chat.listen({ lastId: '0-0-0-0' });
    await listener.until('message', sent[count - 1].run_id);
    assert.equal(listener.of('message').length, 1 + count);
    await chat.client.delete(chat.path);
  });
});
