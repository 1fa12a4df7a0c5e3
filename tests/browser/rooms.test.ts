import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { callTools, Gate, say } from '../fakes/scripts.ts';
import { newAgent, newPerson, newProvider } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { viaUseTool } from '../support/tools.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

describe('a room', () => {
  const stack = useStack();
  const open = useBrowser();

  it('is made, talked in live, and given a connector', async (t) => {
    const [ann, bob] = [await newPerson(stack), await newPerson(stack)];
    await bob.patch('/api/me', { name: 'Bob' });
    const model = await stack.fakeModel();
    const provider = await newProvider(stack.admin, model);
    await newAgent(ann, provider, { name: 'Wren' });
    await newAgent(ann, provider, { name: 'Finch' });

    const tab = await open(t, `${stack.url}/rooms`, { as: ann });
    await tab.button('New room').click();
    await tab.fill({ Name: 'Launch' });
    for (const name of ['Wren', 'Finch', 'Bob']) await tab.field(name).check();
    await tab.button('Create room').click();
    await tab.sees('Nothing said yet');

    const gate = new Gate();
    model.next(gate.hold('Nobody is **on call**', '. Right, @Finch?'), say('Right.'));
    await tab.composer.fill('Any risk, @w');
    await tab.composer.press('Tab');
    assert.equal(await tab.composer.inputValue(), 'Any risk, @Wren ');
    await tab.composer.press('Enter');
    await tab.sees('on call', tab.page.locator('.room-answer'));
    gate.open();
    const texts = tab.page.locator('article :is(.room-text, .markdown)');
    await tab.shows(texts, ['Any risk, @Wren', 'Nobody is on call. Right, @Finch?', 'Right.']);

    const [room] = await bob.list('/api/rooms');
    await bob.expect(200, 'POST', `/api/rooms/${room.id}/reactions`, { number: 3, emoji: '👍' });
    await tab.button('👍 1').click();
    await tab.button('👍 2').waitFor();

    model.next(callTools(viaUseTool('projects_create', { name: 'Rota' })), say('Made.'));
    await tab.button('Reply').last().click();
    await tab.send('Make a rota.');
    await tab.sees('is waiting for approval from you');
    await assertAccessible(tab.page);
    await tab.button('Allow once').click();
    await tab.sees('Made.', tab.field('Finch, message 5'));

    const guest = await open(t, tab.page.url(), { as: bob });
    await guest.link('Wren').click();
    await guest.link('Open the room').click();
    await guest.sees('Make a rota.');

    await tab.page.goto('/connectors');
    await tab.button('Add connector').click();
    await tab.field('Room', tab.dialog).selectOption('Launch');
    await tab.button('Continue').click();
    await tab.dialog.waitFor({ state: 'detached' });
    const [{ id, room_id }] = await ann.list('/api/connectors');
    assert.equal(room_id, room.id);
    await tab.field('Room').selectOption('');
    await tab.button('Save').click();
    await tab.sees('Settings saved.');
    assert.equal((await ann.get(`/api/connectors/${id}`)).room_id, null);
  });
});
