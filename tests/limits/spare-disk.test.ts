// The limit on how full the disk may be. The setting is moved to either side of what is free.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { newScene } from '../support/fixtures.ts';
import { run } from '../support/launcher.ts';
import { useStack } from '../support/stack.ts';
import { runTool } from '../support/tools.ts';
import { holdTo } from './gauge.ts';
import { MIB } from './trials.ts';

/** Other programs use the disk meanwhile. */
const MARGIN_MIB = 1000;

describe('a limit on the disk', () => {
  const stack = useStack();

  for (const hasRoom of [true, false])
    it(`${hasRoom ? 'allows' : 'refuses'} commands, uploads and backups`, async (t) => {
      const { stdout } = await run('df', ['--output=avail', '--block-size=1M', stack.home]);
      const spare = Number(/\d+/.exec(stdout)![0]) + (hasRoom ? -MARGIN_MIB : MARGIN_MIB);
      const env = { COVEY_SANDBOX_SPARE_DISK_MB: String(spare) };
      await stack.restart(env);
      const scene = await newScene(stack);

      async function command() {
        const { text } = await runTool(scene, 'shell', {
          command: 'head -c 20M /dev/zero >a && echo written',
        });
        assert.match(text, hasRoom ? /written/ : /disk is nearly full/);
      }
      const upload = () =>
        stack.admin.expect(
          hasRoom ? 201 : 409,
          'POST',
          '/api/attachments?name=a.txt',
          Buffer.alloc(20 * MIB, 'a'),
        );
      function backup() {
        const saving = stack.operate(['backup', '--no-secrets'], env);
        return hasRoom ? saving : assert.rejects(saving, /disk is too full/);
      }
      const cases = Object.entries({ command, upload, backup });
      t.diagnostic(await holdTo(stack, { cpuMs: 2000, mib: 128 }, cases));
    });
});
