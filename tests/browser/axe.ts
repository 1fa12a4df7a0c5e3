import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type axe from 'axe-core';
import type { Page } from 'playwright-core';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** Runs axe's rules, or only those named, on the page as it stands. */
export async function assertNoViolations(
  page: Page,
  colorScheme: 'light' | 'dark',
  runOnly?: string[],
) {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(AXE);
  await page.emulateMedia({ colorScheme });
  // Describing all that passed, and sending it here, would take longer than the checks.
  const options = JSON.stringify({ runOnly, resultTypes: ['violations'] });
  const violations = await page.evaluate<axe.Result[]>(
    `axe.run(document, ${options}).then((results) => results.violations)`,
  );
  const faults = violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 200)} ${failureSummary}`),
  );
  assert.deepEqual(faults, [], `${page.url()} in ${colorScheme}: ${faults.join('\n')}`);
}

export async function assertFits(page: Page) {
  const overflows = await page
    .locator('html, main')
    .evaluateAll((all) => all.some((box) => box.scrollWidth > box.clientWidth));
  assert.equal(overflows, false, `${page.url()} should not scroll sideways`);
}

/** Checks the page as it stands, in light and dark, and that it does not scroll sideways. */
export async function assertAccessible(page: Page) {
  await assertNoViolations(page, 'dark', ['color-contrast']);
  await assertNoViolations(page, 'light');
  await assertFits(page);
}
