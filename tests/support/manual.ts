// The manual's pages, and a shell in which to run their examples as they are printed.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from './eventually.ts';
import { BIN, cleanEnv, ROOT, type Env } from './launcher.ts';
import { signal } from './processes.ts';
import type { Stack } from './stack.ts';

export const PAGES = readdirSync(join(ROOT, 'docs'))
  .filter((file) => file.endsWith('.md'))
  .map((file) => file.replace('.md', ''));

export const pageText = (page: string) => readFileSync(join(ROOT, 'docs', `${page}.md`), 'utf8');

/** The text of each of a page's `sh` blocks. */
export const examplesOf = (page: string) =>
  [...pageText(page).matchAll(/^ *```sh\n(.*?)^ *```/gms)].map(([, text]) => text);

/** Someone at a prompt, in a folder of their own. */
export class Shell {
  readonly folder: string;
  private readonly env: Env;

  constructor(stack: Stack, person: { token: string }, env: Env = {}) {
    this.folder = mkdtempSync(join(stack.home, 'shell-'));
    this.env = {
      ...cleanEnv(),
      PATH: `${BIN}:${process.env.PATH}`,
      HOME: this.folder,
      COVEY_HOME: stack.home,
      COVEY_URL: stack.url,
      COVEY_TOKEN: person.token,
      ...env,
    };
  }

  /**
   * Gives what the script printed on both streams, and rejects if a command fails. What it left in
   * the background goes on until the output matches.
   */
  async run(script: string, expected = /(?:)/) {
    const report = `trap 'echo "Failed with $?: $BASH_COMMAND"' ERR; exec 2>&1`;
    const child = spawn('bash', ['-eo', 'pipefail', '-c', `${report}\n${script}`], {
      cwd: this.folder,
      env: this.env,
      stdio: ['ignore', 'pipe', 'ignore'],
      detached: true,
    });
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (text) => (output += text));
    const closed = once(child, 'close');
    const [status] = await once(child, 'exit');
    if (status === 0) await eventually(() => expected.test(output)).catch(() => {});
    signal(-child.pid!, 'SIGKILL');
    await closed;

    assert.equal(status, 0, output);
    assert.match(output, expected);
    return output;
  }
}
