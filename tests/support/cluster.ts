// An empty PostgreSQL cluster that is made once and copied, which spares each stack its initdb.

import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort, Launcher, ROOT, run } from './launcher.ts';

const PREPARATION = [
  'DROP DATABASE covey WITH (FORCE)',
  'CREATE DATABASE covey STRATEGY file_copy',
  // Tests kill processes, which loses nothing that the kernel holds, but they never cut the power.
  'ALTER SYSTEM SET fsync = off',
];

/** The launcher makes the cluster, so that it is just what a new Covey gets. */
async function makeTemplate(template: string) {
  const home = fs.mkdtempSync(join(tmpdir(), 'covey-test-'));
  const launcher = new Launcher(home, { COVEY_PORT: String(await freePort()) });
  try {
    assert.ok(await launcher.started(), `Covey did not start:\n${launcher.output}`);
    await launcher.downServices();
    const server = ['--host', join(home, 'run/sockets'), '--port', '5432', '--username', 'covey'];
    for (const statement of PREPARATION)
      await run('psql', [...server, '--no-psqlrc', '--command', statement, 'postgres']);
  } finally {
    await launcher.stop();
  }
  // Test files run side by side, and the first to get here wins.
  const draft = `${template}.${process.pid}`;
  fs.mkdirSync(join(template, '..'), { recursive: true });
  await run('mv', [join(home, 'postgres'), draft]);
  await run('mv', ['--no-target-directory', draft, template]).catch(() => {});
  for (const folder of [home, draft]) fs.rmSync(folder, { recursive: true, force: true });
}

/** Gives a home a cluster with an empty database, and the master key that the launcher then expects. */
export async function copyCluster(home: string) {
  const recipe = fs.readFileSync(join(ROOT, 'deploy/lib/postgres.sh')) + PREPARATION.join();
  const version = createHash('sha256').update(recipe).digest('hex').slice(0, 12);
  const template = join(ROOT, 'build/clusters', version);
  if (!fs.existsSync(template)) await makeTemplate(template);

  await run('cp', ['--archive', template, join(home, 'postgres')]);
  fs.writeFileSync(join(home, 'master.key'), randomBytes(32).toString('hex'), { mode: 0o600 });
}
