// Shows that `make test-threads` can fail, and that it does not for sound code: see planted.c.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { BIN, cleanEnv } from '../support/launcher.ts';
import { Stack } from '../support/stack.ts';

const RACE = /ThreadSanitizer: data race/;
const FAULTS = {
  'no-lock': RACE,
  'two-locks': RACE,
  socket: RACE,
  table: RACE,
  json: RACE,
  'lock-order': /ThreadSanitizer: lock-order-inversion/,
};

function perform(deed: string) {
  const env = { ...cleanEnv(), PLANTED: deed, TSAN_OPTIONS: '' };
  return spawnSync(join(BIN, 'covey-scheduler'), ['settings'], { env, encoding: 'utf8' }).stderr;
}

describe('ThreadSanitizer', () => {
  for (const [fault, report] of Object.entries(FAULTS))
    it(`reports the fault "${fault}"`, () => assert.match(perform(fault), report));

  for (const deed of ['one-lock', 'queue', 'once', 'references'])
    it(`says nothing of "${deed}"`, () => assert.equal(perform(deed), `Did ${deed}.\n`));

  it('fails a test whose services race', async () => {
    // The launcher would stop at the exit status of the first program that it runs.
    const env = { PLANTED: 'no-lock', TSAN_OPTIONS: 'exitcode=0' };
    const stack = await new Stack({ env }).start();
    await assert.rejects(stack.stop(), /ThreadSanitizer: data race.*planted\.c/s);
    rmSync(stack.home, { recursive: true });
  });
});
