// The limits on a folder's transfers and records, on worktrees, and on what the sandbox keeps.

import assert from 'node:assert/strict';
import { statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { callTools, Gate, say, type Script, type ToolUse } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { newCodeProject } from '../support/code.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range } from '../support/fixtures.ts';
import { runInside, SANDBOX_KEY } from '../support/sandbox.ts';
import { useStack } from '../support/stack.ts';
import { runTools, startTools, viaUseTool } from '../support/tools.ts';
import { crew, task } from '../support/waves.ts';
import { holdTo, STUCK_MS } from './gauge.ts';
import { MIB, trialsOn, whole } from './trials.ts';

/** Making the files is counted too. */
const HEAVY = { cpuMs: 15_000, overCpuMs: 15_000 };

const stack = useStack({
  env: { COVEY_SANDBOX_KEY: SANDBOX_KEY, COVEY_RETRY_MS: '1', COVEY_SANDBOX_BACKGROUND: '512' },
});
const { holds, get, post } = trialsOn(stack);

async function newProject(script = 'true') {
  const project = await newCodeProject(stack, 'a');
  async function sh(script: string) {
    const { exit_code, output } = await runInside(stack, project.id, `set -e; ${script}`);
    assert.equal(exit_code, 0, output);
    return output;
  }
  await sh(script);
  const { agent, model } = await newScene(stack, { script: say('Done.') });
  const chat = await Chat.create(stack.admin, agent.id, { project_id: project.id });
  return {
    ...{ ...project, agent, model, chat, sh },
    async turn(command: string, ...first: ToolUse[]) {
      const run = await startTools({ model, chat }, ...first, ['shell', { command }]);
      await chat.ended(run, 'completed', STUCK_MS);
      return `/api/runs/${run}`;
    },
  };
}

/** Makes the requests at once, and releases them when all but the most have been refused. */
async function together(
  count: number,
  most: number,
  request: () => Promise<unknown>,
  release: () => unknown,
) {
  const refusals: Error[] = [];
  const all = Promise.all(
    range(count).map(() => request().catch((refusal) => refusals.push(refusal))),
  );
  await eventually(() => refusals.length >= count - most)
    .then(() => sleep(1000)) // for the rest to arrive
    .finally(release);
  await all;
  assert.equal(count - refusals.length, most);
  if (refusals.length) throw refusals[0];
}

describe('a limit in the workspace', () => {
  holds('transfers at once', [12, 120], /12 uploads and downloads/, async (count) => {
    const { url } = await newProject('echo a >a');
    await together(
      count,
      12,
      () => get(url('download', { path: 'a' })),
      stack.launcher.freeze('sandbox'),
    );
  });

  holds("a search's line", [300, 3_000_000], /Cut at 300\./, async (length) => {
    const { url } = await newProject(`head -c ${length} /dev/zero | tr '\\0' Q >a`);
    const [{ text }] = (await get(url('search', { q: 'QQQ' }))).items;
    whole(/Q+/.exec(text)![0].length, length);
  });

  holds("a turn's diff", [10_000, 40_000], /Cut at 10\d{3}\./, async (count) => {
    const run = await (await newProject()).turn(`yes ${'a'.repeat(100)} | head -${count} >a`);
    const { text: diff } = await stack.admin.request('GET', `${run}/diff?path=a`);
    whole(diff.match(/^\+a/gm)!.length, count, diff.includes('not shown'));
  });

  holds(
    "a project's copy",
    [191, 2000],
    /no copy/,
    async (count) => {
      const { id, turn } = await newProject(`seq ${count} | xargs truncate -s 4M`);
      // On a busy machine, one look runs out of time before it has copied so much.
      const copied = () => statSync(join(stack.folders, id, 'history/pack')).size;
      do await turn('true');
      while (copied() < Math.min(count * 4, 768) * MIB);
      assert.ok(copied() <= 768 * MIB);
      const run = await turn('seq 15 | xargs rm');
      await post(`${run}/undo`, {}).finally(() => stack.admin.delete(`/api/projects/${id}`));
    },
    HEAVY,
  );

  holds(
    "a project's paths",
    [4400, 20_000],
    /not all/,
    async (count) => {
      const deep = `${'d'.repeat(250)}/`.repeat(15);
      const { turn } = await newProject(`mkdir -p ${deep}; cd ${deep}; seq ${count} | xargs touch`);
      await post(`${await turn('touch a', ['write_file', { path: 'b', content: 'b' }])}/undo`, {});
    },
    HEAVY,
  );

  holds(
    "a project's paths, in a turn that only ran commands",
    [4400, 9000],
    /not on record.*16 MiB/,
    async (count) => {
      const deep = `${'d'.repeat(250)}/`.repeat(15);
      const { turn } = await newProject(`mkdir -p ${deep}; cd ${deep}; seq ${count} | xargs touch`);
      await post(`${await turn('touch a')}/undo`, {});
      await assert.rejects(post(`${await turn('true')}/undo`, {}), /made no edits/);
    },
    HEAVY,
  );

  holds(
    "the bytes of a folder's records",
    [4, 6],
    /kept/,
    async (count) => {
      const { id, turn } = await newProject();
      const runs: string[] = [];
      for (const i of range(count))
        runs.push(
          await turn(`for j in $(seq 15); do echo ${i}-$j >${i}-$j; truncate -s 4M ${i}-$j; done`),
        );
      await post(`${runs[0]}/undo`, {}).finally(() => stack.admin.delete(`/api/projects/${id}`));
    },
    HEAVY,
  );
});

describe('a limit on worktrees', () => {
  const INIT = 'git init -qb main; echo big >.gitignore; git add .; git commit -qm a';
  const shell = (command: string) => callTools(['shell', { command }]);
  const writeAll = (count: number, text: string) =>
    `for i in $(seq ${count}); do echo ${text} >f$i; done`;

  async function queue({ id, agent, model }, ...steps: Script[]) {
    model.next(...steps);
    const input = { title: 'a', board_id: id, agent_id: agent.id, status: 'queued' };
    return `/api/tasks/${(await post('/api/tasks', input)).id}`;
  }

  holds('copies of ignored files', [1023, 102_400], /Read-only/, async (mib) => {
    const project = await newProject(`${INIT}; touch big`);
    truncateSync(project.onDisk('big'), mib * MIB);
    await queue(project, shell('echo a >>big && stat -c %s big'));
    const { question } = await project.model.call(1);
    assert.equal(Number(question), mib * MIB + 2, question);
  });

  holds(
    "a conflict's files",
    [99, 500],
    /Cut at 100\./,
    async (count) => {
      const project = await newProject(INIT);
      const gate = new Gate();
      const path = await queue(project, shell(writeAll(count, 'ours')), gate.hold());
      await project.model.call(1);
      await project.sh(`${writeAll(count, 'theirs')}; git add .; git commit -qm b`);
      // Its first attempt leaves the last of the files, which a cut list does not name.
      const resolve =
        'git diff --name-only --diff-filter=U | head -n -1 | xargs sed -i "/^[<=>]/d"';
      project.model.next(shell(resolve), say('Done.'), shell('sed -i "/^[<=>]/d" f*'));
      gate.open();
      await eventually(async () => (await get(path)).status === 'completed');
      assert.equal(
        await project.sh('cat f* | sort | uniq -c | xargs'),
        `${count} ours ${count} theirs\n`,
      );
      const { question } = project.model.calls[2];
      whole(question.match(/^ {4}f\d/gm)!.length, count, question.includes('perhaps more'));
    },
    HEAVY,
  );

  holds(
    'the files that an audit is shown',
    [99, 1000],
    /Cut at 100\./,
    async (count) => {
      const { id, agent, model } = await newProject(INIT);
      model.script = crew(
        ['A', 'B', 'C'].map((title) => task(title)),
        { A: [shell(writeAll(count, 'a'))] },
      );
      await post('/api/missions', { agent_id: agent.id, project_id: id, goal: 'Go', waves: {} });
      const { question } = await eventually(() =>
        model.calls.find(({ question }) => question.includes('Audit wave 1')),
      );
      whole(question.match(/"f\d/g)!.length, count, question.includes('may be more'));
    },
    HEAVY,
  );
});

describe('a limit on what the sandbox holds', () => {
  /** Runs one, then so many more in each of so many folders, and then reads the first. */
  async function remembers(counts: number[]) {
    async function runSome(scene, count: number) {
      const start: ToolUse = ['shell', { command: 'echo finished', background: true }];
      const reads = (await runTools(scene, ...Array(count).fill(start))).map(({ text }) =>
        viaUseTool('shell_output', { id: /[\da-f-]{8,}/.exec(text)![0], wait_seconds: 20 }),
      );
      await runTools(scene, ...reads);
      return reads[0];
    }
    const newFolder = async () => newScene(stack, { owner: await newPerson(stack) });
    const first = await newFolder();
    const read = await runSome(first, 1);
    for (const [i, count] of counts.entries()) await runSome(i ? await newFolder() : first, count);
    const [{ text }] = await runTools(first, read);
    assert.match(text, /^finished/m, text);
  }

  holds("a folder's ended commands", [16, 64], /is gone/, (count) => remembers([count - 1]), HEAVY);

  holds(
    'ended commands in all',
    [128, 160],
    /is gone/,
    (count) => remembers([15, ...Array(count / 16 - 1).fill(16)]),
    HEAVY,
  );

  holds(
    "a folder's commands at once",
    [8, 40],
    /Cut at 8\./,
    async (count) => {
      const { id, sh } = await newProject('mkdir on');
      const script = (i: number) =>
        `touch on/${i}; until [ -e go ] || [ $(ls on | wc -l) -ge 8 ]; do sleep 0.1; done; touch go
        sleep 0.5; ls on | wc -l >>seen; rm on/${i}`;
      await Promise.all(range(count).map((i) => runInside(stack, id, script(i))));
      whole(Number(await sh('sort -n seen | tail -1')), count);
    },
    HEAVY,
  );
});

describe('a limit on terminals', () => {
  async function newOpener() {
    const owner = await newPerson(stack);
    const project_id = (await owner.create('/api/projects', { name: 'a' })).id;
    return async (command: string) => {
      const path = `/api/terminals/${(await owner.create('/api/terminals', { project_id, command })).id}`;
      return {
        close: () => owner.expect(200, 'POST', `${path}/close`),
        ended: () => eventually(async () => (await owner.get(path)).status === 'exited'),
        async read() {
          const { text, dropped_bytes } = await owner.get(`${path}/log?max_bytes=1024`);
          assert.equal(dropped_bytes, 0, 'It says that its log is gone');
          assert.match(text, /^a/);
        },
      };
    };
  }

  holds(
    'requests that wait',
    [300, 900],
    /a person may have 300/,
    async (count) => {
      const { id, onDisk } = await newProject();
      const command = 'until [ -e go ]; do sleep 0.2; done';
      const path = `/api/terminals/${(await post('/api/terminals', { project_id: id, command })).id}`;
      const release = () => writeFileSync(onDisk('go'), '');
      await together(count, 300, () => get(`${path}/log?wait_seconds=50`), release);
    },
    HEAVY,
  );

  for (const [method, verb] of [
    ['POST', '/close'],
    ['DELETE', ''],
  ])
    it(`lets someone with 300 requests waiting end the wait by ${method}`, async (t) => {
      const input = { project_id: (await newProject()).id, command: 'exec sleep 600' };
      const path = `/api/terminals/${(await post('/api/terminals', input)).id}`;
      async function endWaits() {
        const statuses: number[] = [];
        const waits = range(310).map(async () =>
          statuses.push((await stack.admin.request('GET', `${path}/log?wait_seconds=50`)).status),
        );
        await eventually(() => statuses.length >= 10);
        assert.deepEqual(statuses, Array(10).fill(429));
        const { status, text } = await stack.admin.request(method, path + verb);
        assert.ok(status < 300, text);
        await eventually(() => statuses.length === waits.length, 'the waits to end');
      }
      t.diagnostic(await holdTo(stack, { cpuMs: 15_000, mib: 64 }, [[method, endWaits]]));
    });

  holds(
    'the bytes of the logs that are kept',
    [64, 96],
    /its log is gone/,
    async (count) => {
      const open = await newOpener();
      const terminals: Awaited<ReturnType<typeof open>>[] = [];
      for (let i = 0; i < count; i++) {
        terminals.push(await open("head -c 1M /dev/zero | tr '\\0' a"));
        await terminals.at(-1)!.ended();
      }
      await terminals[0].read();
    },
    { ...HEAVY, mib: 100 },
  );

  it('holds for 800 at once, and keeps the logs of the last 1,000', async (t) => {
    const terminals: Awaited<ReturnType<Awaited<ReturnType<typeof newOpener>>>>[] = [];
    async function openHundreds(hundreds: number) {
      for (let i = 0; i < hundreds; i++) {
        const open = await newOpener();
        for (let j = 0; j < 100; j++) terminals.push(await open('echo a; exec sleep 6000'));
      }
    }
    async function closeFrom(first: number) {
      for (const { close } of terminals.slice(first)) await close();
    }
    const used = await holdTo(stack, { cpuMs: 60_000, mib: 256 }, [
      ['800', () => openHundreds(8)],
      ['more', () => assert.rejects(openHundreds(1), /800/)],
      [
        '1,000 that have ended',
        () =>
          closeFrom(0)
            .then(() => openHundreds(2))
            .then(() => closeFrom(800)),
      ],
      ['the first log', () => terminals[0].read()],
      ['100 more', () => openHundreds(1).then(() => closeFrom(1000))],
      ['the last that is gone', () => assert.rejects(terminals[99].read(), /its log is gone/)],
      ['the first that is kept', () => terminals[100].read()],
    ]);
    t.diagnostic(used);
  });
});
