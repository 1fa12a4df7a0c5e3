import assert from 'node:assert/strict';
import { after, describe, it } from 'node:test';
import { Host } from '../support/backends.ts';
import { useStack } from '../support/stack.ts';
import { useBrowser } from './browser.ts';

describe('backends in the browser', () => {
  const stack = useStack();
  const open = useBrowser();
  const host = new Host();
  after(() => host.stop());

  it('adds one by SSH, is told what is missing, makes a project on it, and abandons it', async (test) => {
    const { port, host_key } = await host.serveSsh();
    const tab = await open(test, `${stack.url}/team/backends`, { as: stack.admin });
    await tab.button('Add backend').click();
    await tab.sees('sudo make install-backend');
    await tab.dialog.getByText('More settings').click();
    await tab.fill({ Name: 'Big box', Host: '127.0.0.1', 'Host key': host_key, Port: `${port}` });
    await tab.button('Save and check').click();

    await tab.sees(/The host refuses Covey's key/);
    await tab.page.reload();
    await tab.sees(/The host refuses Covey's key/);
    const authorized_key = await tab.page.locator('.copy-box pre').innerText();
    host.authorize({ settings: { authorized_key } });
    await tab.button('Check').click();
    await tab.sees('Works');

    await tab.page.goto(`${stack.url}/projects`);
    await tab.button('New project').click();
    await tab.fill({ Name: 'Far' });
    await tab.field('Where it runs').selectOption('Big box');
    await tab.button('Save').click();
    await tab.sees(/On Big box/);
    assert.equal((await stack.admin.list('/api/backends'))[0].projects, 1);

    const [backend] = await stack.admin.list('/api/backends');
    await host.down();
    await host.run('covey-backend', 'stop', backend.id);
    await tab.button('Delete Far').click();
    await tab.button('Delete').click();
    await tab.sees('No projects yet');
    await tab.page.goto(`${stack.url}/team/backends`);
    await tab.sees(/Connection refused/);
    await tab.button('Delete Big box').click();
    await tab.field('Abandon its files').check();
    await tab.button('Delete').click();
    await tab.dialog.waitFor({ state: 'detached' });
    assert.deepEqual(await stack.admin.list('/api/backends'), []);
  });
});
