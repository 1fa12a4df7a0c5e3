// The thresholds at which the doctor warns or fails, from both sides.

import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'node:test';
import { range } from '../support/fixtures.ts';
import { BIN, cleanEnv, run } from '../support/launcher.ts';
import { useStack } from '../support/stack.ts';
import { buildEnlarger } from './disks.ts';
import { MIB, trialsOn } from './trials.ts';

describe('a threshold of health', () => {
  const stack = useStack({ firstStart: true });
  const { holds } = trialsOn(stack);

  /** Throws the doctor's finding on the check, unless that is good. */
  async function examine(check: string, command: string[], env = {}) {
    const options = { env: { ...cleanEnv(), COVEY_HOME: stack.home, ...env } };
    const [program, ...words] = [...command, join(BIN, 'covey'), 'doctor'];
    const { stdout, stderr } = await run(program, words, options).catch((failure) => failure);
    assert.match(
      stdout,
      RegExp(`^ok +${check}`, 'm'),
      RegExp(`^\\w+ +${check}.*`, 'm').exec(stdout)?.[0] ?? stderr,
    );
  }

  /** The doctor alone sees a disk of this size in the folder's place. */
  const onDisk = (folder: string, mib: number, script = 'true') => [
    ...[
      'bwrap',
      '--dev-bind',
      '/',
      '/',
      '--perms',
      '777',
      '--size',
      `${mib * MIB}`,
      '--tmpfs',
      folder,
    ],
    ...['sh', '-ec', `cd ${folder}; ${script}; exec "$@"`, 'sh'],
  ];

  holds("the backups' free MiB", [257, 25], /failure +disk.*backups/, (mib) => {
    const COVEY_BACKUPS = join(stack.home, 'small');
    mkdirSync(COVEY_BACKUPS, { recursive: true });
    return examine('disk', onDisk(COVEY_BACKUPS, mib), { COVEY_BACKUPS });
  });

  holds("a disk's free share", [11, 1], /warning +disk.*files/, (percent) => {
    const fill = `mkdir ${stack.store}; fallocate -l ${100 - percent}M a`;
    const disk = onDisk(join(stack.home, 'folders'), 100, fill);
    return examine('disk', disk, { COVEY_SANDBOX_SPARE_DISK_MB: '0' });
  });

  holds("a large disk's free GiB", [20, 2], /warning +disk.*files/, (gib) => {
    const disk = onDisk(join(stack.home, 'folders'), gib * 1024, `mkdir ${stack.store}`);
    // The enlarger makes the backups' disk seem nearly full too, so that is given room.
    const COVEY_BACKUPS = join(stack.home, 'roomy');
    mkdirSync(COVEY_BACKUPS, { recursive: true });
    const preload = ['env', `LD_PRELOAD=${buildEnlarger(stack.home)}`];
    return examine('disk', [...onDisk(COVEY_BACKUPS, 1024 * 1024), ...disk, ...preload], {
      COVEY_BACKUPS,
      COVEY_SANDBOX_SPARE_DISK_MB: '0',
    });
  });

  holds('the share of connections', [85, 93], /warning +database.*in use/, async (percent) => {
    const [{ spare }] = await stack.sql(
      `SELECT current_setting('max_connections')::integer * ${percent} / 100 - count(*) AS spare
       FROM pg_stat_activity WHERE backend_type = 'client backend'`,
    );
    const held = await Promise.all(range(Number(spare)).map(() => stack.connect()));
    await examine('database', []).finally(() => Promise.all(held.map((one) => one.end())));
  });
});
