// The shell tools, and what their commands can and cannot do.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { open, read } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range } from '../support/fixtures.ts';
import { ROOT } from '../support/launcher.ts';
import { isAlive } from '../support/processes.ts';
import { commandProcesses, postInside, runInside, SANDBOX_KEY, sign } from '../support/sandbox.ts';
import { useStack } from '../support/stack.ts';
import { runTool, startTools, toolResults, viaUseTool } from '../support/tools.ts';

/** Three sleepers: one in a session of its own, one that ignores SIGTERM, and a plain one. */
const STUBBORN = `setsid sleep 600 & (trap '' TERM; sleep 600) & sleep 600`;

const ORPHANED_THREAD = `
import ctypes, threading, time
def hold(): time.sleep(.2); x = b"x" * (150 << 20); time.sleep(9)
threading.Thread(target=hold).start()
ctypes.CDLL(None).pthread_exit(None)`;

/** Asks for a MiB by each of the ioctls that stand for fallocate(). */
const RESERVE = `
import errno, fcntl, struct
for request in 0x40305828, 0x4030582a, 0x40305839:
  try: fcntl.ioctl(open("a", "w"), request, struct.pack("hhqq24x", 0, 0, 0, 1 << 20))
  except OSError as error: print(errno.errorcode[error.errno])`;

