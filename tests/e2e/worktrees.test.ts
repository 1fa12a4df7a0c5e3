// A project's tasks work apart, are checked and merged, and lose nothing.

import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { callTools, Gate, say, type Script, stall } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { installAgent, newCodingProvider, steps } from '../support/coding.ts';
import { spawn, waitFor } from '../support/crew.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, newPerson, newScene } from '../support/fixtures.ts';
import { commandProcesses, runInside, SANDBOX_KEY } from '../support/sandbox.ts';
import { useStack } from '../support/stack.ts';
import { runTools, viaUseTool } from '../support/tools.ts';
import { askedOf, crew, task as planned } from '../support/waves.ts';

const path = (task: { id: string }) => `/api/tasks/${task.id}`;
const shell = (command: string) => callTools(['shell', { command }]);
const repeat: Script = (call) => call.say(call.results.map(({ text }) => text).join('') || 'Done.');

describe('worktrees', () => {
  const env = { COVEY_LEASE_MS: '900', COVEY_RETRY_MS: '1', COVEY_SANDBOX_KEY: SANDBOX_KEY };
  const stack = useStack({ env });

  async function newProject(setUp = '') {
    const { admin } = stack;
    const { id } = await admin.create('/api/projects', { name: 'Web' });
    const { model, agent } = await newScene(stack);
    async function sh(script: string) {
      const { exit_code, output } = await runInside(stack, id, `exec 2>&1; set -e; ${script}`);
      assert.equal(exit_code, 0, output);
      return output.trim();
    }
    await sh(
      `git init -qb main; echo one > a; echo one > b; git add .; git commit -qm First; ${setUp}`,
    );

    /** By a part of the brief's first line: what the model does, call by call. */
    const scripts: Record<string, Script[]> = {};
    model.script = (call) => {
      const title = Object.keys(scripts).find((part) => askedOf(call).slice(0, 60).includes(part));
      return (scripts[title ?? '']?.shift() ?? repeat)(call);
    };
    function add(title: string, steps: Script[], fields = {}) {
      scripts[`: ${title}`] = steps;
      const input = { title, board_id: id, agent_id: agent.id, status: 'queued', ...fields };
      return admin.create('/api/tasks', input);
    }
    const until = (task, field: string, wanted: RegExp) =>
      eventually(async () => {
        const now = await admin.get(path(task));
        return wanted.test(now[field]) && now;
      }, `${task.key}'s ${field} to be ${wanted}`);
    const done = (task) => until(task, 'status', /completed/);
    const trees = () => readdirSync(join(stack.folders, id)).filter((name) => name.includes('-'));
    const tidied = () => eventually(() => trees().length === 0, 'the trees to go');
    return { id, admin, model, agent, scripts, sh, add, until, done, tidied };
  }

  it('keep tasks apart, and merge them one at a time, each checked with the others', async () => {
    const { id, admin, scripts, sh, add, until, done, tidied } = await newProject(`
      printf 'deps/\\n.env\\n' > .gitignore; git add .; git commit -qm Ignore
      mkdir deps plans; echo lib > deps/lib; echo key > .env; echo plan > 'plans/a [b].md'
      echo mine > b; echo draft > draft
      for hook in pre-commit post-commit post-merge post-checkout reference-transaction; do
        printf '#!/bin/sh\\ntouch ~/hooked\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook
      done; git config core.fsmonitor 'touch ~/hooked'`);
    const check_command = 'ls *.new | wc -l >> ~/checked; echo litter > litter';
    await admin.patch(`/api/boards/${id}`, { check_command });

    const gate = new Gate();
    const look = 'cat deps/lib .env plans/* b /origin/b; ls; echo x > deps/lib; echo x > /origin/a';
    const first = await add('First', [shell(look)]);
    const seen = await done(first);
    assert.match(seen.result, /^lib\nkey\nplan\none\nmine\na\nb\ndeps\nplans\n.*Read-only/s);
    assert.equal(seen.merge, 'unchanged');

    const write = callTools(
      ['write_file', { path: 'deps/x.c', content: '#error in the tree\n' }],
      ['write_file', { path: 'x.new', content: 'x\n' }],
    );
    const x = await add('X', [write, gate.hold()]);
    scripts.Help = [shell('echo y > y.new')];
    const y = await add('Y', [
      callTools(spawn({ task: 'Help' })),
      callTools(waitFor()),
      gate.hold(),
    ]);
    const last = await add('Last', [shell('cat *.new')], { blocked_by: [x.id, y.id] });
    await eventually(async () => (await admin.get(`${path(x)}/diff`)).diff.includes('+x'));
    const { chat_id } = await until(x, 'merge', /working/);
    const { tree_id } = await admin.get(`/api/chats/${chat_id}`);
    assert.equal((await admin.get(`/api/folders/${tree_id}/file?path=x.new`)).text, 'x\n');
    const checked = await admin.get(`/api/folders/${tree_id}/diagnostics?path=deps/x.c`);
    assert.match(checked.items[0].message, /in the tree/i);
    await admin.refused(403, 'POST', `/api/folders/${tree_id}/file`, { path: 'z', text: '' });
    await (await newPerson(stack)).refused(404, 'GET', `/api/folders/${tree_id}/file?path=a`);
    assert.equal(await sh('ls'), 'a\nb\ndeps\ndraft\nplans');
    gate.open();

    assert.equal((await done(last)).result.trim(), 'x\ny');
    await tidied();
    assert.equal(await sh('cat ~/checked b deps/lib; ls ~'), '1\n2\nmine\nlib\nchecked');
    assert.equal(
      await sh('git ls-tree --name-only main; git branch'),
      '.gitignore\na\nb\nx.new\ny.new\n* main',
    );
    assert.equal((await admin.get(`/api/chats/${chat_id}`)).tree_id, null);

    const token = (await admin.create('/api/tokens', { name: 'cli' })).token;
    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: token, XDG_CACHE_HOME: stack.home });
    assert.match(await cli.text('tasks', 'get', x.id), /task-WEB-2-\w+\n.*merged/);
    const diff = await cli.text('tasks', 'diff', x.id);
    assert.deepEqual(diff.match(/^\+\+\+ .*/gm), ['+++ b/x.new']);
  });

  it("hold a task's terminals and coding agents, and keep its edits to a plan", async () => {
    const { id, admin, model, agent, sh, add, done, tidied } = await newProject(
      'mkdir plans; echo draft > plans/a.md; echo draft > plans/b.md; mkdir big; truncate -s 1G big/a; echo big > .git/info/exclude',
    );
    const chat = await Chat.create(admin, agent.id, { project_id: id });
    const [{ details }] = await runTools({ model, chat }, viaUseTool('terminal_create'));
    const run = (args: object) => viaUseTool('terminal_run', args);
    const calls = callTools(
      run({ command: 'touch inside; echo more >> plans/a.md; readlink big' }),
      run({ id: details.terminal_id, command: 'touch outside' }),
    );
    const { result, branch } = await done(await add('Type', [calls]));
    assert.match(result, /\/origin\/big.*outside your worktree/s);

    await installAgent(stack, id);
    const coder = await newAgent(admin, await newCodingProvider(admin));
    const description = steps({ sh: 'touch coded' }, { say: 'Coded.' });
    await done(await add('Code', [], { agent_id: coder.id, description }));
    await tidied();
    assert.equal(
      await sh(`git ls-files; git diff --name-only main...${branch}-aside; cat plans/a.md`),
      'a\nb\ncoded\ninside\nplans/a.md\ndraft',
    );
  });

  it('make a task of a conflict, for which dependents wait', async () => {
    const { admin, scripts, sh, add, until, done, tidied } = await newProject(
      'echo a -diff conflict-marker-size=9 > .gitattributes; git add .; git commit -qm Attributes',
    );
    const [working, resolving] = [new Gate(), new Gate()];
    const slow = await add('Slow', [shell('echo slow > a'), working.hold()]);
    const after = await add('After', [shell('cat a')], { blocked_by: [slow.id] });
    await until(slow, 'chat_id', /-/);
    await done(await add('Quick', [shell('echo quick > a')]));
    scripts.Resolve = [
      resolving.hold(),
      shell('git merge --abort'),
      say('Gone.'),
      shell('git merge main; grep -c "<<<" a > count; echo both > a'),
    ];
    working.open();

    const stuck = await until(slow, 'merge', /conflict/);
    assert.deepEqual([stuck.status, stuck.conflicts], ['blocked', ['a']]);
    const resolver = await admin.get(path(stuck.blockers[0]));
    assert.match(resolver.description, /in these files:\n\n {4}a\n/);
    assert.equal(await sh(`cat a; git show ${stuck.branch}:a`), 'quick\nslow');
    resolving.open();

    assert.equal((await done(after)).result.trim(), 'both');
    assert.equal((await admin.get(path(resolver))).attempts, 3);
    await tidied();
    const merged = await admin.get(path(slow));
    assert.deepEqual([merged.status, merged.merge, merged.attempts], ['completed', 'merged', 1]);
    assert.equal(await sh('git log -1 --format=%s main^'), 'WEB-3: Quick');
    assert.equal(await sh('cat a count; git branch; git status --short'), 'both\n1\n* main');
  });

  it('want a choice for a conflict that has no markers', async () => {
    const { admin, scripts, sh, add, until, done, tidied } = await newProject(
      "printf '\\0' > logo; git add .; git commit -qm Logo",
    );
    const working = new Gate();
    const slow = await add('Slow', [shell("printf '\\0slow' > logo; echo slow > a"), working.hold()]);
    await until(slow, 'chat_id', /-/);
    await done(await add('Quick', [shell("printf '\\0quick' > logo; rm a")]));
    const told: string[] = [];
    const then =
      (command: string): Script =>
      (call) => (told.push(JSON.stringify(call.body)), shell(command)(call));
    scripts.Resolve = [
      ...[1, 2, 3, 4].map(() => say('Nothing to do.')),
      then('rm a'),
      say('Deleted.'),
      then('git add logo'),
    ];
    working.open();

    const { blockers } = await until(slow, 'merge', /conflict|merged/);
    await until(blockers[0], 'merge', /kept|merged/);
    await admin.expect(200, 'POST', `${path(blockers[0])}/retry`);
    await done(slow);
    await tidied();
    assert.match(told[0]!, /a is still in conflict/);
    assert.match(told[1]!, /logo is still in conflict/);
    assert.equal(await sh('tail -c4 logo; test ! -e a'), 'slow');
  });

  it('keep the work of a task that fails, is cancelled or is deleted, on a branch', async () => {
    const { id, admin, agent, scripts, sh, add, until, done, tidied } = await newProject();
    const failing = { check_command: 'touch litter; test -e fixed', max_attempts: 1 };
    const aside = 'git checkout -qb side; touch s; git add s; git commit -qm S; git checkout -q -';
    const failed = await add('Fail', [shell(`${aside}; echo f > f`)], failing);
    const reached: string[] = [];
    const note: Script = (call) => (reached.push('.'), stall('So far')(call));
    const cancelled = await add('Cancel', [
      shell('git init -q in; echo c > in/c; rm -rf .git'),
      note,
    ]);
    const deleted = await add('Delete', [shell('echo d > d'), note]);
    await eventually(() => reached.length === 2);
    const { branch } = await admin.get(path(deleted));
    await admin.patch(path(cancelled), { status: 'cancelled' });
    await admin.expect(204, 'DELETE', path(deleted));

    const kept = await Promise.all([failed, cancelled].map((task) => until(task, 'merge', /kept/)));
    await tidied();
    const names = [kept[0].branch, `${kept[0].branch}-aside`, kept[1].branch, branch];
    const listed = (await admin.get(`/api/projects/${id}/git/branches`)).items.map(({ name }) => name);
    assert.deepEqual(listed, ['main', ...names]);
    assert.equal(
      await sh(names.map((name) => `git diff --name-only main ${name}`).join(';')),
      'f\ns\nin/c\nd',
    );
    assert.match((await admin.get(`${path(failed)}/diff`)).diff, /\+f\n$/);

    // Its dependents would start without its work, and the board's check would be passed by.
    await admin.patch(`/api/agents/${agent.id}`, { tools: { tasks_update: 'allow' } });
    const complete = viaUseTool('tasks_update', { id: cancelled.id, status: 'completed' });
    const { result } = await done(await add('Pass', [callTools(complete)]));
    assert.match(result, /completes when its turn has ended and its work is merged/);

    await admin.patch(`/api/boards/${id}`, { worktrees: false });
    scripts[': Fail'] = [shell('mv f fixed')];
    await admin.expect(200, 'POST', `${path(failed)}/retry`);
    assert.equal((await done(failed)).merge, 'merged');
    assert.equal((await done(await add('Plain', [shell('touch plain')]))).merge, null);
    assert.equal(await sh('cat fixed; git status --short'), 'f\n?? plain');
  });

  it('ask a person who completes a task whether to merge it', async () => {
    const { admin, model, sh, add, until, done, tidied } = await newProject();
    const failing = { check_command: 'false', max_attempts: 1 };
    const good = await add('Good', [shell('touch good')], failing);
    const bad = await add('Bad', [shell('touch bad')], failing);
    const midway = await add('Midway', [shell('touch midway'), stall('So far')]);
    const next = await add('Next', [shell('ls')], { blocked_by: [good.id, bad.id, midway.id] });
    await Promise.all([good, bad].map((task) => until(task, 'merge', /kept/)));
    await model.call(5);

    const status = 'completed';
    assert.match(await admin.refused(409, 'PATCH', path(good), { status }), /not merged. Choose/);
    await admin.patch(path(good), { status, changes: 'merge', result: 'Fine.' });
    await admin.patch(path(midway), { status, changes: 'merge' });
    assert.equal((await admin.patch(path(bad), { status, changes: 'leave' })).merge, 'kept');
    assert.equal((await done(next)).result.trim(), 'a\nb\ngood\nmidway');
    assert.equal((await done(good)).result, 'Fine.');
    assert.equal(model.calls.length, 8);
    await tidied();
    assert.match(await sh('git branch'), /^\* main\n +task-WEB-2-\w+$/);

    await admin.patch(path(good), { status: 'queued' });
    assert.match((await until(good, 'status', /failed/)).error, /exited with 1/);
  });

  it('merge what a message adds while the task is landing', async () => {
    const { id, admin, scripts, sh, add, until, done, tidied } = await newProject();
    const task = await add('Early', [shell('touch early')], {
      check_command: 'until test -e ~/go; do sleep 0.05; done',
    });
    const { chat_id } = await until(task, 'status', /checking/);
    const holder = await stack.connect();
    await holder.query(`BEGIN; SELECT FROM graphs WHERE id = '${id}' FOR NO KEY UPDATE`);
    await sh('touch ~/go');
    await eventually(async () => (await sh('ls')).includes('early'));
    scripts['One more'] = [shell('touch late')];
    const chat = new Chat(admin, chat_id);
    await chat.ended((await chat.send('One more')).run_id);
    await holder.query('COMMIT');

    await done(task);
    await tidied();
    assert.equal(await sh('git ls-tree --name-only main; git branch'), 'a\nb\nearly\nlate\n* main');
  });

  it("wait for people's changes, and follow a branch that has been left", async () => {
    const { admin, sh, add, until, done } = await newProject('echo mine > a; rm b; echo mine > c');
    const task = await add('Edit', [shell('for name in a b c; do echo task > $name; done')]);
    const next = await add('Next', [shell('cat a; touch next')], { blocked_by: [task.id] });
    const waiting = await until(task, 'merge', /waiting/);
    assert.match(waiting.reason, /uncommitted changes in the project: a, b, c\./);
    const news = await admin.list('/api/notifications');
    assert.equal(news.filter(({ text }) => text.includes('cannot be merged yet')).length, 1);

    await sh('git checkout -q --detach');
    await until(task, 'reason', /branch checked out/);
    await sh('git checkout -qb other');
    const { result, target } = await done(next);
    assert.deepEqual([result.trim(), target], ['task', 'main']);
    assert.equal(await sh('cat a c; ls; git show main:b main:next'), 'mine\nmine\na\nc\ntask');
  });

  it('lose no nested repository that was added, no stash and no plan that is committed meanwhile', async () => {
    const { sh, add, until, done, tidied } = await newProject(
      'mkdir plans; echo draft > plans/a.md; echo mine > b; git stash -q',
    );
    const gate = new Gate();
    const task = await add('Nest', [
      shell(`for n in 1 2; do echo $n > a; git stash -q; done; echo edited > plans/a.md
        git init -q in; echo c > in/c; (cd in; git add c; git commit -qm C); git add .; git commit -qm In`),
      say('Added.'),
      (call) => gate.opened.then(() => shell('rm -rf in/.git')(call)),
    ]);
    await until(task, 'error', /in\/ holds a git repository of its own/);
    await sh('git add plans; git commit -qm Plan');
    gate.open();
    const { branch } = await done(task);
    await tidied();
    const aside = `${branch}-aside`;
    assert.equal(
      await sh(`cat in/c; git show ${aside}:plans/a.md ${aside}-2:a ${aside}-3:a; git branch | wc -l`),
      'c\nedited\n2\n1\n4',
    );
  });

  it('wait while their target is in a tree of `git worktree`, unless they change nothing', async () => {
    const { sh, add, until, done } = await newProject();
    const gate = new Gate();
    const edit = await add('Edit', [shell('echo task > a'), gate.hold()]);
    const idle = await add('Idle', [gate.hold()]);
    await Promise.all([edit, idle].map((task) => until(task, 'chat_id', /-/)));
    await sh('git checkout -qb other; git worktree add -q ~/linked main');
    gate.open();
    await done(idle);
    await until(edit, 'reason', /main is no longer checked out/);
    await sh('git worktree remove ~/linked');
    await done(edit);
  });

  it("leave tasks in the project's folder if its hashes are SHA-256", async () => {
    const { sh, add, done } = await newProject(
      'rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm First',
    );
    assert.equal((await done(await add('Plain', [shell('touch plain')]))).merge, null);
    assert.equal(await sh('git status --short'), '?? plain');
  });

  it('land once, though each service is killed, and a landing was cut short', async () => {
    const { admin, sh, add, done } = await newProject();
    const gate = new Gate();
    const check_command = 'touch litter .git/index.lock; test -e ~/go || sleep 60';
    const work = 'for name in a b c; do echo task > $name; done';
    const task = await add('Work', [shell(work), gate.hold()], { check_command });
    async function kill(daemon: string) {
      await stack.launcher.down(daemon);
      await stack.launcher.up(daemon);
      await stack.ready();
    }
    const sleepers = () => commandProcesses(stack, 'sleep').map(({ pid }) => pid);
    const newCheck = (old?: number) => eventually(() => sleepers().find((pid) => pid !== old));

    await eventually(async () => (await admin.get(`${path(task)}/diff`)).diff.includes('b/c'));
    await kill('chat-1');
    gate.open();
    const first = await newCheck();
    await kill('missions');
    await newCheck(first);

    // What git leaves if it is killed between the files: one written, one empty, one to go.
    const { branch } = await admin.get(path(task));
    await sh(`printf 'main %s %s' $(git rev-parse main ${branch}) > .git/covey-landing
      echo task > a; : > b; touch .git/index.lock ~/go`);
    await kill('sandbox');

    assert.equal((await done(task)).attempts, 1);
    assert.equal(
      await sh('cat a b c; git status --short; git log --format=%s'),
      'task\ntask\ntask\nWEB-1: Work\nFirst',
    );
  });

  it('show the same diff before, while and after a tree is put away', async () => {
    const { admin, add, tidied } = await newProject();
    const task = await add('Stop', [shell('echo new > a'), stall()]);
    const read = async () => (await admin.get(`${path(task)}/diff`)).diff;
    await eventually(async () => (await read()).includes('+new'));
    const diff = await read();

    let isGone = false;
    async function keepReading() {
      while (!isGone) assert.equal(await read(), diff);
    }
    const cancelling = admin.patch(path(task), { status: 'cancelled' }).then(tidied);
    await Promise.all([keepReading(), keepReading(), cancelling.finally(() => (isGone = true))]);
    assert.equal(await read(), diff);
  });

  it('wait for a sandbox that is down, and say so', async () => {
    const { admin, sh, add, until, done } = await newProject();
    const bare = await admin.create('/api/projects', { name: 'Bare' });
    const gate = new Gate();
    const ending = await add('End', [shell('touch ended'), gate.hold()]);
    await eventually(async () => (await admin.get(`${path(ending)}/diff`)).diff.includes('ended'));
    await stack.launcher.down('sandbox');
    gate.open();
    const tasks = [ending, await add('Begin', []), await add('Bare', [], { board_id: bare.id })];
    await Promise.all(tasks.map((task) => until(task, 'reason', /sandbox/)));
    await stack.launcher.up('sandbox');

    const ended = await Promise.all(tasks.map(done));
    assert.deepEqual(
      ended.map(({ merge, attempts }) => `${merge} ${attempts}`),
      ['merged 1', 'unchanged 1', 'null 1'],
    );
    assert.equal(await sh('git ls-files ended'), 'ended');
  });

  it("merge a wave's tasks before they are audited", async () => {
    const { id, admin, model, agent, sh } = await newProject();
    const tasks = [planned('A'), planned('B'), planned('C', { after: [1, 2] })];
    model.script = crew(tasks, {
      A: [shell('echo A > A')],
      B: [shell('echo B > B')],
      C: [shell('cat A B > C')],
    });
    const input = { agent_id: agent.id, project_id: id, title: 'Make', goal: 'All.', waves: {} };
    const mission = await admin.create('/api/missions', input);
    const read = () => admin.get(`/api/missions/${mission.id}`);
    await eventually(async () => (await read()).status === 'completed');
    assert.equal(await sh('git show main:C; git status --short'), 'A\nB');
    const audit = model.calls.find(({ question }) => question.includes('Audit wave 1'))!;
    assert.match(audit.question, /Scope: Only A.*\n\["A"\]\n.*Scope: Only B.*\n\["B"\]\n/s);
  });
});
