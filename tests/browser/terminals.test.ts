import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

describe('terminals', () => {
  const stack = useStack();
  const open = useBrowser();

  it('are typed into, survive a reload, and appear as others open them', async (test) => {
    const project = await stack.admin.create('/api/projects', { name: 'Site' });
    const tab = await open(test, `${stack.url}/projects/${project.id}`, { as: stack.admin });
    const { page } = tab;
    await page.getByRole('tab', { name: 'Terminals' }).click();
    await tab.choose('New terminal', 'Without the network');
    await tab.sees(/\/project/);

    await page.keyboard.type(String.raw`printf '\e[38;2;250;200;0m%s\e[m\n' gold$((6*7))` + '\n');
    await tab.sees('gold42');
    await page.reload();
    await tab.sees('gold42');
    // Neither would hold if the content security policy had refused the screen's styles.
    const style = await page.getByText('gold42').evaluate((span) => {
      const { color, display } = getComputedStyle(span);
      return [color, display];
    });
    assert.deepEqual(style, ['rgb(250, 200, 0)', 'inline-block']);
    await assertAccessible(page);

    const command = 'echo 2 failed; exit 2';
    await stack.admin.create('/api/terminals', { project_id: project.id, name: 'Tests', command });
    await tab.button('Tests').click();
    await tab.sees('2 failed');
    await tab.sees('Exited with code 2.');
    await tab.button('Remove terminal').click();
    await tab.button('Close terminal').click();
    await tab.sees('Closed on request.');
  });
});
