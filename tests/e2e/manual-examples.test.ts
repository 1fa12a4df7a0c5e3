// Runs the manual's examples. tests/manual/scenes.ts has what each page takes for granted.

import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { follow, scriptOf } from '../manual/follow.ts';
import { Outside, Reader } from '../manual/reader.ts';
import { SCENES, TESTED_WITH_THEIR_FEATURE } from '../manual/scenes.ts';
import { PAGES } from '../support/manual.ts';
import { useStack } from '../support/stack.ts';

describe("the manual's examples", () => {
  const outside = new Outside();
  before(() => outside.start());
  const stack = useStack({ env: outside.env });
  after(() => outside.stop());

  it('all have a test', () => {
    assert.deepEqual(
      PAGES.filter(scriptOf).sort(),
      [...Object.keys(SCENES), ...TESTED_WITH_THEIR_FEATURE].sort(),
    );
  });

  for (const page of Object.keys(SCENES))
    it(`work in ${page}.md`, async () => follow(page, await Reader.arrive(stack, outside)));
});
