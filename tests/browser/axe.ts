import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type axe from 'axe-core';
import type { Page } from 'playwright-core';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** Checks the page as it stands, in light and dark, and that it does not scroll sideways. */
export async function assertAccessible(page: Page) {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(AXE);
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    // Describing all that passed, and sending it here, would take longer than the checks.
    const runOnly = colorScheme === 'dark' ? ['color-contrast'] : undefined;
    const options = JSON.stringify({ runOnly, resultTypes: ['violations'] });
    const violations = await page.evaluate<axe.Result[]>(
      `axe.run(document, ${options}).then((results) => results.violations)`,
    );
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
