// Ways to make work in the sandbox take as long as a test wants.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, linkSync, mkdtempSync, readdirSync } from 'node:fs';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BIN } from '../../support/launcher.ts';
import { sleep } from './waiting.ts';

/** Takes the lock on a folder, as another writer would, for so many seconds. */
export async function lockFor(seconds: number, folder: string) {
  const holder = spawn('flock', [folder, 'sh', '-c', 'echo; cat'], {
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  await once(holder.stdout, 'data');
  holder.stdout.destroy();
  holder.unref();
  holder.stdin.unref();
  void sleep(seconds).then(() => holder.stdin.end());
}

/** A copy of the programs, in which a script takes the place of one. Its bytes follow the script. */
export function programsWith(name: string, script: string) {
  const folder = mkdtempSync(`${BIN}-`);
  process.on('exit', () => rmSync(folder, { recursive: true }));
  chmodSync(folder, 0o755);
  for (const program of readdirSync(BIN))
    linkSync(join(BIN, program), join(folder, program === name ? `${name}.real` : program));
  const bytes = [Buffer.from(`#!/bin/sh\n${script}\n`), readFileSync(join(BIN, name))];
  writeFileSync(join(folder, name), Buffer.concat(bytes), { mode: 0o755 });
  return folder;
}
