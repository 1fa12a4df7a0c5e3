// `make test-faults`: runs a campaign, and then the checker on its record. See docs/reliability.md.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ROOT, run } from '../support/launcher.ts';
import { runCampaign } from './campaign.ts';
import { World } from './world.ts';

const { env } = process;

function count(name: string, usual: number) {
  if (!/^\d*$/.test(env[name] ?? ''))
    throw new Error(`${name} must be a whole number, not "${env[name]}".`);
  return Number(env[name] || usual);
}

const pattern = (name: string) => (env[name] ? RegExp(env[name]) : undefined);

async function check(journal: string, home: string) {
  const database = `postgresql://covey@/covey?host=${join(home, 'run/sockets')}`;
  const checker = join(ROOT, 'tests/campaign/checker/main.ts');
  const child = spawn(process.execPath, [...process.execArgv, checker, journal, database], {
    stdio: 'inherit',
  });
  return (await once(child, 'exit'))[0] === 0;
}

const record = resolve(ROOT, env.RECORD || 'build/campaign');
mkdirSync(record, { recursive: true });
rmSync(join(record, 'home'), { recursive: true, force: true });
if (env.SCRATCH_DISK) env.TMPDIR = env.SCRATCH_DISK;

const world = new World({
  seed: env.SEED || '1',
  faults: count('FAULTS', 200),
  messages: count('MESSAGES', 100_000),
  seconds: 60 * count('MINUTES', 40),
  patienceMs: 1000 * count('PATIENCE', 60),
  journal: join(record, 'journal.jsonl'),
  kinds: pattern('KINDS'),
  paths: pattern('PATHS'),
  disk: env.SCRATCH_DISK,
});

await world.start();
await runCampaign(world, console.log).catch((error) =>
  world.journal.write('broke', { what: `the campaign stopped: ${error.stack}` }),
);
await world.closeJournal();
const { stack } = world;
await stack.launcher.downServices();
const isSound = await check(world.journal.path, stack.home);

// Stopping looks through the logs for crashes and 500s.
env.COVEY_KEEP_HOME = '1';
const isClean = await stack.stop().then(
  () => true,
  ({ message }) => console.log(message),
);
if (isSound && isClean) rmSync(stack.home, { recursive: true });
else {
  await run('mv', [stack.home, join(record, 'home')]);
  console.log(`The journal, and Covey's home with its database and logs, are in ${record}.`);
  process.exitCode = 1;
}
