// The limits on a folder's files, git, undoing, code navigation and backups.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import type { ToolUse } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { newCodeProject } from '../support/code.ts';
import { PNG } from '../support/files.ts';
import { newScene, range, unique } from '../support/fixtures.ts';
import { runInside, SANDBOX_KEY } from '../support/sandbox.ts';
import { useStack } from '../support/stack.ts';
import { runTools, startTools } from '../support/tools.ts';
import { KIB, MIB, trialsOn, whole } from './trials.ts';

/** Making the files is counted too. */
const MANY_FILES = { cpuMs: 8000, overCpuMs: 8000 };

const lines = (count: number, line: (i: number) => string) => `${range(count).map(line).join('\n')}\n`;

describe('a limit in a folder', () => {
  const stack = useStack({ env: { COVEY_SANDBOX_KEY: SANDBOX_KEY, COVEY_DRAIN_MS: '100' } });
  const { holds, get, post } = trialsOn(stack);
  let scene: Awaited<ReturnType<typeof newScene>>;

  before(async () => {
    scene = await newScene(stack, { contextTokens: 4_000_000 });
  });

  async function newProject(script = 'true', files = {}) {
    const project = await newCodeProject(stack, 'a', files);
    const { exit_code, output } = await runInside(stack, project.id, `set -e; ${script}`);
    assert.equal(exit_code, 0, output);
    const chat = await Chat.create(stack.admin, scene.agent.id, { project_id: project.id });
    return {
      ...project,
      git: (verb: string) => get(`/api/projects/${project.id}/git/${verb}`),
      use: async (call: ToolUse) => (await runTools({ ...scene, chat }, call))[0],
      async turn(command: string) {
        const run = await startTools({ ...scene, chat }, ['shell', { command }]);
        await chat.ended(run);
        return `/api/runs/${run}`;
      },
    };
  }

  describe('of files', () => {
    holds(
      'a file that an agent reads',
      [50 * MIB, 500 * MIB],
      /50 MiB/,
      async (size) => {
        const { use } = await newProject(`seq 9999 >a; truncate -s ${size} a`);
        const { text } = await use(['read_file', { path: 'a' }]);
        assert.match(text, /\b1000\b/, text);
      },
      { cpuMs: 4000 },
    );

    holds('an image that an agent reads', [3_750_000, 37_500_000], /up to 3750000/, async (size) => {
      const image = Buffer.concat([PNG, Buffer.alloc(size - PNG.length)]);
      const { use } = await newProject('true', { 'a.png': image });
      const { text, attachments } = await use(['read_file', { path: 'a.png' }]);
      assert.equal(attachments.length, 1, text);
    });

    holds('a search', [900, 1_000_000], /Cut at 10\d\d\./, async (count) => {
      const { url } = await newProject(`yes quail | head -${count} >a`);
      const { items, more } = await get(url('search', { q: 'quail' }));
      whole(items.length, count, more);
    });

    holds(
      'a download',
      [50 * MIB, 1000 * MIB],
      /50 MiB/,
      async (size) => get((await newProject(`truncate -s ${size} a`)).url('download', { path: 'a' })),
      { mib: 200 },
    );
  });

  describe('of git', () => {
    const COMMIT = 'git init -qb main; git -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty';

    holds(
      'a status',
      [2000, 20_000],
      /Cut at 2000\./,
      async (count) => {
        const { git } = await newProject(`${COMMIT}; seq ${count} | xargs touch`);
        const { files, n_files } = await git('status');
        assert.equal(n_files, count);
        whole(files.length, count);
      },
      MANY_FILES,
    );

    holds('a diff', [10_000, 1_000_000], /Cut at 10\d{3}\./, async (count) => {
      const { git } = await newProject(`${COMMIT}; yes ${'a'.repeat(100)} | head -${count} >a`);
      const { diff, truncated } = await git('diff?path=a');
      whole(diff.match(/^\+a/gm).length, count, truncated);
    });

    holds('branches', [2000, 200_000], /Cut at 2000\./, async (count) => {
      const others = `seq -f "$(git rev-parse HEAD) refs/heads/b%07.0f" ${count - 1}`;
      const { git } = await newProject(`${COMMIT}; ${others} >.git/packed-refs`);
      const { items, more } = await git('branches');
      assert.equal(items.find(({ current }) => current)?.name, 'main');
      whole(items.length, count, more);
    });
  });

  describe('of undoing', () => {
    async function undoes(before: string, command: string) {
      const { turn, onDisk } = await newProject(before);
      const listing = () => execFileSync('sh', ['-c', 'cksum *'], { cwd: onDisk('') }).toString();
      const was = listing();
      await post(`${await turn(command)}/undo`, {});
      assert.equal(listing(), was);
    }

    holds('a file of which a copy is kept', [4 * MIB, 40 * MIB], /no copy of a/, (size) =>
      undoes(`yes | head -c ${size} >a`, 'echo >a'),
    );

    holds(
      "a turn's files",
      [2000, 20_000],
      /not all/,
      (count) => undoes('echo >a', `seq ${count} | xargs touch`),
      MANY_FILES,
    );

    holds(
      'the bytes that a turn writes',
      [15, 100],
      /not all/,
      (count) => undoes('echo >a', `for i in $(seq ${count}); do yes $i | head -c 4M >$i; done`),
      MANY_FILES,
    );

    holds(
      'the bytes that a turn deletes',
      [15, 100],
      /not all/,
      (count) =>
        undoes(`for i in $(seq ${count}); do yes $i | head -c 4M >$i; done`, 'rm *; echo >a'),
      MANY_FILES,
    );

    it("keeps a folder's last 200 turns, and says so of an older one", async () => {
      const { id, onDisk } = await newProject();
      const runs: string[] = [];
      for (const i of range(201)) {
        const chat = await Chat.create(stack.admin, scene.agent.id, { project_id: id });
        const write: ToolUse = ['write_file', { path: `f${i}`, content: 'a' }];
        runs.push((await runTools({ ...scene, chat }, write))[0].run_id);
      }
      await post(`/api/runs/${runs[1]}/undo`, {});
      await assert.rejects(post(`/api/runs/${runs[0]}/undo`, {}), /kept/);
      assert.deepEqual([existsSync(onDisk('f0')), existsSync(onDisk('f1'))], [true, false]);
    });
  });

  describe('of code navigation', () => {
    const functions = (count: number) => lines(count, (i) => `def quail${i}(): pass`);

    holds('an outline', [2000, 40_000], /Cut at 2000\./, async (count) => {
      const { url } = await newProject('true', { 'a.py': functions(count) });
      const { items, more } = await get(url('outline', { path: 'a.py' }));
      whole(items.length, count, more);
    });

    holds('a list of symbols', [500, 40_000], /Cut at 500\./, async (count) => {
      const { url } = await newProject('true', { 'a.py': functions(count) });
      const { items, more } = await get(url('symbols', { q: 'quail' }));
      whole(items.length, count, more);
    });

    holds('a file that Ctags reads', [MIB, 10 * MIB], /Cut at 0\./, async (size) => {
      const { url } = await newProject('true', { 'a.py': functions(1).padEnd(size, '# a\n') });
      whole((await get(url('symbols', { q: 'quail' }))).items.length, 1);
    });

    holds(
      'the files that Ctags reads',
      [2000, 20_000],
      /only 2000/,
      async (count) => {
        const { url } = await newProject(`for i in $(seq ${count}); do echo '# quail' >$i.py; done`);
        const { note } = await get(url('symbols', { q: 'quail' }));
        assert.ok(!note, note);
      },
      MANY_FILES,
    );

    holds('a file given to a language server', [2 * MIB, 20 * MIB], /2 MiB/, async (size) => {
      const { url } = await newProject('true', { 'a.c': 'int a = b;\n'.padEnd(size, ' \n') });
      assert.equal((await get(url('diagnostics', { path: 'a.c' }))).items.length, 1);
    });
  });
});

