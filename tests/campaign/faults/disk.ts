// A full disk under the whole of Covey's home: the database, the sandbox's folders and the logs.

import assert from 'node:assert/strict';
import { appendFileSync, rmSync, statfsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { run } from '../../support/launcher.ts';
import { spell, type Faults } from './fault.ts';

const LARGEST_BYTES = 8 * 2 ** 30;
const SKIP_LOG_FILE = `SELECT pg_logical_emit_message(false, '', ''), pg_switch_wal()`;
const MOST_LOG_FILES = 100;
const BLOCK = Buffer.alloc(4096);

/** Takes what the file system held back from the allocation. */
function topUp(file: string) {
  try {
    for (;;) appendFileSync(file, BLOCK);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
  }
}

async function whileFull(disk: string, work: () => Promise<unknown>) {
  const { blocks, bsize } = statfsSync(disk);
  const isScratch = statSync(disk).dev !== statSync(dirname(disk)).dev;
  assert.ok(isScratch && blocks * bsize <= LARGEST_BYTES, `${disk} is not a scratch disk`);

  const ballast = join(disk, 'ballast');
  try {
    // It fails for want of space, and keeps what it got.
    await run('fallocate', ['--length', String(blocks * bsize), ballast]).catch(() => {});
    assert.ok(statfsSync(disk).bavail * bsize < 2 ** 26, 'The disk did not fill');
    topUp(ballast);
    await work();
  } finally {
    rmSync(ballast, { force: true });
  }
}

export const diskFaults: Faults = {
  async 'fill-disk'({ plan }, dice) {
    const ms = dice.between(2000, 6000);
    await whileFull(plan.disk!, () => sleep(ms));
    return `for ${ms} ms`;
  },

  /** PostgreSQL has files ready for its log, and stops only once it has gone through them. */
  async 'fill-disk-and-log'({ plan, stack }, dice) {
    const own = await stack.connect();
    const skipFile = () =>
      own.query(SKIP_LOG_FILE).then(
        () => true,
        () => false,
      );
    let files = 0;
    await whileFull(plan.disk!, async () => {
      while (files < MOST_LOG_FILES && (await skipFile())) files++;
      await spell(dice);
    });
    await own.end();
    return `PostgreSQL ${files < MOST_LOG_FILES ? 'stopped' : 'went on'} after ${files} files`;
  },
};
