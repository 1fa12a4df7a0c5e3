import { describe, it } from 'node:test';
import { GuardedServer } from '../fakes/mcp-oauth.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

describe('logging in to an MCP server', () => {
  const stack = useStack();
  const open = useBrowser();

  it('goes to the provider and back, and says so if that was cancelled', async (test) => {
    const guarded = new GuardedServer();
    await guarded.start(`${stack.url}/mcp-login`);
    test.after(() => guarded.stop());
    const { id } = await stack.admin.create('/api/mcp-servers', {
      name: 'tracker',
      url: guarded.url,
    });
    const tab = await open(test, `${stack.url}/mcp-servers/${id}`, { as: stack.admin });
    async function logIn(account: string) {
      await tab.button('Connect').click();
      await tab.fill({ Account: account });
      await tab.button('Go on').click();
    }

    await tab.sees('This server wants you to log in');
    await tab.button('OAuth client').click();
    await tab.sees(`${stack.url}/mcp-login`);
    const { client_id, client_secret } = guarded.authority.client;
    await tab.fill({ 'Client ID': client_id, 'Client secret': client_secret });
    await assertAccessible(tab.page);
    await tab.button('Save').click();

    tab.expectErrors(/status of 502 .*finish-login/);
    await logIn('');
    await tab.sees(/not connected.*You cancelled/);
    await tab.page.goto(`${stack.url}/mcp-servers/${id}`);
    await logIn('ada');
    await tab.sees('You are connected');
    await tab.sees('write');
    await tab.button('Disconnect').click();
    await tab.sees('It has listed none');
  });
});
