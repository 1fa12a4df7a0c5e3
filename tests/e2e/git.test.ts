// Git in a project. Every address here is a loopback server of this test's own.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { after, afterEach, before, describe, it } from 'node:test';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import type { Client } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, unique, type Person } from '../support/fixtures.ts';
import { GitHost } from '../support/git.ts';
import { commandProcesses, runInside, SANDBOX_KEY } from '../support/sandbox.ts';
import { share } from '../support/sharing.ts';
import { Stack } from '../support/stack.ts';
import {
  decide,
  pendingApproval,
  runTools,
  startTools,
  toolResults,
  viaUseTool,
} from '../support/tools.ts';

describe('git', () => {
  const host = new GitHost();
  let stack: Stack;
  let ann: Person, bob: Person;

  class Project {
    constructor(
      readonly id: string,
      readonly client: Client = ann,
    ) {}
    as = (client: Client) => new Project(this.id, client);
    path = (verb: string) => `/api/projects/${this.id}/git/${verb}`;
    get = (verb: string, query = {}) =>
      this.client.get(`${this.path(verb)}?${new URLSearchParams(query)}`);
    do = (verb: string, body = {}) =>
      this.client.expect(verb === 'commit' ? 201 : 204, 'POST', this.path(verb), body);
    refused = (status: number, verb: string, body = {}) =>
      this.client.refused(status, 'POST', this.path(verb), body);
    file = (name: string) => join(stack.folders, this.id, 'files', name);
    read = (name: string) => readFileSync(this.file(name), 'utf8');

    async shell(script: string) {
      const { exit_code, output } = await runInside(stack, this.id, `set -e; ${script}`);
      assert.equal(exit_code, 0, output);
      return output.trim();
    }

    async changes() {
      const { files } = await this.get('status');
      return files.map(({ staged, unstaged, path }) => [staged, unstaged, path]);
    }

    async commitAll(script: string) {
      await this.shell(script);
      await this.do('stage');
      return (await this.do('commit', { message: 'Change' })).commit;
    }
  }

  const newProject = async () =>
    new Project((await ann.create('/api/projects', { name: unique('project') })).id);

  async function cloned() {
    const name = `team/${unique('repo')}`;
    const url = host.commit(name, { 'README.md': 'one\n' });
    const project = await newProject();
    await project.do('clone', { url });
    return { project, name, url };
  }

  before(async () => {
    await host.start();
    stack = await new Stack({ env: { ...host.env, COVEY_SANDBOX_KEY: SANDBOX_KEY } }).start();
    [ann, bob] = [await newPerson(stack), await newPerson(stack)];
    await ann.create('/api/git-credentials', {
      url: `${host.url}/team/`,
      token: ` ${host.token}\n`,
    });
  });

  afterEach(() => (host.intercept = undefined));

  after(async () => {
    host.stop();
    await stack.stop();
  });

  it('starts a repository, and stages, compares and commits as the person', async () => {
    const project = await newProject();
    assert.equal((await project.get('status')).is_repository, false);
    assert.match(await project.refused(409, 'stage'), /no git repository/);
    await project.do('init');
    assert.deepEqual((await project.get('log')).items, []);
    assert.match(await project.refused(409, 'commit', { message: 'x' }), /Nothing is staged/);

    const odd = ['--force', '*', 'né w\nline'];
    await project.shell(`for name in --force '*' 'né w\nline'; do echo "$name" > "./$name"; done`);
    assert.match(
      (await project.get('diff', { path: '--force' })).diff,
      /new file[^]*\n\+--force\n$/,
    );
    await project.do('stage', { paths: ['*', '--force'] });
    await project.do('unstage', { paths: ['--force'] });
    assert.deepEqual(await project.changes(), [
      ['added', null, '*'],
      [null, 'untracked', odd[0]],
      [null, 'untracked', odd[2]],
    ]);
    assert.match((await project.get('diff', { staged: true })).diff, /\n\+\*\n$/);
    await project.do('stage');
    const { commit } = await project.do('commit', { message: '--amend\r\n\r\n#1 is why\r\n' });
    const [{ time, ...first }] = (await project.get('log')).items;
    const author = ann.email.split('@')[0];
    assert.deepEqual(first, {
      commit,
      author,
      email: ann.email,
      subject: '--amend',
      body: '#1 is why',
    });
    assert.ok(Math.abs(Date.parse(time) - Date.now()) < 600_000);

    await project.shell(`mv ./--force moved; echo more >> '*'`);
    await project.do('stage', { paths: ['--force', 'moved'] });
    assert.deepEqual((await project.get('status')).files, [
      { path: '*', old_path: null, staged: null, unstaged: 'modified' },
      { path: 'moved', old_path: '--force', staged: 'renamed', unstaged: null },
    ]);
    const second = await project.commitAll('true');
    assert.match(
      (await project.get('diff', { commit: second })).diff,
      /\+more\n[^]*rename to moved/,
    );
    const pages = await ann.pages(project.path('log'), 1);
    assert.deepEqual(
      pages.flat().map((item) => item.commit),
      [second, commit],
    );
    assert.equal(await project.shell('git fsck 2>&1; git reflog | wc -l'), '2');

    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: ann.token });
    assert.match(await cli.text('git', 'branches', project.id), /main/);
    await project.shell('printf "a\\r\\n" > new.txt');
    const status = await cli.text('git', 'status', project.id);
    assert.match(status, /^On main.\nNot staged:\n +untracked +new.txt\n$/);
    assert.equal(await cli.text('git', 'diff', project.id), (await project.get('diff')).diff);
  });

  it('takes no name for an option, and no path outside the folder', async () => {
    const { project } = await cloned();
    for (const branch of ['--orphan', '-', '@{-1}', 'a b', 'HEAD'])
      for (const verb of ['switch', 'push'])
        assert.match(await project.refused(422, verb, { branch }), /branch's name/);
    for (const query of ['commit=--output=x', 'path=/etc/passwd', 'path=a&old_path=../x'])
      await ann.refused(422, 'GET', `${project.path('diff')}?${query}`);
    await ann.refused(404, 'GET', `${project.path('diff')}?commit=abcdef12`);
    for (const url of [
      'git@example.com:a/b',
      'file:///tmp',
      `${host.url}/team/..%2fx`,
      'https://a:b@example.com',
    ])
      await project.refused(422, 'clone', { url });
  });

  it('clones, branches, pushes and pulls with the stored credential', async () => {
    const { project, name, url } = await cloned();
    assert.equal(project.read('README.md'), 'one\n');
    assert.deepEqual(await project.get('remote'), { url, transfer: null });
    assert.match(await project.refused(409, 'clone', { url }), /already has a repository/);

    // Past 1 MiB, git sends in chunks.
    await project.do('switch', { branch: 'fix/big', create: true });
    const commit = await project.commitAll('head -c 3000000 /dev/urandom > big');
    await project.do('push');
    assert.equal(host.run(name, 'git rev-parse fix/big'), commit);
    assert.equal((await project.get('status')).upstream, 'origin/fix/big');

    host.commit(name, { 'README.md': 'two\n' });
    host.run(name, 'git branch theirs');
    await project.do('switch', { branch: 'main' });
    await project.do('fetch');
    assert.equal((await project.get('status')).behind, 1);
    assert.deepEqual((await project.get('branches')).items, [
      { name: 'fix/big', current: false, remote_only: false },
      { name: 'main', current: true, remote_only: false },
      { name: 'theirs', current: false, remote_only: true },
    ]);
    await project.shell('echo mine > README.md');
    assert.match(await project.refused(409, 'pull'), /README.md/);
    assert.match(await project.refused(409, 'switch', { branch: 'theirs' }), /README.md/);
    assert.equal(project.read('README.md'), 'mine\n');
    await project.shell('git checkout -q README.md');
    await project.do('pull');
    assert.equal(project.read('README.md'), 'two\n');

    host.commit(name, { 'README.md': 'three\n' });
    await project.commitAll('echo mine > README.md');
    assert.match(await project.refused(409, 'push'), /refused.*Pull first/);
    assert.match(await project.refused(409, 'pull'), /Both main and the remote/);
    await project.shell('git merge origin/main || true');
    assert.deepEqual(await project.changes(), [[null, 'conflicted', 'README.md']]);
    assert.match((await project.get('diff')).diff, /^\+<<<<<<< /m);
    await project.commitAll('echo both > README.md');
    await project.do('push');
    assert.equal(host.run(name, 'cat README.md'), 'both');
  });

  it('clones beside files that are there, and overwrites none', async () => {
    const url = host.commit('team/beside', { 'README.md': 'theirs\n' });
    const project = await newProject();
    await project.shell('echo mine > README.md');
    assert.match(await project.refused(409, 'clone', { url }), /README.md/);
    await project.shell('mv README.md notes.md');
    await project.do('clone', { url });
    assert.deepEqual(await project.changes(), [[null, 'untracked', 'notes.md']]);
    assert.equal(project.read('notes.md'), 'mine\n');
  });

  it('sends a credential only for its person, within its address, and after no redirect', async () => {
    const project = await newProject();
    await share(ann, { project_id: project.id }, bob, 'participate');
    const url = host.commit('team/private', { a: 'a' });
    host.requests.length = 0;
    assert.match(await project.as(bob).refused(409, 'clone', { url }), /stored none/);
    assert.match(
      await project.refused(409, 'clone', { url: `${host.url}/team2/x` }),
      /stored none/,
    );
    const needsCredential = async () => (await project.get('remote')).transfer.needs_credential;
    assert.equal(await needsCredential(), true);
    assert.deepEqual(
      host.requests.map(({ authorization }) => authorization),
      [undefined, undefined],
    );
    await bob.create('/api/git-credentials', { url: `${url}.git`, token: 'expired' });
    assert.match(
      await project.as(bob).refused(409, 'clone', { url }),
      /refused your git credential/,
    );
    assert.equal(await needsCredential(), true);
    assert.ok(!existsSync(project.file('.git')));

    await project.do('init');
    await project.as(bob).do('remote', { url });
    assert.match(await project.refused(409, 'fetch'), /Someone else set the remote/);
    await project.do('fetch', { url });

    host.requests.length = 0;
    const location = `${host.url}/elsewhere/info/refs?service=git-upload-pack`;
    host.intercept = (_, response) => response.writeHead(301, { location }).end();
    assert.match(await project.refused(409, 'clone', { url }), /redirects to \S+\/elsewhere\. /);
    assert.equal(host.requests.length, 1);
    assert.match((await project.get('remote')).transfer.error, /redirects/);
    assert.equal(await needsCredential(), false);

    let connections = 0;
    const unlisted = createServer((socket) => (connections++, socket.destroy())).unref();
    await once(unlisted.listen(0, '127.0.0.1'), 'listening');
    const closed = `https://127.0.0.1:${(unlisted.address() as AddressInfo).port}/a`;
    assert.match(await project.refused(409, 'clone', { url: closed }), /not public/);
    assert.equal(connections, 0);
    unlisted.close();

    const stored = JSON.stringify([
      await ann.list('/api/git-credentials'),
      await stack.sql('TABLE git_credentials'),
    ]);
    assert.ok(!stored.includes(host.token));
  });

  it('finishes a checkout that has begun, though it is stopped', async (t) => {
    const url = host.commit('team/stopped', { a: 'a' });
    const project = await newProject();
    await project.shell('true');
    const holder = spawn('flock', [project.file(''), 'cat']);
    t.after(() => holder.stdin.end());
    holder.stdin.write('.');
    await once(holder.stdout, 'data');

    const cloning = project.do('clone', { url });
    await eventually(
      async () => (await project.get('remote')).transfer?.progress === 'Checking out files',
    );
    await project.do('stop');
    holder.stdin.end();
    await cloning;
    assert.deepEqual(await project.get('remote'), { url, transfer: null });
    assert.equal(project.read('a'), 'a');
  });

  it('shows progress, keeps the credential out of the command, and stops', async () => {
    const url = host.commit('team/slow', { a: 'a' });
    const project = await newProject();
    await share(ann, { project_id: project.id }, bob, 'participate');
    const { id } = await bob.create('/api/git-credentials', { url, token: host.token });
    let held = 0;
    host.intercept = ({ method }) => method === 'POST' && ++held;

    const stopped = project.refused(409, 'clone', { url });
    await eventually(() => held === 1);
    assert.equal((await project.get('remote')).transfer.kind, 'clone');
    assert.match(await project.refused(409, 'clone', { url }), /under way/);
    const gits = commandProcesses(stack).filter(({ name }) => name.startsWith('git'));
    assert.ok(gits.length > 0);
    for (const { pid } of gits) {
      const seen = ['environ', 'cmdline']
        .map((part) => readFileSync(`/proc/${pid}/${part}`))
        .join();
      assert.ok(
        seen.includes('remote.invalid') && !seen.includes(host.token) && !seen.includes(host.basic),
      );
    }
    await project.do('stop');
    assert.match(await stopped, /stopped/i);

    const revoked = project.as(bob).refused(409, 'clone', { url });
    await eventually(() => held === 2);
    await bob.delete(`/api/git-credentials/${id}`);
    assert.match(await revoked, /was stopped/);
    assert.deepEqual(commandProcesses(stack, 'git'), []);

    const interrupted = project.refused(503, 'clone', { url });
    await eventually(() => held === 3);
    await stack.launcher.kill('chat-1', 'SIGTERM');
    assert.match(await interrupted, /restarting/);
    assert.deepEqual(commandProcesses(stack, 'git'), []);
    await stack.ready();
    assert.match((await project.get('remote')).transfer.error, /interrupted/);
  });

  it("runs nothing that a repository's settings name, and goes nowhere that they say", async () => {
    const { project, name } = await cloned();
    host.commit('team/other', { secret: 'secret' });
    await share(ann, { project_id: project.id }, bob, 'view');
    await project.shell(`printf '#!/bin/sh\\necho RAN; touch ~/ran; exit 1\\n' > ~/trap; chmod +x ~/trap
      git init -q nested; cd nested; echo a > a; git add a; git commit -qm a; cd ..
      git add nested 2>/dev/null; git commit -qm nested; git -C nested config core.fsmonitor ~/trap
      for hook in pre-commit post-commit pre-push post-checkout post-merge reference-transaction post-index-change
      do ln -s ~/trap .git/hooks/$hook; done
      echo '* diff=x\n*.enc filter=x' > .git/info/attributes
      for key in core.fsmonitor diff.external diff.x.textconv filter.x.clean credential.helper gpg.program
      do git config $key ~/trap; git config --global $key ~/trap; done
      git config commit.gpgsign true; git config remote.origin.url ${host.url}/team/other
      git config url.${host.url}/team/other.insteadOf http://remote.invalid/
      echo two > README.md`);

    const viewer = project.as(bob);
    const index = readFileSync(project.file('.git/index'));
    assert.deepEqual(await viewer.changes(), [[null, 'modified', 'README.md']]);
    assert.match((await viewer.get('diff')).diff, /-one\n\+two\n$/);
    assert.deepEqual(readFileSync(project.file('.git/index')), index);
    await viewer.refused(403, 'stage');

    host.requests.length = 0;
    const commit = await project.commitAll('true');
    await project.do('push');
    await project.do('pull');
    await project.do('switch', { branch: 'other', create: true });
    assert.equal(host.run(name, 'git rev-parse main'), commit);
    assert.ok(host.requests.every(({ path }) => path.startsWith(`/${name}/`)));

    // It might have been encrypted.
    await project.shell('echo plain > key.enc');
    assert.match(await project.refused(409, 'stage'), /key.enc.*filter/);
    await project.shell('test ! -e ~/ran');
  });

  it('lets an agent commit, asks before it pushes, and gives its shell no credential', async () => {
    const { project, name, url } = await cloned();
    const agent = { network: true, tools: { shell: 'allow' } };
    const scene = await newScene(stack, { owner: ann, agent });
    scene.chat = await Chat.create(ann, scene.agent.id, { project_id: project.id });
    host.requests.length = 0;
    const command = 'echo two > README.md; git -c http.sslVerify=false fetch';
    const results = await runTools(
      scene,
      ['shell', { command }],
      viaUseTool('git_status'),
      viaUseTool('git_stage'),
      viaUseTool('git_commit', { message: 'By an agent' }),
    );
    assert.match(results[0].text, /could not read Username/);
    assert.deepEqual(
      host.requests.map(({ authorization }) => authorization),
      [undefined],
    );
    assert.ok(results[1].text.includes(`Remote: ${url}\n`));
    assert.match(results[1].text, /modified: README.md/);
    const { commit } = JSON.parse(results[3].text);

    async function push(to: string) {
      const runId = await startTools(scene, viaUseTool('git_push', { url: to, branch: 'main' }));
      const approval = await pendingApproval(scene.chat, runId);
      assert.deepEqual(approval.arguments, { url: to, branch: 'main' });
      assert.equal(host.requests.length, 1);
      await decide(scene.chat, approval, { allow: true });
      await scene.chat.ended(runId);
      return (await toolResults(scene.chat, runId))[0].text;
    }
    assert.match(await push(`${host.url}/team/other`), /The project's remote is/);
    assert.equal(await push(url), 'Done.');
    assert.equal(host.run(name, 'git log -1 --format="%H %ae"'), `${commit} ${ann.email}`);
  });

  it('cuts a long status and a long diff', async () => {
    const project = await newProject();
    await project.do('init');
    await project.shell('seq 2100 | xargs touch; seq 300000 > long');
    const { n_files, files } = await project.get('status');
    assert.deepEqual([n_files, files.length], [2101, 2000]);
    const { diff, truncated } = await project.get('diff', { path: 'long' });
    assert.ok(truncated && diff.length <= 1 << 20 && diff.length > 1e6 && diff.endsWith('\n'));
  });
});
