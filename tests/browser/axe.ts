import assert from 'node:assert/strict';
import axe from 'axe-core';
import type { Page } from 'playwright-core';

/** Checks the page as it stands, in light and dark, and that it does not scroll sideways. */
export async function assertAccessible(page: Page) {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    const options = colorScheme === 'dark' ? '{runOnly: ["color-contrast"]}' : '{}';
    const { violations } = await page.evaluate<axe.AxeResults>(`axe.run(document, ${options})`);
    const faults = violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 200)} ${failureSummary}`),
    );
    assert.deepEqual(faults, [], `${page.url()} in ${colorScheme}: ${faults.join('\n')}`);
  }
  const overflows = await page
    .locator('html, main')
    .evaluateAll((all) => all.some((box) => box.scrollWidth > box.clientWidth));
  assert.equal(overflows, false, `${page.url()} should not scroll sideways`);
}