describe('the sandbox', () => {
  const stack = useStack({
    env: {
      COVEY_SANDBOX_KEY: SANDBOX_KEY,
      COVEY_SANDBOX_MEMORY_MB: '96',
      COVEY_SANDBOX_PROCESSES: '32',
      COVEY_SANDBOX_FILE_MB: '64',
      COVEY_SANDBOX_OUTPUT_KB: '64',
      COVEY_SANDBOX_BACKGROUND: '16',
      COVEY_SANDBOX_SPARE_DISK_MB: '0',
      COVEY_SANDBOX_HIDDEN: '/usr/share/doc:/usr/share/doc/git:/lib/apt',
      COVEY_BACKUPS: '/usr/share/common-licenses',
      OPENAI_API_KEY: 'sk-from-the-environment',
    },
  });
  let scene, other;
  before(async () => {
    scene = await newScene(stack);
    other = await newScene(stack, { owner: await newPerson(stack) });
  });

  const shell = (command: string, fields = {}, where = scene) =>
    runTool(where, 'shell', { command, ...fields });
  const output = async (command: string, where = scene) => (await shell(command, {}, where)).text;
  const use = (name: string, args: object, where = scene) =>
    runTool(where, ...(viaUseTool(name, args) as [string, object]));
  const background = async (command: string) =>
    /id (\S+)\./.exec((await shell(command, { background: true })).text)![1];
  const sleepers = (n: number) =>
    eventually(() => {
      const found = commandProcesses(stack, 'sleep');
      return found.length === n && found;
    }, `${n} sleepers`);
  const allEnd = (processes) => eventually(() => !processes.some(({ pid }) => isAlive(pid)));

  describe('a command', () => {
    it('gives its output, errors and exit code as a result', async () => {
      const { text, is_error, details } = await shell('echo out; echo err >&2; exit 3');
      assert.deepEqual(
        { text, is_error, details },
        { text: 'out\nerr\n[Exit code 3]', is_error: false, details: { exit_code: 3 } },
      );
      assert.equal(await output('cat'), '[Exit code 0]');
      assert.equal(await output(String.raw`printf 'a\0b\xffé'`), 'a\uFFFDb\uFFFDé');
    });

    it('is refused with the reason if it is too long', async () => {
      const path = `/sandbox/folders/${randomUUID()}/run`;
      const label = JSON.stringify({ argv: ['echo', 'x'.repeat(200_000)] });
      const { status, body } = await postInside(stack, path, `${label}\n`);
      assert.equal(status, 413);
      assert.match(body, /128 KiB/);
    });

    it('keeps its folder and home, which nobody else sees', async () => {
      await shell('echo 1 > mine; echo 2 > ~/mine; echo 3 > /tmp/mine; chmod 0 .');
      assert.equal(await output('cat mine ~/mine; ls /tmp'), '1\n2\n');
      assert.equal(await output('find /project ~ -type f', other), '[Exit code 0]');
    });

    it('sees nothing of the server but its programs', async () => {
      const hidden = [stack.home, ROOT, '/etc/shadow', '/etc/ssl/private', '/root', '/var', '/sys'];
      assert.equal(await output(`ls -d ${hidden.join(' ')} 2>/dev/null; echo end`), 'end\n');
      const emptied = 'find /usr/share/{doc,common-licenses} /lib/apt/ -mindepth 1';
      assert.equal(await output(emptied), '[Exit code 0]');
      assert.doesNotMatch(await output('env'), /COVEY|DATABASE|REDIS|sk-|LAUNCH|proxy/i);
      assert.equal(await output('ls /proc/$$/fd; :'), '0\n1\n2\n');
      assert.equal(await output('cat /proc/[0-9]*/comm; :'), 'covey-inside\nbash\n');
    });

    it('can write nowhere else, and gains no rights', async () => {
      const refusals = await output('touch /x /usr/x /etc/x /dev/x /run/covey/x');
      assert.equal(refusals.match(/Read-only file system/g)?.length, 5, refusals);
      assert.match(await output('grep CapEff /proc/self/status'), /\s0+\n/);
      assert.match(await output('unshare --user true'), /unshare failed/);
      assert.match(await output('renice 19 -p 1'), /not permitted/);
      assert.match(await output('touch a; fallocate --keep-size --length 65M a'), /supported/);
      assert.match(await output(`python3 -c '${RESERVE}'; stat -c %b a`), /^(EPERM\n){3}0\n$/);
      assert.equal(await output('kill -STOP 1; kill -KILL 1; echo alive'), 'alive\n');
    });

    it('can run Python and git, and commit', async () => {
      const script = 'git init -q -b main r && git -C r commit -q --allow-empty -m first';
      assert.equal(await output(`${script} && python3 -c 'print(6 * 7)'`), '42\n');
    });
  });

  describe('a runaway', () => {
    const hold = (mb: number) =>
      `python3 -c 'import time; x = b"x" * (${mb} << 20); time.sleep(9)'`;
    const fill = (path: string, mb: number) => `head -c ${mb}M /dev/zero > ${path}`;
    const runaways: Record<string, [string, RegExp]> = {
      'one large process': [hold(150), /memory limit of 96 MiB/],
      'several small ones': [`for i in 1 2 3 4; do ${hold(35)} & done; wait`, /memory limit/],
      'a thread that outlives the first': [`python3 -c '${ORPHANED_THREAD}'`, /memory limit/],
      'files in memory': [
        `${fill('/tmp/a', 55)}; ${fill('/dev/shm/a', 55)}; sleep 9`,
        /memory limit/,
      ],
      processes: ['for i in {1..100}; do sleep 9 & done; wait', /limit of 32 processes/],
      'a file': ['truncate -s 65M large', /file size limit of 64 MiB/],
      output: ['yes', /output limit of 64.0.KiB/],
    };
    for (const [name, [command, limit]] of Object.entries(runaways))
      it(`is stopped at the limit, and told so: ${name}`, async () => {
        const [stopped, bystander] = await Promise.all([
          shell(command, {}, await newScene(stack)),
          output('echo fine', other),
        ]);
        assert.match(stopped.text.slice(-200), limit);
        assert.equal(bystander, 'fine\n');
        assert.deepEqual(commandProcesses(stack), []);
      });

    it('is not suspected of memory that its processes share', async () => {
      const forks = 'import os, time; x = b"x" * (40 << 20); os.fork(); os.fork(); time.sleep(.3)';
      assert.equal(await output(`python3 -c '${forks}'`), '[Exit code 0]');
    });

    for (const sharing of ['folder', 'person'])
      it(`waits for room with its ${sharing}, while file tools and others go on`, async () => {
        const id = stack.admin.id;
        const leave = new AbortController();
        setMaxListeners(0, leave.signal);
        const calls = range(30).map(() => {
          const [folder, person] = sharing === 'folder' ? [id, randomUUID()] : [randomUUID(), id];
          return runInside(stack, folder, 'sleep 600', { signal: leave.signal, person });
        });
        await sleepers(8);
        assert.equal(await output('echo fine', other), 'fine\n');
        assert.ok(!(await runTool(scene, 'list_files')).is_error);
        await sleepers(8);
        leave.abort();
        await Promise.allSettled(calls);
        await eventually(() => commandProcesses(stack).length === 0);
      });
  });

  describe('the whole process tree', () => {
    it('ends with the command', async () => {
      assert.equal(await output('setsid sleep 600 & echo started'), 'started\n');
      assert.deepEqual(commandProcesses(stack), []);
    });

    it('ends at the timeout, with the output so far', async () => {
      const result = shell(`echo begun; ${STUBBORN}`, { timeout_seconds: 1 });
      assert.equal((await result).text, 'begun\n[Stopped at the time limit of 1 s.]');
      assert.deepEqual(commandProcesses(stack), []);
    });

    it('ends on cancel', async () => {
      const doomed = await newScene(stack);
      const runId = await startTools(doomed, ['shell', { command: STUBBORN }]);
      const processes = await sleepers(3);
      await doomed.chat.cancel(runId);
      await allEnd(processes);
    });

    it('leaves the count level after 200 commands, some cancelled or timed out', async () => {
      const held = () =>
        ['fd', 'task'].map(
          (kind) => fs.readdirSync(`/proc/${stack.launcher.pidOf('sandbox')}/${kind}`).length,
        );
      await eventually(() => commandProcesses(stack).length === 0);
      const atStart = held();
      const folders = range(4).map(() => randomUUID());
      const wrapped = (rest: string) => `sh -c 'sh -c "setsid sleep 600" &'; ${rest}`;

      await Promise.all(
        folders.map(async (folder) => {
          for (const i of range(50)) {
            if (i % 5 === 0) {
              const signal = AbortSignal.timeout(i);
              await assert.rejects(runInside(stack, folder, wrapped('sleep 600'), { signal }));
            } else if (i % 5 === 1) {
              const late = await runInside(stack, folder, wrapped('sleep 600'), { timeout_ms: i });
              assert.match(late.limit_hit, /time limit/);
            } else {
              assert.equal((await runInside(stack, folder, wrapped(`echo ${i}`))).output, `${i}\n`);
            }
          }
        }),
      );
      await eventually(() => commandProcesses(stack).length === 0);
      await eventually(() => held().every((n, i) => n <= atStart[i]));
    });
  });

  it('shows what a command has written so far, and says what Stop did to each call', async () => {
    const own = await newScene(stack);
    const runId = await startTools(
      own,
      ['shell', { command: 'echo so far; sleep 600' }],
      ['write_file', { path: 'never', content: '' }],
    );
    const soFar = async () => (await own.chat.client.get(`/api/runs/${runId}/output`)).text;
    assert.equal(await eventually(soFar, 'some output'), 'so far\n');

    await own.chat.cancel(runId);
    const [begun, waiting] = await toolResults(own.chat, runId);
    assert.match(begun.text, /outcome unknown/);
    assert.match(waiting.text, /^Not done/);
    await eventually(() => commandProcesses(stack).length === 0, 'every process to end');
  });

  describe('a background command', () => {
    it('is read by offset, between characters, until it ends', async () => {
      const id = await background(
        String.raw`printf 'one \xc3'; until [ -e go ]; do sleep .02; done; printf '\xa9'; exit 2`,
      );
      const first = 'one \n[Still running, 5 bytes so far; go on from offset 4]';
      await eventually(async () => (await use('shell_output', { id })).text === first);
      await shell('touch go');
      const { text, details } = await use('shell_output', { id, offset: 4, wait_seconds: 30 });
      assert.deepEqual({ text, details }, { text: 'é\n[Exit code 2]', details: { exit_code: 2 } });
    });

    it('ends when its person is deactivated', async () => {
      const leaver = await newPerson(stack);
      await shell('sleep 600', { background: true }, await newScene(stack, { owner: leaver }));
      await sleepers(1);
      await stack.admin.patch(`/api/users/${leaver.id}`, { active: false });
      await sleepers(0);
    });

    it('ends when the run that began it is cancelled, or its chat is deleted', async () => {
      const own = await newScene(stack);
      const fields = { command: 'sleep 600', background: true };
      await runTool(own, 'shell', fields);
      const runId = await startTools(own, ['shell', fields], ['ask_human', { question: 'Stop?' }]);
      await sleepers(2);
      await own.chat.cancel(runId);
      await sleepers(1);
      await own.chat.client.delete(own.chat.path);
      await eventually(() => commandProcesses(stack).length === 0, 'every process to end');
    });

    it('belongs to its folder, which may have only a few, and stops whole', async () => {
      const ids = [await background(STUBBORN), await background('sleep 600')];
      await sleepers(4);
      const third = await shell('true', { background: true });
      assert.ok(third.is_error);
      assert.match(third.text, /a folder may have 2/);
      assert.ok(
        ids.every((id) => third.text.includes(id)),
        third.text,
      );

      for (const tool of ['shell_output', 'shell_stop'])
        assert.match((await use(tool, { id: ids[0] }, other)).text, /is gone/);
      await sleepers(4);
      for (const id of ids) assert.equal((await use('shell_stop', { id })).text, 'It has stopped.');
      assert.deepEqual(commandProcesses(stack), []);
    });
  });

  describe('the service', () => {
    const path = `/sandbox/folders/${randomUUID()}/run`;
    const body = '{"argv":["true"]}\n';

    it('is neither on the public port nor in its document', async () => {
      const headers = { authorization: sign(stack, path, body) };
      const { status } = await fetch(stack.url + path, { method: 'POST', headers, body });
      assert.ok([404, 405].includes(status), `${status}`);
      const document = await read(await open(`${stack.url}/api/openapi.json`));
      assert.ok(!document.text.includes('"/sandbox'));
    });

    it('takes only what was signed, lately, with its key', async () => {
      assert.equal((await postInside(stack, path, body)).status, 200);
      for (const authorization of [
        `Bearer ${stack.admin.token}`,
        sign(stack, path, body, { key: 'another' }),
        sign(stack, path, body, { age: 120 }),
        sign(stack, path, '{"argv":["false"]}\n'),
        sign(stack, path, body, { store: randomUUID() }),
        sign(stack, `/sandbox/folders/${randomUUID()}/run`, body),
      ])
        assert.equal((await postInside(stack, path, body, { authorization })).status, 401);
    });

    it('names what is wrong with a request', async () => {
      assert.equal((await postInside(stack, path, 'no line')).status, 400);
      for (const label of ['{"argv":[]}', '{"argv":["true"],"timeout_ms":-1}'])
        assert.equal((await postInside(stack, path, `${label}\n`)).status, 422, label);
    });

    it('has no other secret in its environment', () => {
      const environment = fs.readFileSync(
        `/proc/${stack.launcher.pidOf('sandbox')}/environ`,
        'utf8',
      );
      assert.match(environment, /COVEY_SANDBOX_KEY/);
      assert.doesNotMatch(environment, /DATABASE|REDIS|MASTER|PASSWORD|OPENAI/);
    });

    it('takes its commands with it when killed, and then reports them gone', async () => {
      const id = await background('sleep 600');
      const runId = await startTools(scene, ['shell', { command: STUBBORN }]);
      const processes = await sleepers(4);
      await stack.launcher.down('sandbox');
      await allEnd(processes);
      await scene.chat.ended(runId);
      for (const result of [...(await toolResults(scene.chat, runId)), await shell('true')]) {
        assert.ok(result.is_error);
        assert.match(result.text, /sandbox is not answering/);
      }

      await stack.launcher.up('sandbox');
      await stack.ready();
      assert.match((await use('shell_output', { id })).text, /is gone/);
    });

    it('lets commands read and delete, but not write, on a nearly full disk', async () => {
      await stack.restart({ COVEY_SANDBOX_SPARE_DISK_MB: '2000000000' });
      assert.match(await output('head -c 1M /dev/zero > filler'), /disk is nearly full/);
      assert.equal(await output('wc -c < filler; rm filler'), '0\n');
    });

    it('keeps files and long texts out of the database on such a disk, and still takes short ones', async () => {
      const file = Buffer.from('Small.');
      for (const [path, body] of [
        ['/api/attachments?name=a.txt', file],
        ['/api/documents?name=a.txt', file],
        ['/api/wiki', { title: 'Long', text: 'word '.repeat(20_000) }],
      ] as const)
        assert.match(await stack.admin.refused(409, 'POST', path, body), /disk is nearly full/);
      await stack.admin.create('/api/wiki', { title: 'Short', text: 'word' });
    });

    it('says why bubblewrap cannot work, and runs nothing in its place', async (t) => {
      // Not in /tmp, of which the daemon may have its own.
      const programs = fs.mkdtempSync('/var/tmp/covey-test-');
      t.after(() => fs.rmSync(programs, { recursive: true }));
      fs.writeFileSync(join(programs, 'bwrap'), '#!/bin/sh\necho "No namespaces" >&2; exit 1\n');
      for (const file of [programs, join(programs, 'bwrap')]) fs.chmodSync(file, 0o755);
      await stack.restart({ PATH: `${programs}:${process.env.PATH}` });

      const reason = /Commands cannot run.*No namespaces/;
      assert.match(stack.launcher.output, reason);
      assert.match((await stack.nobody.get('/api/health')).warning, reason);
      const { is_error, text } = await shell('touch ran');
      assert.ok(is_error);
      assert.match(text, reason);
      assert.ok(!fs.existsSync(join(stack.folders, stack.admin.id, 'files/ran')));
    });
  });
});
