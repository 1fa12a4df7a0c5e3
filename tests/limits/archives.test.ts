// The limits on what goes into a backup or an export, and on the backups that are kept.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { after, describe } from 'node:test';
import { Host } from '../support/backends.ts';
import { newCodeProject } from '../support/code.ts';
import { eventually } from '../support/eventually.ts';
import { range } from '../support/fixtures.ts';
import { BIN, cleanEnv } from '../support/launcher.ts';
import { useStack } from '../support/stack.ts';
import { STUCK_MS } from './gauge.ts';
import { MIB, trialsOn, whole } from './trials.ts';

/** The command is no process of the stack's, so the kernel holds it to these. */
const CAPS = ['--cpu=20', `--data=${400 * MIB}`];

/** Fills a folder `levels` down with empty files, each with a path of 251 bytes a level. */
const dig = (levels: number, count: number, links = 0) =>
  `python3 -c 'import os
for i in range(${levels}): os.mkdir("d" * 250); os.chdir("d" * 250)
for i in range(${count}):
  open(str(i), "w")
  for n in range(${links}): os.link(str(i), f"{i}-{n}")'`;

describe('a limit on an archive', () => {
  const stack = useStack({ env: { COVEY_DRAIN_MS: '100' } });
  const { holds, get, post } = trialsOn(stack);
  const host = new Host();
  after(() => host.stop());

  /** Takes a backup, deletes the project, and gives what the command said and the archive's size. */
  async function backUp(projectId: string, onRead: (bytes: number) => unknown = () => {}) {
    const words = [...CAPS, join(BIN, 'covey'), 'backup', '-', '--no-secrets'];
    const child = spawn('prlimit', words, { env: { ...cleanEnv(), COVEY_HOME: stack.home } });
    let [said, bytes] = ['', 0];
    child.stderr.on('data', (text) => (said += text));
    child.stdout.on('data', ({ length }) => onRead((bytes += length)));
    const [status] = await once(child, 'close');
    await stack.admin.delete(`/api/projects/${projectId}`);
    assert.equal(status, 0, said);
    return { said, bytes };
  }

  async function newFilled(script: string, backend_id?: string) {
    const { id } = await post('/api/projects', { name: 'a', backend_id });
    const terminal = await post('/api/terminals', { project_id: id, command: script });
    const ended = async () => (await get(`/api/terminals/${terminal.id}`)).exit_code === 0;
    await eventually(ended, 'the files to be made', STUCK_MS / 3);
    return id;
  }

  const MANY_FILES = { cpuMs: 15_000, overCpuMs: 15_000, mib: 200 };

  holds(
    'the changes of a file that is being read',
    [2, 1000],
    /may be torn: 1\./,
    async (changes) => {
      const size = 48 * MIB;
      const { id, onDisk } = await newCodeProject(stack, 'a', { a: randomBytes(size) });
      // The pipe holds the backup back, so this comes early in each reading.
      let made = 0;
      const { said, bytes } = await backUp(id, (read) => {
        if (made < changes && read > made * size + MIB) fs.utimesSync(onDisk('a'), 0, ++made);
      });
      assert.equal(Math.round(bytes / size), 3);
      assert.doesNotMatch(said, /torn/, said);
    },
  );

  // Long paths fill the 32 MiB with 8,500 files. Any after those have 8 names, or 9.
  holds(
    'the names of a file past the room for hard links',
    [8, 9],
    /too many hard links: 9\./,
    async (names) => {
      const id = await newFilled(`${dig(15, 9000, 1)}; mkdir z; cd z; ${dig(0, 1, names - 1)}`);
      const { said } = await backUp(id);
      assert.doesNotMatch(said, /left out/, said);
      assert.match(said, / 18008 files/);
    },
    MANY_FILES,
  );

  holds(
    'files with many hard links',
    [8000, 12_000],
    /too many hard links/,
    async (count) => {
      const { said } = await backUp(await newFilled(dig(15, count, 8)));
      assert.doesNotMatch(said, /left out/, said);
    },
    MANY_FILES,
  );

  let backend: { id: string };
  holds(
    "the list of a folder's files on a backend",
    [15, 150],
    /too many files.* 64 MiB/,
    async (levels) => {
      backend ??= await post('/api/backends', { name: 'Far', ...(await host.serve()) });
      const { said } = await backUp(await newFilled(dig(levels, 17_000), backend.id));
      assert.match(said, / 17000 files/);
    },
    MANY_FILES,
  );

  holds(
    "the list of a folder's files in an export",
    [15, 150],
    /too many files.* 64 MiB/,
    async (levels) => {
      const id = await newFilled(dig(levels, 17_000));
      const { status, bytes, text } = await stack.admin.request('GET', '/api/me/export');
      await stack.admin.delete(`/api/projects/${id}`);
      if (status !== 200) throw new Error(text);
      assert.ok(bytes.includes('d/16999'));
    },
    { ...MANY_FILES, mib: 300 },
  );

  holds(
    'scheduled backups',
    [7, 70],
    /Cut at 7\./,
    async (count) => {
      const shelf = join(stack.home, 'backups');
      for (const name of fs.readdirSync(shelf)) fs.rmSync(join(shelf, name));
      const old = range(count - 1).map((i) => `covey-${1950 + i}0101T000000.000Z-scheduled.backup`);
      for (const name of old) fs.writeFileSync(join(shelf, name), '');
      await stack.sql("UPDATE backup_schedule SET last_at = 'epoch'");
      await stack.admin.patch('/api/backup-schedule', { every_hours: 24 });
      await eventually(async () => {
        const { next_at, working } = await get('/api/backup-schedule');
        return !working && Date.parse(next_at) > Date.now();
      });
      const kept = fs.readdirSync(shelf);
      assert.deepEqual(kept.slice(0, -1), old.slice(-6));
      whole(kept.length, count);
    },
    { mib: 128 },
  );
});
