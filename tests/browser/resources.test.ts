import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { FakeEmbedder } from '../fakes/embedder.ts';
import { callTools, say } from '../fakes/scripts.ts';
import { PNG } from '../support/files.ts';
import { newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { PHONE, useBrowser } from './browser.ts';

describe('what agents work with', () => {
  const stack = useStack();
  const open = useBrowser();

  it('a chat in a new project shows exit codes, diffs, files and whole output', async (t) => {
    const { model } = await newScene(stack);
    const picture = `echo ${PNG.toString('base64')} | base64 -d > dot.png`;
    model.next(
      callTools(
        ['write_file', { path: 'notes.txt', content: 'one\ntwo\n' }],
        ['edit_file', { path: 'notes.txt', old_text: 'two', new_text: 'deux' }],
        ['shell', { command: `seq 20000; ${picture}; exit 3` }],
        ['read_file', { path: 'dot.png' }],
        ['send_file', { path: 'notes.txt' }],
      ),
      say('Done.'),
    );
    const tab = await open(t, `${stack.url}/projects`, { as: stack.admin });
    const { page } = tab;
    await tab.button('New project').click();
    await tab.fill({ Name: 'Garden' }, tab.dialog);
    await tab.button('Save').click();
    await tab.link('Chat').click();
    await tab.button('Project: Garden').waitFor();
    await tab.send('Work');
    await tab.shows(page.locator('.call .badge'), ['+2 −0', '+1 −1', 'Exit 3']);
    await tab.sees('Garden', page.locator('.chat-header'));
    await page.getByAltText('dot.png').waitFor();
    await tab.link(/notes.txt/).waitFor();

    await page.getByText('Edit', { exact: true }).click();
    await tab.shows(page.locator('.added, .removed'), ['-two\n', '+deux\n']);
    await tab.button('Go to the latest message').waitFor();
    await page.getByText('Run', { exact: true }).click();
    const output = page.locator('.output').last();
    await tab.button('Show the whole output').waitFor();
    assert.doesNotMatch(await output.innerText(), /^10000$/m);
    await tab.button('Show the whole output').click();
    await tab.sees('9999 10000 10001', output);
    await page.setViewportSize(PHONE.viewport);
    await assertAccessible(page);
  });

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
    assert.deepEqual(hosts, ['a.example', 'b.example']);

    await tab.button('Delete OTHER').click();
    await tab.button('Delete', tab.dialog).click();
    await tab.dialog.waitFor({ state: 'detached' });
    assert.deepEqual(await stack.admin.list('/api/secrets'), []);
  });

  it('an admin chooses an embedding model', async (t) => {
    const fake = await FakeEmbedder.start();
    t.after(() => fake.stop());
    await stack.admin.create('/api/providers', { ...fake.provider, name: 'Vectors' });
    await stack.admin.create('/api/memories', { text: 'The kiln is fired on Fridays' });
    const tab = await open(t, `${stack.url}/providers`, { as: stack.admin });
    await tab.button('Choose model').click();
    await tab.field('Provider').selectOption({ label: 'Vectors' });
    await tab.fill({ Model: 'embed-small', 'Dollars for a million tokens': '0.02' });
    await assertAccessible(tab.page);
    await tab.button('Save').click();
    await tab.page.getByText('Vectors · 1 passage embedded').waitFor();
    assert.equal((await stack.admin.get('/api/embeddings')).usd_per_mtok, 0.02);
    await tab.button('Delete embed-small').click();
    await tab.button('Delete').click();
    await tab.button('Choose model').waitFor();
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
