// A PostgreSQL cluster that is made once and copied, which spares each stack initdb and the migrations.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BIN, freePort, Launcher, ROOT, run } from './launcher.ts';

const PREPARATION = [
  // Tests kill processes, which loses nothing that the kernel holds, but they never cut the power.
  'ALTER SYSTEM SET fsync = off',
  // Each would be 300 more files to copy.
  'DROP DATABASE postgres',
  'ALTER DATABASE template0 IS_TEMPLATE false',
  'DROP DATABASE template0',
];

/** The rows that tell one installation from another, and when it began. */
const RENEWAL = ['installation', 'backup_schedule'].map(
  (table) => `DELETE FROM ${table}; INSERT INTO ${table} DEFAULT VALUES`,
);

const digest = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 12);

/** Runs statements, each of one line, on a cluster that no server is using. */
function alter(cluster: string, statements: string[]) {
  const version = fs.readFileSync(join(cluster, 'PG_VERSION'), 'utf8').trim();
  const { uid, gid } = fs.statSync(cluster);
  const input = statements.join('\n');
  // Its owner may not enter the home, so it goes by a descriptor.
  const folder = fs.openSync(cluster, 'r');
  const { status, stderr, error } = spawnSync(
    `/usr/lib/postgresql/${version}/bin/postgres`,
    ['--single', '-D', '/proc/self/fd/3', '-F', '-B', '1MB', '--exit_on_error=on', 'covey'],
    { uid, gid, cwd: '/', env: {}, input, stdio: ['pipe', 'ignore', 'pipe', folder] },
  );
  fs.closeSync(folder);
  assert.equal(status, 0, String(error ?? stderr));
}

/** The launcher makes the cluster, so that it is just what a new Covey gets. */
async function makeTemplate(shelf: string, version: string) {
  const home = fs.mkdtempSync(join(tmpdir(), 'covey-test-'));
  const launcher = new Launcher(home, { COVEY_PORT: String(await freePort()) });
  try {
    assert.ok(await launcher.started(), `Covey did not start:\n${launcher.output}`);
  } finally {
    await launcher.stop();
  }
  alter(join(home, 'postgres'), PREPARATION);

  // Test files run side by side, and the first to get here wins.
  const template = join(shelf, version);
  const draft = `${template}.${process.pid}`;
  fs.mkdirSync(shelf, { recursive: true });
  await run('mv', [join(home, 'postgres'), draft]);
  await run('mv', ['--no-target-directory', draft, template]).catch(() => {});
  const outdated = fs.readdirSync(shelf).filter((name) => !name.startsWith(version));
  await run('rm', ['-rf', home, draft, ...outdated.map((name) => join(shelf, name))]);
}

/**
 * Gives a home the cluster of a new installation, on which these statements have been run, and the
 * master key that the launcher then expects.
 */
export async function copyCluster(home: string, statements: string[] = []) {
  const recipe = fs.readFileSync(join(ROOT, 'deploy/lib/postgres.sh')) + PREPARATION.join();
  // The migrations are built into the services.
  const version = digest(recipe + fs.statSync(join(BIN, 'covey-storage')).mtimeMs);
  const shelf = join(ROOT, 'build/clusters', digest(BIN));
  if (!fs.existsSync(join(shelf, version))) await makeTemplate(shelf, version);

  const cluster = join(home, 'postgres');
  await run('cp', ['--archive', join(shelf, version), cluster]);
  alter(cluster, [...RENEWAL, ...statements]);
  fs.writeFileSync(join(home, 'master.key'), randomBytes(32).toString('hex'), { mode: 0o600 });
}
