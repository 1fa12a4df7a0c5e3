import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Locator } from 'playwright-core';
import { eventually } from '../support/eventually.ts';
import { PNG } from '../support/files.ts';
import { useStack } from '../support/stack.ts';
import { PHONE } from './browser.ts';
import { useChats } from './scene.ts';

const file = (name: string, buffer: Buffer) => ({
  name,
  buffer,
  mimeType: 'application/octet-stream',
});

function handOver(target: Locator, how: 'paste' | 'drop', name: string, text: string) {
  return target.evaluate(
    (element, [how, name, text]) => {
      const data = new DataTransfer();
      data.items.add(new File([text], name));
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      element.dispatchEvent(
        how === 'paste' ? new ClipboardEvent(how, init) : new DragEvent(how, init),
      );
    },
    [how, name, text],
  );
}

describe('the composer', () => {
  const stack = useStack();
  const openChat = useChats(stack);

  it('attaches files by button, paste and drop', async (t) => {
    const { tab, page, model } = await openChat(t);
    const picking = page.waitForEvent('filechooser');
    await tab.button('Attach files').click();
    await (
      await picking
    ).setFiles([file('dot.png', PNG), file('spare.txt', Buffer.from('unwanted'))]);
    await handOver(tab.composer, 'paste', 'pasted.txt', 'pasted words');
    await handOver(page.locator('h1'), 'drop', 'dropped.txt', 'dropped words');
    await tab.button('Remove spare.txt').click();
    await eventually(async () => (await tab.button(/^Remove /).count()) === 3);

    await tab.button('Send').click();
    const { rawBody } = await model.call(0);
    for (const part of ['pasted words', 'dropped words', PNG.toString('base64')])
      assert.ok(rawBody.includes(part), part);
    assert.ok(!rawBody.includes('unwanted'));
    await tab.link(/pasted.txt/, page.locator('.question')).waitFor();
    await eventually(() =>
      page.getByAltText('dot.png').evaluate((image: HTMLImageElement) => image.naturalWidth),
    );
  });

  it('shows an upload under way, and why one was refused', async (t) => {
    const { tab, page } = await openChat(t);
    tab.expectErrors(/status of 422/);
    await tab.composer.fill('See this');
    const thaw = stack.launcher.freeze('chat-1');
    try {
      await page
        .locator('[type=file]')
        .setInputFiles(file('program.bin', Buffer.from([0, 255, 1, 254])));
      await page.getByRole('progressbar', { name: 'Uploading program.bin' }).waitFor();
      assert.ok(await tab.button('Send').isDisabled());
    } finally {
      thaw();
    }
    await tab.sees(/program.bin was not attached: .*PNG/);
    await tab.button('Send').click();
    await tab.shows(tab.questions, ['See this']);
  });

  it('keeps a draft and its files through a reload', async (t) => {
    const { tab, page } = await openChat(t);
    await tab.composer.pressSequentially('One');
    await tab.composer.press('Shift+Enter');
    await tab.composer.pressSequentially('Two');
    await page.locator('[type=file]').setInputFiles(file('dot.png', PNG));
    await tab.button('Remove dot.png').waitFor();
    await page.reload();
    assert.equal(await tab.composer.inputValue(), 'One\nTwo');
    await tab.button('Remove dot.png').waitFor();
  });

  for (const where of ['an open chat', 'a new chat']) {
    it(`makes one message in ${where} when an answer is lost and it is sent again`, async (t) => {
      const { tab, page, agent, model } = await openChat(t);
      tab.expectErrors(/ERR_FAILED/);
      if (where === 'a new chat') await page.goto(`/?agent=${agent.id}`);
      await tab.composer.fill('Only once');
      await page.route('**/messages', async (route) => {
        if (route.request().method() !== 'POST') return route.continue();
        await route.fetch();
        await route.abort();
      });
      await tab.composer.press('Enter');
      await tab.sees('Your message is still here.');

      await page.unrouteAll();
      await page.reload();
      await tab.composer.press('Enter');
      await eventually(async () => (await tab.composer.inputValue()) === '');
      await tab.shows(tab.replies, ['You said: Only once']);
      await tab.send('And on');
      await tab.shows(tab.replies, ['You said: Only once', 'You said: And on']);
      assert.equal(model.calls.length, 2);
    });
  }

  it('on a phone, makes a new line with Enter and sends with the button', async (t) => {
    const { tab } = await openChat(t, {}, PHONE);
    await tab.composer.pressSequentially('One\nTwo');
    await tab.button('Send').tap();
    await tab.shows(tab.questions, ['One\nTwo']);
  });
});