describe('a limit of backups', () => {
  const stack = useStack({ env: { COVEY_SANDBOX_KEY: SANDBOX_KEY, COVEY_DRAIN_MS: '100' } });
  const newPath = () => join(stack.home, unique('backup-'));

  it('leaves out folders from 200 levels deep, counts them, and restores the rest', async () => {
    const { id } = await newCodeProject(stack, 'a');
    const dig = `import os\nfor i in range(2000): os.mkdir("d"); os.chdir("d"); open("f", "w")`;
    assert.equal((await runInside(stack, id, `python3 -c '${dig}'`)).exit_code, 0);
    const [path, first] = [newPath(), join(stack.folders, id, 'files/d')];
    const { stderr } = await stack.operate(['backup', path]);
    assert.match(stderr, /left out.* 200 levels deep.*: 1\./);
    execFileSync('rm', ['-r', first]);

    await stack.operate(['restore', path, '--yes']);
    await stack.ready();
    assert.equal((await runInside(stack, id, 'find . -name f | wc -l')).output, '199\n');
  });

  it('takes a passphrase of 8 characters to 4,096 bytes', async () => {
    const backUp = (passphrase: string) => {
      const file = newPath();
      writeFileSync(file, passphrase);
      return stack.operate(['backup', newPath(), '--passphrase-file', file]);
    };
    await assert.rejects(backUp('é'.repeat(7)), /8 characters/);
    await backUp('é'.repeat(8));
    await backUp('a'.repeat(4 * KIB));
    await assert.rejects(backUp('a'.repeat(4 * MIB)), /4096 bytes/);
  });
});
