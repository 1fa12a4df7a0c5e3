import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { PHONE, useBrowser } from './browser.ts';

describe('what agents work with', () => {
  const stack = useStack();
  const open = useBrowser();

  it('a secret is added, renamed without its value, and deleted', async (t) => {
    const tab = await open(t, `${stack.url}/settings`, { as: stack.admin, ...PHONE });
    await tab.button('New secret').click();
    await tab.fill({ Name: 'KEY', Hosts: 'a.example, b.example', Value: 'hush-hush' }, tab.dialog);
    await tab.button('Save').click();
    await tab.sees('{{secret:KEY}}');
    await assertAccessible(tab.page);
    await tab.button('Edit').click();
    await tab.fill({ Name: 'OTHER' }, tab.dialog);
    await tab.button('Save').click();
    await tab.sees('{{secret:OTHER}}');
    const [{ hosts }] = await stack.admin.list('/api/secrets');
    assert.deepEqual(hosts, ['https://a.example', 'https://b.example']);

    await tab.button('Delete OTHER').click();
    await tab.button('Delete', tab.dialog).click();
    await tab.dialog.waitFor({ state: 'detached' });
    assert.deepEqual(await stack.admin.list('/api/secrets'), []);
  });

  it('an admin connects a search engine', async (t) => {
    const tab = await open(t, `${stack.url}/providers`, { as: stack.admin });
    await tab.button('Add engine').click();
    await tab.field('Engine').selectOption('tavily');
    await tab.page.getByText('More settings').click();
    await tab.fill({ 'API key': 'never-sent', Address: `${stack.url}/unused` });
    await assertAccessible(tab.page);
    await tab.button('Save').click();
    await tab.button('Delete Tavily').waitFor();
    const [{ kind, base_url, has_key }] = await stack.admin.list('/api/search-engines');
    assert.deepEqual([kind, base_url, has_key], ['tavily', `${stack.url}/unused`, true]);
  });
});
