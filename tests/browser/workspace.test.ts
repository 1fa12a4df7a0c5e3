import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { callTools, say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

describe('the workspace', () => {
  const stack = useStack();
  const open = useBrowser();

  it("follows an agent's edits, undoes them, and loses nobody's text in a conflict", async (t) => {
    const { admin } = stack;
    const { model, agent } = await newScene(stack);
    const { id } = await admin.create('/api/projects', { name: 'Garden' });
    const chat = await Chat.create(admin, agent.id, { project_id: id });
    const text = 'rows = 1\r\n\r\n\r\n\r\n\r\ndef water():\r\n    pass\r\n';
    await admin.create(`/api/folders/${id}/upload?name=plot.py`, Buffer.from(text));
    const run = async (command: string) => {
      model.next(callTools(['shell', { command }]), say('Done.'));
      await chat.ended((await chat.send('Work')).run_id);
    };

    const tab = await open(t, `${stack.url}/chats/${chat.id}`, { as: admin });
    const { page } = tab;
    const editor = page.getByRole('textbox', { name: 'plot.py' });
    await tab.button('Workspace').click();
    await tab.button('plot.py').click();
    await tab.sees('rows = 1', editor);

    await run('sed -i s/1/2/ plot.py; echo carrots > seeds.txt');
    await tab.sees('rows = 2', editor);
    await tab.button('seeds.txt').waitFor();
    await tab.button('Changed 2 files').click();
    await tab.shows(page.locator('.added'), ['+rows = 2\n', '+carrots\n']);
    await tab.button('Undo').click();
    await tab.sees('rows = 1', editor);
    await tab.button('Redo').click();
    await tab.sees('rows = 2', editor);

    await editor.press('Control+End');
    await editor.pressSequentially('# mine');
    await run('sed -i s/2/3/ plot.py');
    await tab.sees('Not saved');
    await assertAccessible(page);
    await tab.button('Keep both changes').click();
    await editor.press('Control+s');
    await tab.button('Save').waitFor({ state: 'detached' });
    const saved = await admin.request('GET', `/api/folders/${id}/download?path=plot.py`);
    assert.equal(saved.text, `${text.replace('1', '3')}# mine`);

    await page.getByRole('searchbox').fill('CARROT');
    await tab.button('1 carrots').click();
    await page.getByRole('textbox', { name: 'seeds.txt' }).waitFor();
  });
});
