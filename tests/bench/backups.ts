// Backing up and restoring a running Covey, with a passphrase, from the command's start to its exit.

import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';
import { chownSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { descendants } from '../support/processes.ts';
import { millisecondsOf } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const ENV = { COVEY_BACKUP_PASSPHRASE: 'a passphrase to measure with' };
const SAMPLE_EVERY_MS = 200;

/** For each 200 MB: 100,000 messages of 500 bytes, 5,000 files of 10 kB, and 100 MB of noise. */
async function fill({ stack }: Rig, scale: number) {
  await stack.sql(
    `WITH c AS (INSERT INTO chats (id, owner_id)
       SELECT gen_random_uuid(), $1 FROM generate_series(1, ${1000 * scale}) RETURNING id)
     INSERT INTO messages (id, chat_id, owner_id, turn, version, role, text)
     SELECT gen_random_uuid(), id, $1, n, n, 'user', repeat(md5(id::text || n) || ' and ', 13)
     FROM c, generate_series(1, 100) n`,
    stack.admin.id,
  );
  const { uid, gid } = statSync(stack.folders);
  for (let project = 0; project < 10 * scale; project++) {
    const folder = join(stack.folders, randomUUID());
    mkdirSync(join(folder, 'files'), { recursive: true });
    writeFileSync(join(folder, 'files/noise'), randomBytes(10_000_000));
    for (let file = 0; file < 500; file++)
      writeFileSync(join(folder, `files/${file}.txt`), randomBytes(5000).toString('hex'));
    chownSync(folder, uid, gid);
  }
}

/** Seconds, and the most memory that any process of the command held, as the kernel noted it. */
async function operate({ stack }: Rig, words: string[], summary: RegExp) {
  const command = stack.operate(words, ENV);
  let peakKiB = 0;
  const timer = setInterval(async () => {
    for (const { pid } of descendants(command.child.pid!)) {
      const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '');
      peakKiB = Math.max(peakKiB, Number(/^VmHWM:\s+(\d+)/m.exec(status)?.[1] ?? 0));
    }
  }, SAMPLE_EVERY_MS);
  const ms = await millisecondsOf(async () => assert.match((await command).stderr, summary)).finally(() => clearInterval(timer));
  return [ms / 1000, peakKiB / 1024];
}

function backupOf(name: string, size: string, scale: number): Workload {
  return {
    name,
    rows: ['Back up', 'Verify', 'Restore'].flatMap((what) => [
      { label: `${what} ${size}`, unit: ' s' },
      { label: `${what} ${size}: peak memory`, unit: ' MiB' },
    ]),
    prepare: (rig) => fill(rig, scale),
    async measure(rig) {
      const { stack } = rig;
      const archive = join(stack.home, 'backups/measured');
      const summary = RegExp(`${100_000 * scale} messages and ${5010 * scale} files`);
      const figures = [
        ...(await operate(rig, ['backup', archive], summary)),
        ...(await operate(rig, ['restore', archive], summary)),
        ...(await operate(rig, ['restore', archive, '--yes'], summary)),
      ];
      await stack.ready();
      await stack.operate(['restore', '--forget', '--yes']);
      rmSync(archive);
      return figures;
    },
  };
}

export const backupWorkloads = [
  backupOf('backup', '200 MB', 1),
  { ...backupOf('gigabyte', '1 GB', 5), rounds: 1 },
];
