import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { serve, Site } from '../fakes/site.ts';
import { archiveOf, EXAMPLE, install, newPackage } from '../support/extensions.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { PHONE, useBrowser } from './browser.ts';

describe('extensions', () => {
  const stack = useStack();
  const open = useBrowser();

  it('are reviewed, installed, used in a panel and turned off', async (test) => {
    const tab = await open(test, `${stack.url}/extensions`, { as: stack.admin });
    await tab.sees('No extensions yet');
    const file = {
      name: 'key-guard.tgz',
      mimeType: 'application/gzip',
      buffer: archiveOf(EXAMPLE),
    };
    await tab.page.locator('input[type=file]').setInputFiles(file);
    await tab.sees('Read each message before the agent does');
    await tab.fill({ 'Other things to mask (optional)': 'osprey, ibis' });
    await assertAccessible(tab.page);
    await tab.button('Allow and install').click();

    await tab.button('Mask a text').click();
    const panel = tab.page.frameLocator('iframe');
    await panel.getByRole('textbox').fill('Project osprey');
    await panel.getByRole('button').click();
    await panel.getByText('Project [masked by key-guard]').waitFor();
    await tab.button('Close').click();

    await tab.button('Settings').click();
    await tab.field('Turned on').uncheck();
    await tab.button('Save').click();
    await tab.sees(/^Off$/);
    await assertAccessible(tab.page);
  });

  it('keep a panel from the page, its cookies and the network', async (test) => {
    const site = new Site();
    await site.start();
    test.after(() => site.stop());
    const url = site.put('/page', serve('text/plain', 'Reached'));
    const html = `<p role="status"></p><img src="${url}"><button onclick="location = '${url}'">Go</button>
      <script>
        const tries = [() => parent.document, () => document.cookie, () => localStorage,
          () => fetch('/api/me', { mode: 'no-cors' }), () => fetch('${url}', { mode: 'no-cors' }),
          () => covey.call('covey_hook_turn_ended'), () => covey.call('ping')];
        Promise.allSettled(tries.map(async (attempt) => attempt())).then((all) => {
          document.querySelector('p').textContent = origin + ' ' + all.map((one) => one.status);
        });
      </script>`;
    const nosy = newPackage('nosy', {
      hooks: { turn_ended: '{}' },
      tools: { ping: '"pong"' },
      manifest: { panels: [{ name: 'main', title: 'Look', file: 'panel.html' }] },
      files: { 'panel.html': html },
    });
    await install(stack.admin, nosy);

    const tab = await open(test, `${stack.url}/extensions`, { ...PHONE, as: stack.admin });
    tab.expectErrors(/Content Security Policy|status of 404/);
    await tab.sees('nosy');
    await tab.button('Look').click();
    const panel = tab.page.frameLocator('iframe');
    await tab.shows(panel.getByRole('status'), [`null ${'rejected,'.repeat(6)}fulfilled`]);
    const blocked = tab.page.waitForEvent('console', (line) => /fram/i.test(line.text()));
    await panel.getByRole('button').click();
    await blocked;
    assert.deepEqual(site.visits, []);
  });
});
