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

  it('adds one by SSH, is told what is missing, and makes a project on it', async (test) => {
    const { port, host_key } = await host.serveSsh();
    const tab = await open(test, `${stack.url}/team/backends`, { as: stack.admin });
    await tab.button('Add a backend').click();
    await tab.sees('sudo make install-backend');
    await tab.dialog.getByText('More settings').click();
    await tab.fill({ Name: 'Big box', Host: '127.0.0.1', 'Host key': host_key, Port: `${port}` });
    await tab.button('Save and check').click();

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
  });
});
