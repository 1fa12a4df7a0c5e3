import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { say } from '../fakes/scripts.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { useChats } from './scene.ts';

describe('memory', () => {
  const stack = useStack();
  const openChat = useChats(stack);

  it('is written, shown as a source, reviewed and forgotten', async (test) => {
    const { tab, page, model, agent, chat } = await openChat(test, { script: say('Try the dal.') });
    await tab.link('Knowledge').click();
    await tab.button('New memory').click();
    await tab.fill({ Text: 'I never eat <b>meat</b> for dinner.' });
    await tab.button('Save').click();
    await tab.button('Pin').click();
    await tab.button('Unpin').waitFor();

    await page.goBack();
    await tab.sees('Nothing said yet');
    await chat.ask('What is for dinner? I cook on Sundays.');
    await page.getByText('1 source').click();
    await tab.sees('I never eat <b>meat</b> for dinner.');
    await assertAccessible(page);
    await page.reload();
    await page.getByText('1 source').click();
    await page.getByRole('main').getByRole('link', { name: 'Memory' }).click();
    await tab.sees('Written by you');
    await tab.field('Search memories').fill('');

    model.next(say('{"changes": [{"text": "Cooks on Sundays.", "message": 1}]}'));
    await tab.field('Reflect with').selectOption(agent.id);
    await tab.button('Reflect now').click();
    await tab.button('Accept').waitFor();
    await assertAccessible(page);
    await tab.button('Accept').click();
    const row = page.getByRole('list', { name: 'Memories' }).getByRole('listitem').first();
    await row.getByText('From reflection in What is for dinner?').waitFor();
    await row.getByRole('button', { name: 'Forget' }).click();
    await page.getByRole('dialog').getByRole('button', { name: 'Forget' }).click();
    await page.getByText('Cooks on Sundays.').first().waitFor({ state: 'detached' });
    assert.equal((await stack.admin.list('/api/memories')).length, 1);
  });
});
