// The limit on the unsaved text that the web app keeps through a reload.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useBrowser } from '../browser/browser.ts';
import { newCodeProject } from '../support/code.ts';
import { useStack } from '../support/stack.ts';

describe('unsaved text', () => {
  const stack = useStack();
  const open = useBrowser();

  for (const [length, isKept] of [
    [200_000, true],
    [2_000_000, false],
  ] as const)
    it(`of ${length} characters is ${isKept ? 'kept' : 'lost'} in a reload, which asks first`, async (t) => {
      const { id } = await newCodeProject(stack, 'a', {
        'a.txt': '\n'.padEnd(length - 4, 'quail\n'),
      });
      const tab = await open(t, `${stack.url}/projects/${id}`, { as: stack.admin });
      const { page } = tab;
      const editor = page.getByRole('textbox', { name: 'a.txt' });
      await page.getByTitle('a.txt', { exact: true }).click();
      await editor.press('Control+Home');
      await page.keyboard.type('mine');
      await tab.sees('mine', editor);

      const asked = page.waitForEvent('dialog').then((question) => question.accept());
      await Promise.all([asked, page.reload()]);
      await tab.sees('quail', editor);
      assert.equal((await editor.innerText()).includes('mine'), isKept);
    });
});
