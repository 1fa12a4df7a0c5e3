import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { say } from '../fakes/scripts.ts';
import { newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { PHONE, useBrowser } from './browser.ts';

describe('the task board', () => {
  const stack = useStack();
  const open = useBrowser();

  it('takes tasks, moves them by drag and by menu, and shows them live', async (t) => {
    const { agent, model } = await newScene(stack);
    const tab = await open(t, `${stack.url}/tasks`, { as: stack.admin });
    const column = (name: string) => tab.page.getByRole('region', { name, exact: true });
    await tab.button('New task').click();
    await tab.fill({ Title: 'Collect the facts', Labels: 'Research, web' }, tab.dialog);
    await tab.field('Assignee', tab.dialog).selectOption({ label: agent.name });
    await tab.field('Queue it now').uncheck();
    await tab.button('Add task').click();
    await tab.sees('#research', column('Backlog'));
    await stack.admin.create('/api/tasks', {
      title: 'Write the summary',
      agent_id: agent.id,
      blocked_by: ['T-1'],
      priority: 'high',
    });

    await tab.choose('Move T-2', 'Queue');
    await tab.sees('It waits for T-1.', column('Queued'));
    await tab.sees('Collect the facts', column('Backlog'));
    model.next(say('BLOCKED: There is no source.'), say('Three **facts**'));
    await column('Backlog').getByText('T-1', { exact: true }).dragTo(column('Queued'));
    await tab.sees('Collect the facts', column('Failed'));
    await assertAccessible(tab.page);

    await tab.link('Collect the facts').click();
    await tab.sees('There is no source.');
    await tab.fill({ 'Add a comment': 'Try the wiki.' });
    await tab.button('Comment').click();
    await tab.sees('Try the wiki.', tab.page.getByRole('article'));
    await tab.button('Retry').click();
    await tab.sees('Three facts');
    assert.match(model.calls[1].question, /Try the wiki/);
    await tab.link('Open its chat').waitFor();
    await tab.page.setViewportSize(PHONE.viewport);
    await assertAccessible(tab.page);

    await tab.link('Your tasks').click();
    await tab.button('List').click();
    await tab.shows(tab.page.locator('.record-buttons .badge'), ['Completed', 'Completed']);
  });
});
