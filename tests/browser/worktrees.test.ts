// A task's worktree, its merge and its diff, as the board's pages show them.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { callTools, Gate } from '../fakes/scripts.ts';
import { newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { useBrowser } from './browser.ts';

describe('worktrees in the browser', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: '900' } });
  const open = useBrowser();

  it("show a task's files, what its merge waits for, and its diff", async (test) => {
    const { admin } = stack;
    const { id } = await admin.create('/api/projects', { name: 'Shop' });
    const write = (path: string) =>
      admin.expect(200, 'POST', `/api/folders/${id}/file`, { path, text: 'Mine\n' });
    await write('README.md');
    await admin.expect(204, 'POST', `/api/projects/${id}/git/init`, {});
    await admin.expect(204, 'POST', `/api/projects/${id}/git/stage`, {});
    await admin.create(`/api/projects/${id}/git/commit`, { message: 'First' });

    const viewport = { width: 1400, height: 900 };
    const tab = await open(test, `${stack.url}/tasks?board=${id}`, { as: admin, viewport });
    const { page } = tab;
    await page.getByRole('main').getByRole('button', { name: 'Settings' }).click();
    await tab.fill({ 'Check before a merge': 'test -s prices.txt' });
    await tab.button('Save').click();
    await page.getByRole('dialog').waitFor({ state: 'hidden' });
    assert.equal((await admin.get(`/api/boards/${id}`)).check_command, 'test -s prices.txt');

    const { model, agent } = await newScene(stack);
    const gate = new Gate();
    const prices = { path: 'prices.txt', content: 'Tea 3\n' };
    model.next(callTools(['write_file', prices]), gate.hold('Listed', '.'));
    const input = { title: 'List prices', board_id: id, agent_id: agent.id, status: 'queued' };
    const task = await admin.create('/api/tasks', input);
    await page.getByRole('link', { name: task.title }).click();
    await page.getByRole('link', { name: 'Open its chat' }).click();
    await tab.button('Workspace').click();
    await tab.sees('prices.txt', page.getByRole('region', { name: 'Workspace' }));
    await page.getByRole('tab', { name: 'Git' }).click();
    await tab.sees('lacks the task’s work');

    await write('prices.txt');
    gate.open();
    await tab.link('See the task’s changes').click();
    await tab.sees('test -s prices.txt');
    await tab.sees('uncommitted changes in the project: prices.txt');
    await tab.sees('+Tea 3');
    await tab.button('Cancel task').click();
    await tab.sees('the work is on its branch');

    await admin.expect(204, 'POST', `/api/projects/${id}/git/stage`, {});
    await admin.create(`/api/projects/${id}/git/commit`, { message: 'Mine' });
    await tab.button('Complete').click();
    await tab.field('Its changes', tab.dialog).selectOption({ label: 'Merge them into main' });
    await tab.dialog.getByRole('button', { name: 'Complete' }).click();
    await tab.sees('Resolve the conflict of SHO-1');
  });
});
