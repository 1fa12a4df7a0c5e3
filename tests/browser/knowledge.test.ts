import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { say } from '../fakes/scripts.ts';
import { pdfOf } from '../support/documents.ts';
import { newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

describe('knowledge', () => {
  const stack = useStack();
  const open = useBrowser();

  it('is uploaded, cited, and written as linked pages', async (t) => {
    const as = stack.admin;
    const tab = await open(t, `${stack.url}/documents`, { as });
    const { page } = tab;
    const link = (name: string) => page.getByRole('link', { name, exact: true });
    const file = (name: string, pdf: string) => ({ name, mimeType: '', buffer: Buffer.from(pdf) });
    await tab.button('Upload').click();
    await page
      .locator('input[type=file]')
      .setInputFiles([
        file('Guide.pdf', pdfOf('Hello', 'Parking is free')),
        file('Scan.pdf', pdfOf('')),
      ]);
    await tab.button('Upload', tab.dialog).click();
    await tab.sees('may be a scan');
    await tab.sees('PDF · 2 pages');

    const [{ citation }] = (await as.get('/api/knowledge?q=parking')).items;
    const { chat } = await newScene(stack, { script: say(`It is: ${citation}`) });
    await chat.ask('Hello');
    await page.goto(`/chats/${chat.id}`);
    await tab.replies.getByRole('link', { name: 'Guide.pdf, page 2' }).click();
    await tab.sees('Parking is free', page.locator('mark'));

    await page.goto('/wiki/new');
    await tab.fill({ Title: 'Home', Text: 'See [[Parking|the car park]].' });
    await tab.button('Save').click();
    await link('the car park').click();
    await tab.fill({ Text: 'Behind the shop.' });
    await tab.button('Save').click();
    await tab.seesHeading('Parking');
    await link('Home').waitFor();

    const path = `/api${new URL(page.url()).pathname}`;
    tab.expectErrors(/status of 409/);
    await link('Edit').click();
    await tab.fill({ Text: 'Mine' });
    await as.expect(200, 'POST', `${path}/edit`, { version: 1, text: 'Theirs' });
    await tab.button('Save').click();
    await tab.sees('Theirs');
    await tab.button('I have worked them in').click();
    await tab.button('Save').click();
    await link('History').click();
    await tab.button('Restore').last().click();
    await tab.sees('restores version 1');
    assert.equal((await as.get(path)).text, 'Behind the shop.');

    await page.goto('/wiki/graph');
    await link('Home').waitFor();
    await assertAccessible(page);
    await link('Home').locator('circle').click();
    await tab.seesHeading('Home');
  });
});
