// A full disk under the whole of Covey's home: the database, the sandbox's folders and the logs.

import assert from 'node:assert/strict';
import { appendFileSync, rmSync, statfsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { run } from '../../support/launcher.ts';
import type { Faults } from './fault.ts';

const LARGEST_BYTES = 8 * 2 ** 30;
const BLOCK = Buffer.alloc(4096);

/** Takes what the file system held back from the allocation. */
function topUp(file: string) {
  try {
    for (;;) appendFileSync(file, BLOCK);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
  }
}

export const diskFaults: Faults = {
  async 'fill-disk'({ plan: { disk = '' } }, dice) {
    const { blocks, bsize } = statfsSync(disk);
    const isScratch = statSync(disk).dev !== statSync(dirname(disk)).dev;
    assert.ok(isScratch && blocks * bsize <= LARGEST_BYTES, `${disk} is not a scratch disk`);

    const ballast = join(disk, 'ballast');
    const ms = dice.between(2000, 6000);
    try {
      // It fails for want of space, and keeps what it got.
      await run('fallocate', ['--length', String(blocks * bsize), ballast]).catch(() => {});
      assert.ok(statfsSync(disk).bavail * bsize < 2 ** 26, 'The disk did not fill');
      topUp(ballast);
      await sleep(ms);
    } finally {
      rmSync(ballast, { force: true });
    }
    return `for ${ms} ms`;
  },
};
