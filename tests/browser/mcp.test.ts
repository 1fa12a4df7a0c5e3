import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { FakeMcpHttp } from '../fakes/mcp.ts';
import { newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

describe('MCP servers', () => {
  const stack = useStack();
  const open = useBrowser();

  it('are added, given credentials and allowed for an agent', async (test) => {
    const fake = await new FakeMcpHttp('modern').start();
    test.after(() => fake.stop());
    const { agent } = await newScene(stack);
    const tab = await open(test, `${stack.url}/mcp-servers`, { as: stack.admin });
    await tab.button('Add server').click();
    await tab.field('Kind').selectOption('A command');
    await tab.fill({ Name: 'broken', Command: `sh -c 'echo "It needs a key" >&2; exit 1'` });
    await tab.button('Add').click();
    await tab.sees(/exited with code 1. It last wrote:\s+It needs a key/);

    await tab.link('MCP servers').click();
    await tab.button('Add server').click();
    await tab.fill({ Name: 'zoo', Address: fake.url, Headers: 'X-Key: key-of-all' });
    await tab.field('For the whole team').check();
    await assertAccessible(tab.page);
    await tab.button('Add').click();
    await tab.sees('Does for-all.');
    await tab.button('Your credentials').click();
    await tab.fill({ Headers: 'X-Key: key-of-own' });
    await tab.button('Save').click();
    await tab.sees('Does for-own.');
    await assertAccessible(tab.page);

    await tab.page.goto(`${stack.url}/agents/${agent.id}`);
    await tab.page.locator('summary', { hasText: 'Tools' }).click();
    const choose = (name: string, policy: string) =>
      tab.page.getByRole('radiogroup', { name }).getByLabel(policy).check();
    await choose('mcp_zoo_*', 'Allow');
    await tab.button('Choose tool by tool for zoo').click();
    await choose('mcp_zoo_crash', 'Off');
    const saved = tab.page.waitForResponse((response) => response.request().method() === 'PATCH');
    await tab.button('Save').click();
    const { tools } = await (await saved).json();
    assert.deepEqual(tools, { 'mcp_zoo_*': 'allow', mcp_zoo_crash: 'off' });
  });
});
