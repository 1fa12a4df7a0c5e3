// A piece of work from clone to push: modes, files, git and terminals together.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { callTools, say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { newScene } from '../support/fixtures.ts';
import { GitHost } from '../support/git.ts';
import { Stack } from '../support/stack.ts';
import { useBrowser } from './browser.ts';

const [WRONG, RIGHT] = ['echo $(($1 - $2))\n', 'echo $(($1 + $2))\n'];
const TEST = 'test "$(sh add.sh 2 3)" = 5 && echo "1 test passed"\n';

describe('the workspace', () => {
  const host = new GitHost();
  const open = useBrowser();
  let stack: Stack;

  before(async () => (stack = await new Stack({ env: (await host.start()).env }).start()));
  after(() => (host.stop(), stack.stop()));

  it('clones, has an agent plan, edit and test, and reviews, undoes, redoes and commits', async (test) => {
    const url = host.commit('sums', { 'add.sh': WRONG, 'test.sh': TEST });
    const project = await stack.admin.create('/api/projects', { name: 'Sums' });
    const source = () => readFileSync(join(stack.folders, project.id, 'files/add.sh'), 'utf8');
    const { model, agent } = await newScene(stack);
    const chat = await Chat.create(stack.admin, agent.id, { project_id: project.id, mode: 'plan' });
    const viewport = { width: 1500, height: 900 };
    const tab = await open(test, `${stack.url}/chats/${chat.id}`, { as: stack.admin, viewport });
    const { page } = tab;
    const workspace = page.getByRole('region', { name: 'Workspace' });
    const show = (name: string) => page.getByRole('tab', { name }).click();

    await tab.button('Workspace').click();
    await show('Git');
    await tab.fill({ Address: url });
    await tab.button('Add a credential').click();
    await tab.fill({ Token: host.token });
    await tab.button('Store').click();
    await tab.button('Clone').click();
    await tab.sees('Nothing has changed');

    const plan = { path: 'plans/sums.md', content: '## Steps\n\n1. Add, do not subtract.\n' };
    model.next(callTools(['write_file', plan]), say('Planned.'));
    await tab.send('Why do sums come out wrong?');
    await tab.sees('Planned.');
    await tab.sees('plans/sums.md', workspace);

    await tab.choose('Mode: Plan', /Build/);
    await tab.button('Mode: Build').waitFor();
    model.next(
      callTools(['edit_file', { path: 'add.sh', old_text: '-', new_text: '+' }]),
      say('Fixed.'),
    );
    await tab.send('Go ahead.');
    await tab.sees('Fixed.');

    await show('Git');
    const edits = page.locator('.turn-edits').nth(1);
    const changed = workspace.locator('.file-diff code');
    await tab.button('Changed 1 file', edits).click();
    await tab.sees(`+${RIGHT.trim()}`, edits);
    await tab.button('Undo', edits).click();
    await tab.shows(changed, ['plans/sums.md']);
    assert.equal(source(), WRONG);
    await tab.button('Redo', edits).click();
    await tab.shows(changed, ['add.sh', 'plans/sums.md']);

    await tab.button('Stage add.sh').click();
    await tab.button(/^add.sh/, page.getByRole('region', { name: 'Staged', exact: true })).click();
    await tab.sees(`-${WRONG.trim()}`, workspace);
    await tab.fill({ 'Commit message': 'Add, do not subtract' });
    await tab.button('Commit staged').click();
    await tab.shows(changed, ['plans/sums.md']);
    await tab.button('History').click();
    await tab.button(/^Add, do not subtract/, workspace).click();
    await tab.sees(`+${RIGHT.trim()}`, workspace);
    await tab.button('Push 1').click();
    await tab.sees(`Pushed to ${url}`);
    assert.equal(
      host.run('sums', 'sh test.sh; git log -1 --format=%ae'),
      `1 test passed\n${stack.admin.email}`,
    );
  });
});
