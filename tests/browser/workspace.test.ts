// A piece of work from clone to push, with modes, files, git and terminals together.

import assert from 'node:assert/strict';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { FakeOllama } from '../fakes/ollama.ts';
import { callTools, say } from '../fakes/scripts.ts';
import { eventually } from '../support/eventually.ts';
import { newScene } from '../support/fixtures.ts';
import { GitHost } from '../support/git.ts';
import { Stack } from '../support/stack.ts';
import {
  agentCreation,
  decide,
  pendingApproval,
  startTools,
  viaUseTool,
} from '../support/tools.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

const [WRONG, RIGHT] = ['echo $(($1 - $2))\n', 'echo $(($1 + $2))\n'];
const TEST = String.raw`test $(sh add.sh 2 3) = 5 && printf '\033[38;2;250;200;0m1 passed\033[m\n'`;
const NOTES = 'Sums: 1\r\n\r\n\r\n\r\n\r\nTo do\r\n\tcarry';
const PLAN = '## Steps\n1. Add\n2. Rest\n3. Test';

describe('the workspace', () => {
  const host = new GitHost();
  const open = useBrowser();
  let stack: Stack;

  before(async () => (stack = await new Stack({ env: (await host.start()).env }).start()));
  after(() => (host.stop(), stack.stop()));

  it('clones, has an agent plan, edit and test, and reviews, undoes, redoes and commits', async (t) => {
    const { admin } = stack;
    const url = host.commit('sums', { 'add.sh': WRONG, 'test.sh': TEST, 'docs/notes.txt': NOTES });
    const { id } = await admin.create('/api/projects', { name: 'Sums' });
    const stored = (path: string) => readFileSync(join(stack.folders, id, 'files', path), 'utf8');
    const { model } = await newScene(stack);
    const viewport = { width: 1500, height: 900 };
    const tab = await open(t, `${stack.url}/projects/${id}`, { as: admin, viewport });
    const { page } = tab;
    const workspace = page.getByRole('region', { name: 'Workspace' });
    const changed = workspace.locator('.file-diff code');
    const editor = page.getByRole('textbox', { name: 'docs/notes.txt' });
    const show = (name: string) => page.getByRole('tab', { name }).click();

    await t.test('a repository is cloned with a credential', async () => {
      await show('Git');
      await tab.fill({ Address: url });
      await tab.button('Add a credential').click();
      await tab.fill({ Token: host.token });
      await tab.button('Store').click();
      await tab.button('Clone').click();
      await tab.sees('Nothing has changed');
    });

    await t.test('a plan is written in Plan mode, and becomes tasks', async () => {
      await tab.link('Chat').click();
      await tab.choose('Mode: General', /^Plan/);
      const plan = { path: 'plans/sums.md', content: PLAN };
      model.next(callTools(['write_file', plan]), say('Planned.'));
      await tab.send('Why do sums come out wrong?');
      await tab.sees('Planned.');
      assert.match(model.calls[0].texts[0], /Mode: Plan/);

      await tab.choose('Mode: Plan', /^Build/);
      await tab.choose('Mode: Build', /into tasks/);
      await tab.field('Rest').uncheck();
      await assertAccessible(page);
      await tab.button('Add 2 tasks').click();
      await tab.sees('SUM-2');
      const titles = (await admin.list(`/api/tasks?board_id=${id}`)).map(({ title }) => title);
      assert.deepEqual(titles, ['Test', 'Add']);
      await page.goBack();
    });

    await t.test('the agent edits, and runs the tests in a terminal that is watched', async () => {
      const command = 'sed -i s/1/2/ docs/notes.txt; sh test.sh; read -r; exit 2';
      model.next(
        callTools(['edit_file', { path: 'add.sh', old_text: '-', new_text: '+' }]),
        callTools(viaUseTool('terminal_run', { command, name: 'Tests' })),
        say('Fixed.'),
      );
      await tab.send('Go ahead.');
      await tab.button('Show terminal').click();
      const passed = workspace.getByText('1 passed');
      // Neither would hold if the content security policy had refused the screen's styles.
      const style = await passed.evaluate((span) => {
        const { color, display } = getComputedStyle(span);
        return [color, display];
      });
      assert.deepEqual(style, ['rgb(250, 200, 0)', 'inline-block']);
      const [terminal] = await admin.list(`/api/terminals?project_id=${id}`);
      const { status, columns } = await admin.get(`/api/terminals/${terminal.id}/log`);
      assert.deepEqual([status, columns], ['running', 120], 'A look should leave its size alone');

      await workspace.locator('.xterm').click();
      await page.keyboard.press('Enter');
      await tab.sees('Exited with code 2.');
      await tab.sees('Fixed.');
      await tab.button('Remove terminal').click();
    });

    await t.test("its edits, the terminal's too, are reviewed, undone and redone", async () => {
      await show('Files');
      await page.getByRole('searchbox').fill('CARRY');
      await tab.button('7 carry').click();
      await tab.sees('Sums: 2', editor);
      const edits = page.locator('.turn-edits').nth(1);
      await tab.button('Changed 2 files', edits).click();
      await tab.shows(edits.locator('.added'), [`+${RIGHT}`, '+Sums: 2\n']);
      await tab.button('Undo', edits).click();
      await tab.sees('Sums: 1', editor);
      assert.deepEqual([stored('add.sh'), stored('docs/notes.txt')], [WRONG, NOTES]);
      await tab.button('Redo', edits).click();
      await tab.sees('Sums: 2', editor);
    });

    await t.test(
      'a terminal and unsaved text outlast a reload, and a conflict loses nothing',
      async () => {
        await editor.press('Control+End');
        await page.keyboard.type('\nmine');
        await show('Terminals');
        await tab.choose('New terminal', 'Without the network');
        await tab.sees(/\/project/, workspace.locator('.xterm'));
        await page.keyboard.type('echo $((6*7))nd\n');
        await tab.sees('42nd');
        page.once('dialog', (question) => void question.accept());
        await page.reload();
        await tab.sees('42nd');
        await assertAccessible(page);

        await show('Files');
        await tab.sees('mine', editor);
        await show('Terminals');
        await workspace.locator('.xterm').click();
        await admin.create('/api/terminals', { project_id: id, name: 'Other', command: 'true' });
        await tab.button('Other').waitFor();
        await page.keyboard.type('sed -i s/2/3/ docs/notes.txt; echo $((6*9))th\n');
        await tab.sees('54th');
        await show('Files');
        await tab.sees('Not saved');
        await assertAccessible(page);
        await tab.button('Keep both changes').click();
        await editor.press('Control+s');
        await tab.button('Save').waitFor({ state: 'detached' });
        assert.equal(stored('docs/notes.txt'), `${NOTES.replace('1', '3')}\r\n\tmine`);

        await show('Terminals');
        await tab.button('Close terminal').click();
        await tab.sees('Closed on request.');
      },
    );

    await t.test('the change is staged, committed and pushed', async () => {
      await show('Git');
      await tab.shows(changed, ['add.sh', 'docs/notes.txt', 'plans/sums.md']);
      await tab.button('Stage add.sh').click();
      await tab
        .button(/^add.sh/, page.getByRole('region', { name: 'Staged', exact: true }))
        .click();
      await tab.sees(`-${WRONG.trim()}`, workspace);
      await tab.fill({ 'Commit message': 'Add, do not subtract' });
      await tab.button('Close workspace').click();
      await tab.button('Workspace').click();
      await tab.button('Commit staged').click();
      await tab.shows(changed, ['docs/notes.txt', 'plans/sums.md']);
      await tab.button('History').click();
      await tab.button(/^Add, do not subtract/, workspace).click();
      await tab.sees(`+${RIGHT.trim()}`, workspace);
      await tab.button('Push 1').click();
      await tab.sees(`Pushed to ${url}`);
      assert.equal(host.run('sums', 'sh add.sh 2 3; git log -1 --format=%ae'), `5\n${admin.email}`);
    });

    await t.test('a conflict is not committed unresolved', async () => {
      const command = `git commit -qam mine && git switch -qc other @~ && echo theirs > docs/notes.txt &&
        git commit -qam theirs && git merge main`;
      await tab.button('Changes').click();
      await admin.create('/api/terminals', { project_id: id, command });
      await tab.sees('Some files have conflicts');
      assert.equal(await tab.button(/^Commit/).count(), 0);
    });

    await t.test('a new file takes the keys, and a link opens as its folder', async () => {
      symlinkSync('docs', join(stack.folders, id, 'files/manual'));
      await show('Files');
      await page.getByRole('searchbox').fill('');
      await tab.button('manual').click();
      await page.getByTitle('manual/notes.txt').waitFor();
      await tab.choose('Add', 'New file');
      tab.expectErrors(/status of 409/);
      await tab.fill({ Name: 'add.sh' });
      await page.keyboard.press('Enter');
      await tab.sees(/^add.sh already exists/);
      await tab.fill({ Name: 'Makefile' });
      await page.keyboard.press('Enter');
      await page.locator('.cm-focused [aria-label=Makefile]').waitFor();
    });
  });

  it('marks the errors of a file once it is saved, and goes to a symbol', async (t) => {
    const { id } = await stack.admin.create('/api/projects', { name: 'Garden' });
    await stack.admin.create(`/api/folders/${id}/upload?name=bed.c`, Buffer.from('int rows;\n'));
    const tab = await open(t, `${stack.url}/projects/${id}`, { as: stack.admin });
    const { page } = tab;
    await tab.button('bed.c').click();
    await tab.button('No problems').waitFor();
    const editor = page.getByRole('textbox', { name: 'bed.c' });
    await editor.press('Control+End');
    await page.keyboard.insertText('/* 🥕 */ int seeds = weeds;');
    await editor.press('Control+s');
    await tab.shows(page.locator('.cm-lintRange-error'), ['weeds']);
    await tab.choose('Go to symbol', /^rows/);
    await tab.sees('int rows;', page.locator('.cm-activeLine'));
  });

  it("pulls an Ollama server's model, through a reload, and deletes it", async (t) => {
    const fake = await FakeOllama.start();
    t.after(() => fake.stop());
    await stack.admin.create('/api/providers', fake.provider);
    const tab = await open(t, `${stack.url}/providers`, { as: stack.admin });
    await tab.link('Models').click();
    await tab.fill({ Model: 'tiny' });
    await tab.button('Pull').click();
    await tab.sees('2.0 GB of 4.0 GB');
    await tab.page.reload();
    await tab.sees('2.0 GB of 4.0 GB');
    fake.downloads.forEach((download) => download.finish());
    await tab.button('Delete tiny:latest').click();
    await tab.button('Delete', tab.dialog).click();
    await tab.sees('no models yet');
  });

  it('has a manifest, keeps nothing, and notifies from a hidden window once asked to', async (t) => {
    const scene = await newScene(stack);
    const tab = await open(t, `${stack.url}/settings`, { as: stack.admin });
    const { page } = tab;
    const manifest = await (await page.request.get('/manifest.webmanifest')).json();
    for (const { src, sizes } of manifest.icons) {
      const png = await (await page.request.get(src)).body();
      assert.equal(`${png.readUInt32BE(16)}x${png.readUInt32BE(20)}`, sizes);
    }

    // The headless shell has no notifications, so the last step, to the system, is stood in for.
    await page.evaluate(`navigator.serviceWorker.ready.then(() => {
      Object.defineProperty(Notification, 'permission', { value: 'granted' });
      Notification.requestPermission = async () => 'granted';
    })`);
    const worker = await eventually(() => page.context().serviceWorkers()[0], 'the worker');
    await worker.evaluate(`self.shown = [];
      registration.showNotification = async (title, { body, tag }) => shown.push([title, body, tag])`);
    const shown = (count: number) =>
      eventually(
        () => worker.evaluate(`shown.length === ${count} && shown.at(-1)`),
        `${count} notifications`,
      );

    const listening = page.waitForResponse(/runs\?status=waiting/);
    await tab.button('Turn on notifications').click();
    await Promise.all([shown(1), listening]);
    await tab.setHidden(true);
    const { chat, agent } = scene;
    const about = ['Use your tools.', `/chats/${chat.id}`];
    const runId = await startTools(scene, agentCreation(scene).use);
    assert.deepEqual(await shown(2), [`${agent.name} needs your approval`, ...about]);
    await decide(chat, await pendingApproval(chat, runId), { allow: true });
    assert.deepEqual(await shown(3), [`${agent.name} has finished`, ...about]);

    assert.deepEqual(await page.evaluate('caches.keys()'), []);
    assert.equal((await page.reload())?.fromServiceWorker(), false);
  });
});
