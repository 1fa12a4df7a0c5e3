// The limits on commands and terminals. Those that are settings are set low.

import assert from 'node:assert/strict';
import { before, describe, it } from 'node:test';
import { eventually } from '../support/eventually.ts';
import { newScene, range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { runTool, runTools, viaUseTool } from '../support/tools.ts';
import { MIB, trialsOn, whole } from './trials.ts';

describe('a limit in the sandbox', () => {
  const stack = useStack({
    env: {
      COVEY_SANDBOX_MEMORY_MB: '128',
      COVEY_SANDBOX_PROCESSES: '64',
      COVEY_SANDBOX_FILE_MB: '16',
      COVEY_SANDBOX_SECONDS: '8',
      COVEY_SANDBOX_BACKGROUND_SECONDS: '8',
    },
  });
  const { holds, get, post } = trialsOn(stack);
  let scene: Awaited<ReturnType<typeof newScene>>;

  before(async () => {
    scene = await newScene(stack, { contextTokens: 4_000_000 });
  });

  function insistOnEnd(text: string) {
    if (!/finished$/m.test(text)) throw new Error(text.slice(-300));
  }

  async function shell(command: string, fields = {}) {
    const args = { command: `${command} && echo finished`, ...fields };
    insistOnEnd((await runTool(scene, 'shell', args)).text);
  }

  holds("a command's memory", [100, 1280], /memory/, (mib) =>
    shell(`python3 -c 'import time; x = b"x" * (${mib} << 20); time.sleep(1)'`),
  );

  holds("a command's files in /tmp", [7, 70], /memory|No space/, (count) =>
    shell(`for i in $(seq ${count}); do head -c 15M /dev/zero >/tmp/$i || exit; done; sleep 1`),
  );

  holds("a command's processes", [60, 640], /processes/, (count) =>
    shell(`for i in $(seq ${count}); do sleep 2 & done; wait`),
  );

  holds("a command's file", [16 * MIB, 160 * MIB], /16 M/, (size) =>
    shell(`head -c ${size} /dev/zero >file`),
  );

  holds("a command's output", [4 * MIB - 100, 4000 * MIB], /output/, (size) =>
    shell(`yes | head -c ${size}`),
  );

  holds("a command's time", [6, 3000], /time limit of 8 s/, (seconds) =>
    shell(`sleep ${seconds}`, { timeout_seconds: 3600 }),
  );

  holds("a background command's time", [6, 3000], /time limit of 8 s/, async (seconds) => {
    const command = `sleep ${seconds} && echo finished`;
    const { text } = await runTool(scene, 'shell', { command, background: true });
    const read = viaUseTool('shell_output', { id: /[\da-f-]{8,}/.exec(text)![0], wait_seconds: 20 });
    insistOnEnd((await runTools(scene, read))[0].text);
  });

  const newProject = async () => (await post('/api/projects', { name: 'a' })).id;

  async function open(command: string, project_id?: string) {
    const input = { command, project_id: project_id ?? (await newProject()) };
    return `/api/terminals/${(await post('/api/terminals', input)).id}`;
  }

  const ended = (path: string) =>
    eventually(async () => {
      const terminal = await get(path);
      return terminal.status === 'exited' && terminal;
    });

  async function counted(command: string, feed: (path: string) => Promise<unknown>) {
    const path = await open(command);
    await eventually(async () => (await get(`${path}/log`)).text.includes('ready'));
    await feed(path).catch(async (refusal) => {
      await post(`${path}/close`);
      throw refusal;
    });
    await ended(path);
    return Number(/got (\d+)/.exec((await get(`${path}/log?tail=true`)).text)![1]);
  }

  holds("a terminal's command", [30_000, 300_000], /at most 30000/, async (length) => {
    const path = await open('exit 7 #'.padEnd(length, '語'));
    assert.equal((await ended(path)).exit_code, 7);
  });

  holds('a line that is typed', [4095, 30_000], /4095 bytes/, async (length) => {
    const send = (path: string) => post(`${path}/send`, { text: 'a'.repeat(length) });
    whole(await counted('echo ready; echo got $(head -1 | wc -c)', send), length + 1);
  });

  holds('keys that are pressed', [30_000, 300_000], /at most 30000/, async (length) => {
    const command = `stty raw -echo; echo ready; echo got $(head -c ${3 * length} | wc -c)`;
    const press = (path: string) => post(`${path}/keys`, { keys: '語'.repeat(length) });
    whole(await counted(command, press), 3 * length);
  });

  holds("a terminal's log", [MIB, 50 * MIB], /Cut at 10[45]\d{4}\./, async (size) => {
    const path = await open(`head -c ${size} /dev/zero | tr '\\0' a`);
    await ended(path);
    const log = await get(`${path}/log?format=raw&max_bytes=1024`);
    assert.equal(log.total_bytes, size);
    whole(size - log.dropped_bytes, size);
  });

  holds("a terminal's memory", [100, 1280], /memory/, async (mib) => {
    const hold = `import time; time.sleep(1); x = b"x" * (${mib} << 20); time.sleep(1)`;
    const { exit_code, reason } = await ended(await open(`exec python3 -c '${hold}'`));
    assert.equal(exit_code, 0, reason);
  });

  holds(
    'terminals at once',
    [100, 1000],
    /may have 100,/,
    async (count) => {
      const [project, paths] = [await newProject(), [] as string[]];
      try {
        while (paths.length < count) paths.push(await open('exec sleep 600', project));
      } finally {
        for (const path of paths) await post(`${path}/close`);
      }
    },
    { cpuMs: 10_000, overCpuMs: 10_000 },
  );

  it('lists the last 200 terminals that have ended', async () => {
    const project = await newProject();
    for (let batch = 0; batch < 21; batch++)
      await Promise.all(range(10).map(async () => ended(await open('exit', project))));
    await open('exec sleep 600', project);
    const listed = await stack.admin.list(`/api/terminals?project_id=${project}&status=exited`);
    assert.equal(listed.length, 200);
  });
});
