import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { Chat } from '../support/chat.ts';
import { installAgent, steps } from '../support/coding.ts';
import { newAgent } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

describe('coding agents', () => {
  const stack = useStack();
  const open = useBrowser();

  it('one is added as a provider, and asks in the chat', async (t) => {
    const tab = await open(t, `${stack.url}/providers/new`, { as: stack.admin });
    await tab.button(/subscription/).click();
    await tab.field('Coding agent').selectOption('custom');
    await tab.fill({ Command: 'agent.mjs "two words"', Login: 'the-token-of-a-login' });
    await assertAccessible(tab.page);
    await tab.button('Add provider').click();
    await tab.sees('Another ACP program · 1 model');
    const [provider] = await stack.admin.list('/api/providers');
    assert.deepEqual(provider.command, ['agent.mjs', 'two words']);

    const agent = await newAgent(stack.admin, provider, { network: true });
    await installAgent(stack, agent.owner_id);
    const chat = await Chat.create(stack.admin, agent.id);
    await tab.page.goto(`${stack.url}/chats/${chat.id}`);
    const entries = [{ content: 'Greet them', status: 'in_progress' }];
    const plan = { update: { sessionUpdate: 'plan', entries } };
    await tab.send(steps(plan, { sh: 'echo hi', asks: true }, { say: 'Gree' }, { say: 'ted.' }));
    await tab.sees('To do: 0 of 1 done');
    await tab.button('Allow once').click();
    await tab.sees('Greeted.');
    await tab.button(/^cost ?Unpriced$/).waitFor();
  });
});
