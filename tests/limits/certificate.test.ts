// The pauses between tries for a certificate, at an authority on loopback that speaks no TLS.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { Site } from '../fakes/site.ts';
import { eventually } from '../support/eventually.ts';
import { cleanEnv, ROOT } from '../support/launcher.ts';
import { descendants, signal } from '../support/processes.ts';
import { writeFolder } from '../support/skills.ts';
import { DAY, MINUTE } from './ageing.ts';

describe('the pause after a failure to get a certificate', () => {
  const authority = new Site();
  const scratch = mkdtempSync(join(tmpdir(), 'covey-certificate-'));
  before(() => authority.start());
  after(() => {
    authority.stop();
    rmSync(scratch, { recursive: true });
  });

  /** Starts after so many failures, the last so long ago. */
  async function start(failures: number, age: number) {
    const url = `https://${authority.address}/`;
    const folder = `covey.test-${createHash('sha256').update(`${url}\n`).digest('hex').slice(0, 8)}`;
    const attempts = `${failures} ${Math.floor(Date.now() / 1000) - age} 0`;
    writeFolder(scratch, {
      [`${folder}/attempts`]: attempts,
      'nginx.pid': 'none',
      'challenges/a': '',
    });
    const before = authority.connections;
    const env = { ...cleanEnv(), COVEY_DOMAIN: 'covey.test', COVEY_ACME_URL: url };
    const keeper = spawn(join(ROOT, 'deploy/keep-certificate'), [scratch, scratch], { env });
    let said = '';
    keeper.stdout.on('data', (text) => (said += text));
    try {
      const [, last, next] = await eventually(() =>
        / at (.*? UTC) failed.*try is at (.*? UTC)/.exec(said),
      );
      await eventually(() => descendants(keeper.pid!).some(({ name }) => name === 'sleep'));
      return {
        hasTried: authority.connections > before,
        pause: (Date.parse(next) - Date.parse(last)) / 1000,
      };
    } finally {
      for (const { pid } of [{ pid: keeper.pid! }, ...descendants(keeper.pid!)])
        signal(pid, 'SIGTERM');
    }
  }

  for (const [what, failures, age, hasTried, pause] of [
    ['is kept just under two minutes', 1, 100, false, 2 * MINUTE],
    ['ends after them, and doubles', 1, 20 * MINUTE, true, 4 * MINUTE],
    ['is kept by a restart just under 12 minutes', 99, 11 * MINUTE, false, 12 * MINUTE],
    ['doubles while that is under a day', 9, 13 * MINUTE, true, 1024 * MINUTE],
    ['is never over a day', 99, 13 * MINUTE, true, DAY],
  ] as const)
    it(what, async () => assert.deepEqual(await start(failures, age), { hasTried, pause }));
});
