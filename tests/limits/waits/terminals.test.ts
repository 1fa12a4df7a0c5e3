// How long a terminal lives, is waited for and waits, and how fast it may print.

import assert from 'node:assert/strict';
import { appendFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'node:test';
import { eventually } from '../../support/eventually.ts';
import { commandProcesses } from '../../support/sandbox.ts';
import { programsWith } from './holds.ts';
import { call, DAY, MINUTE, now, SIDE_BY_SIDE, sleep, until, useWaits } from './waiting.ts';

/** Moves the sandbox's clock by what the file `ahead` says. */
const WITH_FAKE_TIME = `export LD_PRELOAD='/usr/$LIB/faketime/libfaketimeMT.so.1' FAKETIME_NO_CACHE=1
FAKETIME_TIMESTAMP_FILE=$(dirname "$0")/ahead exec "$0.real"`;

describe("a limit on a terminal's time", SIDE_BY_SIDE, () => {
  const { stack, ownStack, inTurn, trial, cutsOff } = useWaits();

  async function open(command: string, { admin } = stack) {
    const project_id = (await admin.create('/api/projects', { name: 'a' })).id;
    const { id } = await admin.create('/api/terminals', { project_id, command });
    const path = `/api/terminals/${id}`;
    return { id, path, read: () => admin.get(path) };
  }

  cutsOff('the longest wait for one', 50, /No result/, async (seconds) => async () => {
    const { id, read } = await open(`sleep ${seconds}`);
    await call(stack.admin, 'POST', '/api/terminals/wait', { ids: [id], wait_seconds: 50 });
    assert.ok((await read()).result, 'No result');
  });

  cutsOff(
    'a program that is not ready for a paste',
    2,
    /No brackets/,
    async (seconds) => async () => {
      const getReady = String.raw`sleep ${seconds}; printf '\033[?2004h'`;
      const { path } = await open(`stty raw -echo; (${getReady}) & cat -v`);
      await call(stack.admin, 'POST', `${path}/send`, { text: 'Quail' });
      const shown = await eventually(async () =>
        /.*Quail/.exec((await stack.admin.get(`${path}/log`)).text),
      );
      assert.match(shown[0], /200~/, 'No brackets');
    },
  );

  trial('16 MB of output a second', MINUTE, () =>
    inTurn(async () => {
      const began = now();
      const { path, read } = await open('stty raw; head -c 48000000 /dev/zero');
      await until(async () => (await read()).status === 'exited');
      const report = `48 MB took ${(now() - began).toFixed(1)} s`;
      assert.ok(now() - began > 2.8, report);
      assert.equal((await stack.admin.get(`${path}/log?max_bytes=1024`)).total_bytes, 48e6);
      return report;
    }),
  );

  trial('its age', MINUTE, async () => {
    const COVEY_BIN = programsWith('covey-sandbox', WITH_FAKE_TIME);
    function setAhead(seconds: number) {
      writeFileSync(join(COVEY_BIN, 'next'), `+${seconds}`);
      renameSync(join(COVEY_BIN, 'next'), join(COVEY_BIN, 'ahead'));
    }
    setAhead(0);
    const own = await inTurn(() =>
      ownStack({ COVEY_BIN, COVEY_SANDBOX_TERMINAL_IDLE_SECONDS: `${DAY}` }),
    );
    const { read } = await open('while sleep 0.5; do echo; done', own);

    async function livesAt(age: number) {
      setAhead(age);
      // The sandbox sleeps until the end that it had reckoned on, unless the cell has something to say.
      appendFileSync(`/proc/${commandProcesses(own, 'bwrap')[0].pid}/fd/1`, '\n');
      await sleep(5);
      return commandProcesses(own).length > 0;
    }
    assert.deepEqual(
      [await livesAt(DAY - 5 * MINUTE), await livesAt(DAY + 5 * MINUTE)],
      [true, false],
    );
    setAhead(0);
    assert.match(await eventually(async () => (await read()).reason), /time limit of 86400 s/);
  });
});
