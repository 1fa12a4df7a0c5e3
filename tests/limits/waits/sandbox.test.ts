// How long work in the sandbox may take.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe } from 'node:test';
import { callTools, say } from '../../fakes/scripts.ts';
import { Chat } from '../../support/chat.ts';
import type { Client } from '../../support/client.ts';
import { eventually } from '../../support/eventually.ts';
import { install, newPackage } from '../../support/extensions.ts';
import { newPerson, newScene, range, unique } from '../../support/fixtures.ts';
import { GitHost } from '../../support/git.ts';
import { run } from '../../support/launcher.ts';
import { signal } from '../../support/processes.ts';
import { commandProcesses, runInside, SANDBOX_KEY } from '../../support/sandbox.ts';
import { writeFolder, type Files } from '../../support/skills.ts';
import { runTool, startTools, viaUseTool } from '../../support/tools.ts';
import { lockFor, programsWith } from './holds.ts';
import { call, completion, MINUTE, SIDE_BY_SIDE, sleep } from './waiting.ts';
import { toolSays, until, useWaits } from './waiting.ts';

const MIB = 1024 * 1024;

describe('a wait for the sandbox', SIDE_BY_SIDE, () => {
  const host = new GitHost();
  const { stack, ownStack, inTurn, trial, cutsOff } = useWaits(async () => ({
    ...(await host.start()).env,
    COVEY_SANDBOX_KEY: SANDBOX_KEY,
  }));
  after(() => host.stop());

  /** Each has a person of its own, since one may run only so many commands at once. */
  async function newProject(files: Files = {}, on = stack) {
    const owner = await newPerson(on);
    const { id } = await owner.create('/api/projects', { name: 'a' });
    await call(owner, 'POST', `/api/folders/${id}/file`, { path: 'first', text: 'a' });
    const folder = join(on.folders, id);
    writeFolder(join(folder, 'files'), files);
    const scene = await newScene(on, { owner });
    const chat = await Chat.create(owner, scene.agent.id, { project_id: id });
    const git = (verb: string, body = {}) =>
      call(owner, 'POST', `/api/projects/${id}/git/${verb}`, body);
    return { ...scene, owner, id, folder, chat, git };
  }

  /** Waits for a record to have the status, and throws its field if that is set first. */
  const reaches = (owner: Client, path: string, status: string, field = 'error') =>
    until(async () => {
      const record = await owner.get(path);
      if (record[field] && record.status !== status) throw new Error(record[field]);
      return record.status === status;
    });

  cutsOff("a command's usual time", 2 * MINUTE, /time limit of 120 s/, async (seconds) => {
    const scene = await newProject();
    const command = `sleep ${seconds} && echo finished`;
    return async () =>
      toolSays(scene.chat, await startTools(scene, ['shell', { command }]), /finished/);
  });

  cutsOff("shell_output's longest wait", MINUTE, /running/i, async (seconds) => {
    const scene = await newProject();
    return async () => {
      const command = `sleep ${seconds} && echo finished`;
      const { text } = await runTool(scene, 'shell', { command, background: true });
      const read = viaUseTool('shell_output', {
        id: /[\da-f-]{8,}/.exec(text)![0],
        wait_seconds: 60,
      });
      await toolSays(scene.chat, await startTools(scene, read), /^finished/);
    };
  });

  cutsOff('the wait for room', MINUTE, /Too many commands/, async (seconds) => {
    const folder = randomUUID();
    return async () => {
      const leave = new AbortController();
      const options = { signal: leave.signal };
      for (const i of range(8))
        runInside(stack, folder, `touch ${i}; sleep ${seconds}`, options).catch(() => {});
      await eventually(() =>
        range(8).every((i) => existsSync(join(stack.folders, folder, `files/${i}`))),
      );
      await runInside(stack, folder, 'true').finally(() => leave.abort());
    };
  });

  cutsOff('a file tool', MINUTE, /time limit of 60 s/, async (seconds) => {
    const scene = await newProject();
    return async () => {
      await lockFor(seconds, join(scene.folder, 'history'));
      const runId = await startTools(scene, ['write_file', { path: 'quail', content: 'a' }]);
      await toolSays(scene.chat, runId, /quail/);
    };
  });

  cutsOff('a request about files', MINUTE, /time limit of 60 s/, async (seconds) => {
    const { owner, id, folder } = await newProject();
    return async () => {
      await lockFor(seconds, join(folder, 'history'));
      await call(owner, 'POST', `/api/folders/${id}/file`, { path: 'a', text: 'a' });
    };
  });

  cutsOff('a request to git', 2 * MINUTE, /time limit of 120 s/, async (seconds) => {
    const { git, folder } = await newProject();
    await git('init');
    return () => lockFor(seconds, join(folder, 'files')).then(() => git('stage'));
  });

  cutsOff('a checkout', 10 * MINUTE, /time limit of 600 s/, async (seconds) => {
    const { owner, git, folder } = await newProject();
    const name = unique('repo');
    const url = host.commit(name, { a: 'a' });
    await owner.create('/api/git-credentials', { url, token: host.token });
    await git('clone', { url });
    host.commit(name, { a: 'b' });
    return () => lockFor(seconds, join(folder, 'files')).then(() => git('pull'));
  });

  cutsOff(
    "a step of git for a task's worktree",
    10 * MINUTE,
    /time limit of 600 s/,
    async (seconds) => {
      const { owner, id, agent, git, folder } = await newProject();
      for (const verb of ['init', 'stage']) await git(verb);
      await git('commit', { message: 'a' });
      return async () => {
        await lockFor(seconds, join(folder, 'files'));
        const task = { title: 'a', board_id: id, agent_id: agent.id, status: 'queued' };
        await reaches(
          owner,
          `/api/tasks/${(await owner.create('/api/tasks', task)).id}`,
          'completed',
        );
      };
    },
  );

  cutsOff('a check command', 10 * MINUTE, /time limit of 600 s/, async (seconds) => {
    const { owner, agent, model } = await newProject();
    model.next(callTools(['mission_complete', { text: 'Done.' }]), say('Bye.'));
    model.script = callTools(['mission_fail', { text: 'It was refused.' }]);
    const mission = { agent_id: agent.id, goal: 'a', check_command: `sleep ${seconds}` };
    return async () => {
      const path = `/api/missions/${(await owner.create('/api/missions', mission)).id}`;
      await until(async () => {
        if (model.calls[2]) throw new Error(model.calls[2].question);
        return (await owner.get(path)).status === 'completed';
      });
    };
  });

  async function newSwarm(seconds: number) {
    const scene = await newProject();
    const { id } = await scene.owner.create('/api/swarms', {
      name: unique('s'),
      agents: [{ name: 'a', agent_id: scene.agent.id }],
      objects: [
        {
          name: 'slow',
          command: `grep -q '"init"' || { sleep ${seconds}; echo '{"reply": "Quail"}'; }`,
        },
      ],
      topology: [
        ['a', 'slow'],
        ['slow', 'a'],
      ],
    });
    const path = `/api/swarms/${id}`;
    return {
      ...scene,
      path,
      send: (to: string) => scene.owner.create(`${path}/messages`, { to, text: 'Go' }),
    };
  }

  cutsOff("an object's command", 10 * MINUTE, /time limit of 600 s/, async (seconds) => {
    const { owner, path, model, send } = await newSwarm(seconds);
    model.next(callTools(['swarm_send', { to: 'slow', text: 'Go' }]));
    model.script = say('Noted.');
    return async () => {
      await send('a');
      await until(async () => {
        const [failure] = (await owner.get(`${path}/events?type=object_error`)).items;
        if (failure) throw new Error(JSON.stringify(failure));
        return model.calls.some(({ question }) => question.includes('Quail'));
      });
    };
  });

  for (const [name, args, cause] of [
    ['shell', { command: 'swarm-msg ask slow Go' }, /"timeout":true/],
    ['swarm_send', { to: 'slow', text: 'Go', wait: true }, /in time|timeout/],
  ] as const)
    cutsOff(`an object's reply to ${name}`, 30, cause, async (seconds) => {
      const { model, send } = await newSwarm(seconds);
      model.next(callTools([name, args]));
      model.script = say('Noted.');
      return async () => {
        await send('a');
        const { question } = await until(() => model.calls[1]);
        if (!question.includes('Quail')) throw new Error(question);
      };
    });

  /** Starts clangd in a project, and gives a way to ask it something while it is suspended. */
  async function withClangd() {
    const files = Object.fromEntries(range(4).map((i) => [`${i}.c`, 'extern int quail;']));
    const { owner, id } = await newProject(files);
    const ask = (question: string) => call(owner, 'GET', `/api/folders/${id}/${question}`);
    const running = () => commandProcesses(stack, 'clangd.main').map(({ pid }) => pid);
    const others = running();
    await ask('diagnostics?path=0.c');
    const pid = running().find((pid) => !others.includes(pid))!;
    return (seconds: number, question: string) => {
      signal(pid, 'SIGSTOP');
      void sleep(seconds).then(() => signal(pid, 'SIGCONT'));
      return ask(question);
    };
  }

  cutsOff("a language server's answer", 45, /409.*ask again/, async (seconds) => {
    const askAfter = await withClangd();
    return () => askAfter(seconds, 'diagnostics?path=1.c');
  });

  const hasMore = async (seconds: number) =>
    (await (await inTurn(withClangd))(seconds, 'references?path=0.c&line=1&symbol=quail')).more;

  trial(
    'the files shown for references',
    25,
    async () => assert.equal(await hasMore(20), false),
    async () => assert.equal(await hasMore(35), true),
  );

  /** It sleeps for as many seconds as the document's name begins with. No other file is mounted. */
  const SLOW_PARSER = 'sleep "${1%.*}"; tail -n +3 "$0" >/tmp/p; chmod +x /tmp/p; exec /tmp/p "$@"';

  let withSlowParser: ReturnType<typeof ownStack> | undefined;
  cutsOff('parsing a document', 2 * MINUTE, /time limit of 120 s/, async (seconds) => {
    const owner = await newPerson(
      await (withSlowParser ??= ownStack({ COVEY_BIN: programsWith('covey-parse', SLOW_PARSER) })),
    );
    return async () => {
      const { id } = await owner.create(`/api/documents?name=${seconds}.txt`, Buffer.from('a'));
      await reaches(owner, `/api/documents/${id}`, 'ready');
    };
  });

  for (const hook_seconds of [undefined, 30])
    cutsOff(
      `a hook with ${hook_seconds ?? 'no'} hook_seconds`,
      hook_seconds ?? 10,
      /in time/,
      async (seconds) => {
        const { owner, chat } = await newProject();
        const slowly = `while read -r line; do [[ $line != *tools/call* ]] || sleep ${seconds}; echo "$line"; done`;
        const command = ['bash', '-c', `${slowly} | jq --unbuffered -c -f server.jq`];
        await install(
          owner,
          newPackage(unique('a'), {
            hooks: { inbound: '{}' },
            manifest: { command, hook_seconds },
          }),
        );
        return async () => completion(chat, (await chat.send('Go')).run_id);
      },
    );

  /** Suspends the copying of a project as it begins, and gives the share that was copied. */
  async function copiedDespite(seconds: number) {
    const { scene, pack, runId, stopped } = await inTurn(async () => {
      const own = await ownStack();
      const scene = await newProject({}, own);
      await run('truncate', [
        '--size=4M',
        ...range(60).map((i) => join(scene.folder, `files/${i}`)),
      ]);
      const pack = join(scene.folder, 'history/pack');
      const runId = await startTools(scene, ['shell', { command: 'true' }]);
      await eventually(() => statSync(pack).size > MIB);
      const stopped = commandProcesses(own, 'covey-inside');
      for (const { pid } of stopped) signal(pid, 'SIGSTOP');
      assert.ok(statSync(pack).size < 200 * MIB, 'It was caught too late');
      return { scene, pack, runId, stopped };
    });
    await sleep(seconds);
    for (const { pid } of stopped) signal(pid, 'SIGCONT');
    await completion(scene.chat, runId);
    return statSync(pack).size / (240 * MIB);
  }

  trial(
    'a look at a project',
    15,
    async () => assert.equal(Math.floor(await copiedDespite(10)), 1),
    async () => assert.ok((await copiedDespite(30)) < 0.9),
  );
});
