// The scratch machine that ./machine makes, and commands on it.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { eventually } from '../support/eventually.ts';
import { ROOT, run } from '../support/launcher.ts';

const SCRIPT = join(ROOT, 'tests/install/machine');
const ENV = [
  'PATH=/usr/local/bin:/usr/sbin:/usr/bin',
  'HOME=/root',
  'DEBIAN_FRONTEND=noninteractive',
];

export const LARGE_OUTPUT = { maxBuffer: Infinity };

/** Runs a script, and gives what it printed. */
export type Shell = (script: string) => Promise<string>;

export async function startMachine(folder: string, deb: string) {
  await run(SCRIPT, ['stage', folder, deb], LARGE_OUTPUT);
  const child = spawn('setpriv', ['--pdeathsig', 'TERM', SCRIPT, 'boot', folder], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const ended = once(child, 'exit');
  const pid = await eventually(
    () => readFileSync(join(folder, 'pid'), 'utf8').trim(),
    'the machine',
    180_000,
  );

  const sh: Shell = async (script) => {
    const enter = ['--target', pid, '--all', 'env', '-i', ...ENV];
    return (await run('nsenter', [...enter, 'bash', '-ec', script], LARGE_OUTPUT)).stdout.trim();
  };
  await eventually(() => sh('systemctl is-active multi-user.target'), 'systemd to start');
  return {
    sh,
    /** Puts a file in its /root. */
    copyIn: (file: string) => copyFileSync(file, join(folder, 'root/root', basename(file))),
    async stop() {
      child.kill();
      await ended;
    },
  };
}
