// Projects whose files and commands are on another host: by HTTPS, and through a real sshd.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { statSync, truncateSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { FakeEngine } from '../fakes/engine.ts';
import { callTools, stall } from '../fakes/scripts.ts';
import { Host, startRogue } from '../support/backends.ts';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, unique } from '../support/fixtures.ts';
import { freePort } from '../support/launcher.ts';
import { descendants, isAlive, signal } from '../support/processes.ts';
import { SANDBOX_KEY } from '../support/sandbox.ts';
import { useStack } from '../support/stack.ts';
import { parked, runTool, runTools, startTools, viaUseTool } from '../support/tools.ts';

describe('backends', () => {
  const env = { COVEY_SANDBOX_KEY: SANDBOX_KEY.repeat(2), COVEY_SANDBOX_FILE_MB: '3' };
  const stack = useStack({ env });
  const hosts = { remote: new Host(), ssh: new Host(), container: new Host() };
  const backends = Object.create(null);
  let remoteFields, sshFields, base;

  const add = (fields) => stack.admin.create('/api/backends', { name: unique('b'), ...fields });
  const check = ({ id }) => stack.admin.expect(200, 'POST', `/api/backends/${id}/check`);
  const problemOf = async (backend) => (await check(backend)).problem;
  const change = ({ id }, fields) => stack.admin.patch(`/api/backends/${id}`, fields);
  const newProject = (backend?) =>
    stack.admin.create('/api/projects', { name: unique('p'), backend_id: backend?.id });
  const save = (project, path = 'a') =>
    stack.admin.request('POST', `/api/folders/${project.id}/file`, { path, text: 'saved' });
  const open = (project, command?: string) =>
    stack.admin.create('/api/terminals', { project_id: project.id, command });
  const runIn = ({ id }, command: string) =>
    stack.admin.expect(200, 'POST', `/api/terminals/${id}/run`, { command });

  async function sceneOn(backend) {
    const project = await newProject(backend);
    const chat = await Chat.create(stack.admin, base.agent.id, { project_id: project.id });
    return { ...base, project, chat };
  }

  before(async () => {
    [remoteFields, sshFields] = await Promise.all([hosts.remote.serve({ COVEY_SANDBOX_OUTPUT_KB: '1' }), hosts.ssh.serveSsh()]);
    backends.remote = await add(remoteFields);
    backends.ssh = await add(sshFields);
    hosts.ssh.authorize(backends.ssh);
    base = await newScene(stack);
  });
  after(() => Promise.all(Object.values(hosts).map((host) => host.stop())));

  for (const kind of ['remote', 'ssh']) {
    it(`${kind}: has a project's commands, files and terminals, and isolates them`, async () => {
      const [host, backend] = [hosts[kind], backends[kind]];
      const scene = await sceneOn(backend);
      const { project } = scene;
      assert.deepEqual([project.backend_id, project.backend], [backend.id, backend.name]);

      const reach = `ls ${host.home}; env; exec 3<>/dev/tcp/127.0.0.1/${stack.port}`;
      const [, read, confined] = await runTools(
        scene,
        ['shell', { command: 'echo made far away > note' }],
        ['read_file', { path: 'note' }],
        ['shell', { command: reach }],
      );
      assert.match(read.text, /made far away/);
      assert.match(confined.text, /No such file[^]*Connection refused/);
      assert.doesNotMatch(confined.text, /COVEY_/);
      const folder = join(host.store(backend), project.id);
      assert.equal(readFileSync(join(folder, 'files/note'), 'utf8'), 'made far away\n');
      assert.ok(!existsSync(join(stack.folders, project.id)));

      await stack.admin.create(`/api/folders/${project.id}/upload?name=big`, Buffer.alloc(2e6, 1));
      assert.equal(readFileSync(join(folder, 'files/big')).length, 2e6);

      const terminal = await open(project);
      const { text, result } = await runIn(terminal, 'cat note; (exit 7)');
      assert.deepEqual([text.trim(), result.exit_code], ['made far away', 7]);

      await stack.admin.delete(`/api/projects/${project.id}`);
      assert.ok(!existsSync(folder));
    });
  }

  it('wakes a run that waits for a terminal elsewhere, and waits across backends', async () => {
    const scene = await sceneOn(backends.remote);
    const far = await open(scene.project, 'read -r');
    const near = await open(await newProject(), 'read -r');
    const runId = await startTools(scene, viaUseTool('terminal_wait', { ids: [far.id] }));
    await parked(scene.chat, runId);

    const ids = [near.id, far.id];
    const waiting = stack.admin.expect(200, 'POST', '/api/terminals/wait', { ids, count: 1 });
    await stack.admin.expect(204, 'POST', `/api/terminals/${far.id}/keys`, { keys: '\r' });
    await scene.chat.ended(runId);
    const statuses = (await waiting).items.map(({ status }) => status);
    assert.deepEqual(statuses, ['running', 'exited']);
    await stack.admin.delete(`/api/terminals/${near.id}`);
  });

  it("ssh: keeps this Covey's limits, outlives its services, and is started again", async () => {
    const scene = await sceneOn(backends.ssh);
    const large = await runTool(scene, 'shell', { command: 'head -c 4M /dev/zero >f; wc -c <f' });
    assert.match(large.text, RegExp(String(3 * 1024 * 1024)));

    const terminal = await open(scene.project);
    await runIn(terminal, 'kept=yes');
    const tunnels = descendants(stack.launcher.pidOf('chat-1'));
    assert.equal(tunnels.length, 1);
    await stack.launcher.restart('chat-1');
    await stack.ready();
    await eventually(() => !isAlive(tunnels[0].pid), 'the tunnel to end with its service');
    assert.match((await runIn(terminal, 'echo $kept')).text, /yes/);

    const pid = hosts.ssh.pid(backends.ssh);
    const sandbox = descendants(pid);
    signal(pid, 'SIGKILL');
    await eventually(() => !sandbox.some((child) => isAlive(child.pid)), 'its sandbox to end');
    await eventually(async () => (await save(scene.project, unique('f'))).status === 200);
    const { status } = await stack.admin.get(`/api/terminals/${terminal.id}`);
    assert.equal(status, 'exited');
  });

  it('ssh: trusts only the saved host key, and names what the host refuses', async () => {
    const backend = await add(sshFields);
    assert.match(await problemOf(backend), /refuses Covey's key/);
    hosts.ssh.authorize(backend);
    await change(backend, { host_key: await hosts.ssh.newKey('other') });
    assert.match(await problemOf(backend), /host's key is not the one that was saved/);
    assert.ok(!existsSync(join(hosts.ssh.state, backend.id)));
    await change(backend, { host_key: sshFields.host_key, program: '/no/covey-backend' });
    assert.match(await problemOf(backend), /not installed there/);

    await change(backend, { program: 'covey-backend' });
    await hosts.ssh.down();
    assert.match(await problemOf(backend), /Connection refused/);
    await hosts.ssh.serveSsh('AllowStreamLocalForwarding=no');
    assert.match(await problemOf(backend), /allow forwarding/);

    const pid = hosts.ssh.pid(backend);
    await stack.admin.delete(`/api/backends/${backend.id}`);
    await eventually(() => !isAlive(pid), 'its sandbox to stop');
    await hosts.ssh.down();
    await hosts.ssh.serveSsh();
    hosts.ssh.authorize(backends.ssh);
  });

  it('ssh: does not keep trying a login that was refused', async () => {
    const backend = await add(sshFields);
    hosts.ssh.authorize(backend);
    const project = await newProject(backend);
    hosts.ssh.authorize(backends.ssh);
    for (const until = Date.now() + 3000; Date.now() < until; await setTimeout(200))
      assert.equal((await save(project)).status, 503);
    const log = readFileSync(join(hosts.ssh.home, 'log'), 'utf8');
    assert.equal(log.match(/closed by authenticating user/g)?.length, 1, log);
    await stack.admin.delete(`/api/projects/${project.id}`);
    await stack.admin.delete(`/api/backends/${backend.id}?abandon=true`);
  });

  it('remote: needs its own key and fingerprint, and shows or stores no secret', async () => {
    const backend = await add({ ...remoteFields, key: 'k'.repeat(40) });
    assert.match(await problemOf(backend), /not the key that covey-backend show prints/);
    await change(backend, { key: remoteFields.key, fingerprint: `sha256//${'A'.repeat(43)}=` });
    assert.match(await problemOf(backend), /does not have the saved fingerprint/);
    await change(backend, { fingerprint: ` ${remoteFields.fingerprint} ` });
    assert.equal(await problemOf(backend), null);
    await stack.admin.delete(`/api/backends/${backend.id}`);

    const shown = JSON.stringify(await stack.admin.list('/api/backends'));
    const stored = JSON.stringify(await stack.sql('SELECT * FROM backends'));
    for (const text of [shown, stored, stack.logs()])
      assert.doesNotMatch(text, RegExp(`${remoteFields.key}|PRIVATE KEY`));
  });

  it("remote: has this Covey's limit on output, and not its own", async () => {
    const { text } = await runTool(await sceneOn(backends.remote), 'shell', { command: 'yes' });
    assert.match(text, /output limit of 4.0\sMiB/);
  });

  it('refuses bad settings by name', async () => {
    for (const [fields, cause] of [
      [{ ...remoteFields, key: env.COVEY_SANDBOX_KEY }, /key must not be this server's/],
      [{ ...remoteFields, url: 'http://127.0.0.1:1' }, /Without TLS/],
      [{ ...remoteFields, fingerprint: undefined }, /fingerprint is required/],
      [{ ...remoteFields, image: 'a' }, /image is not a setting/],
      [{ ...sshFields, host: '-oProxyCommand=true' }, /host must be/],
      [{ ...sshFields, program: 'a; b' }, /program must be/],
      [{ ...sshFields, host_key: 'SHA256:abc' }, /not its fingerprint/],
      [{ kind: 'container', url: 'tcp://127.0.0.1:1' }, /authority must be/],
      [{ kind: 'container', url: 'unix:///a', image: '../info' }, /image must be/],
    ] as const)
      assert.match(
        await stack.admin.refused(422, 'POST', '/api/backends', { name: 'bad', ...fields }),
        cause,
      );
  });

  it('container: needs a rootless engine and the image, and shows the engine no key', async () => {
    const engine = new FakeEngine(hosts.container);
    const url = await engine.listen(join(stack.home, '..'));
    const backend = await add({ kind: 'container', url, port: await freePort() });
    assert.match(await problemOf(backend), /runs as root on Covey's own server/);
    assert.deepEqual(engine.calls, ['GET /version', 'GET /v1.47/info']);
    engine.securityOptions = ['name=rootless'];
    assert.match(await problemOf(backend), /no image named covey-backend/);

    engine.hasImage = true;
    assert.equal(await problemOf(backend), null);
    const shown = JSON.stringify(engine.container);
    assert.match(shown, /COVEY_SANDBOX_FILE_MB=3/);
    assert.doesNotMatch(shown, /_KEY=|PRIVATE KEY/);
    await stack.admin.delete(`/api/backends/${backend.id}`);
    assert.equal(engine.container, undefined);
    engine.close();
  });

  it("remote: turns a stranger away without waiting for their body", async () => {
    const headers = { 'content-length': 50_000_000 };
    const options = { method: 'POST', headers, rejectUnauthorized: false };
    const upload = request(`https://${remoteFields.url}/sandbox/store`, options);
    upload.on('error', () => {}).flushHeaders();
    const [response] = await once(upload, 'response', { signal: AbortSignal.timeout(10_000) });
    assert.equal(response.statusCode, 401);
    upload.destroy();
  });

  it('takes no more from a host than it has asked for, and none of it on trust', async () => {
    const rogue = await startRogue(hosts.container.home);
    const backend = await add(rogue.fields);
    const scene = await sceneOn(backend);
    const shell = async (fields = {}) =>
      (await runTool(scene, 'shell', { command: ':', ...fields })).text;
    for (rogue.answer of [`{}\n${'x'.repeat(6e6)}`, `[${'[],'.repeat(4e5)}0]\n`])
      assert.match(await shell(), /more than it was asked for/);

    // Parsed, each of these would take over 200 bytes.
    const dense = `\n[${'{},'.repeat(1e6)}0]`;
    rogue.answer = `{"output_bytes":${dense.length}}\n${dense}`;
    const peakKib = () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${stack.launcher.pidOf('chat-1')}/status`, 'utf8'))![1]);
    const before = peakKib();
    await stack.admin.refused(503, 'GET', `/api/projects/${scene.project.id}/git/status`);
    assert.ok(peakKib() - before < 100 * 1024);

    const refusal = '\n{"error":"No.","code":1000000000}';
    rogue.answer = `{"output_bytes":${refusal.length}}\n${refusal}`;
    await stack.admin.refused(409, 'GET', `/api/projects/${scene.project.id}/git/status`);
    const pid = stack.launcher.pidOf('chat-1');
    await shell({ background: true });
    assert.equal(stack.launcher.pidOf('chat-1'), pid);
    await stack.admin.delete(`/api/projects/${scene.project.id}`);
    await stack.admin.delete(`/api/backends/${backend.id}?abandon=true`);
  });

  it('is chosen by those it is open to, for good, and cannot be deleted while in use', async () => {
    const member = await newPerson(stack);
    const { id, name, open_to } = backends.remote;
    assert.equal(open_to, 'admins');
    await change(backends.ssh, { open_to: 'everyone' });
    const seen = (await member.list('/api/backends')).map((b) => [b.id, b.settings]);
    assert.deepEqual(seen, [[backends.ssh.id, null]]);
    await member.refused(404, 'POST', '/api/projects', { name: 'no', backend_id: id });

    await change(backends.remote, { open_to: 'everyone' });
    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: member.token });
    const project = await cli.json('projects', 'create', 'mine', '--backend-id', name);
    assert.equal(project.backend_id, id);
    await member.refused(422, 'PATCH', `/api/projects/${project.id}`, { backend_id: id });
    assert.match(await stack.admin.refused(409, 'DELETE', `/api/backends/${id}`), /Projects have/);
  });

  it('backs up the files on backends, restores them, and replaces none', async () => {
    const archive = join(hosts.remote.home, 'all.backup');
    const odd = `$'-a b\\n\\xff '`;
    const fill = `mkdir -p d/empty; echo hi >d/${odd}; ln -s /etc link; chmod 555 d
      seq 1500000 >${odd}; chmod 500 ./${odd}; touch -d @9 ./${odd}`;
    const describe = `find . -mindepth 1 -printf '%p %y %m %Ts %l\\n' | sort | md5sum
      cat ./${odd} d/${odd} | md5sum; echo $(find . -printf .)`;
    const shell = async (scene, command) => (await runTool(scene, 'shell', { command })).text;
    const [lost, live] = [await sceneOn(backends.remote), await sceneOn(backends.ssh)];
    await shell(lost, fill);
    const before = await shell(lost, describe);
    assert.match(before, /^\.{6}$/m);
    await shell(live, 'echo old >note');

    // The operator's shell has other limits, and must not restart a sandbox over that.
    const limits = { COVEY_SANDBOX_SECONDS: '77' };
    const pid = hosts.ssh.pid(backends.ssh);
    await stack.operate(['backup', '--no-secrets', archive], limits);
    const doctor = await stack.operate(['doctor'], limits).catch((failed) => failed);
    assert.match(doctor.stdout, /ok +backends +Commands can run on every one/);
    assert.equal(hosts.ssh.pid(backends.ssh), pid);
    assert.match((await stack.operate(['restore', archive])).stderr, /--backend NAME/);

    await shell(lost, 'chmod -R u+w .; find . -mindepth 1 -delete');
    await shell(live, 'echo new >note');
    for (const { name } of [backends.remote, backends.ssh])
      await stack.operate(['restore', archive, '--backend', name, '--yes']);
    assert.equal(await shell(lost, describe), before);
    assert.match(await shell(live, 'cat note restored-*/note'), /new\nold/);
    await shell(lost, 'chmod -R u+w .');
  });

  it("backs up a project's home, and the work of a task that is not merged", async () => {
    const archive = join(hosts.remote.home, 'work.backup');
    const scene = await sceneOn(backends.remote);
    const shell = async (command) => (await runTool(scene, 'shell', { command })).text;
    await shell('git init -q; echo first >a; git add a; git commit -qm A; echo setting >~/.rc');
    const { model, agent } = await newScene(stack);
    const steps = [callTools(['shell', { command: 'echo draft >a' }]), stall()];
    model.script = (call) => steps.shift()!(call);
    const fields = { board_id: scene.project.id, agent_id: agent.id, status: 'queued' };
    await stack.admin.create('/api/tasks', { title: 'Draft', ...fields });
    await eventually(() => steps.length === 0, 'the draft');

    await stack.operate(['backup', '--no-secrets', archive]);
    await shell('find . ~ -mindepth 1 -delete');
    await stack.operate(['restore', archive, '--backend', backends.remote.name, '--yes']);
    assert.match(await shell('cat a ~/.rc restored-*/a'), /first\nsetting\ndraft/);

    // The tree goes between two pieces of a long file. Each command sets its folder's mode.
    const folder = join(hosts.remote.store(backends.remote), scene.project.id);
    const tree = join(folder, readdirSync(folder).find((name) => name.startsWith('files-'))!);
    writeFileSync(join(tree, 'long'), '');
    truncateSync(join(tree, 'long'), 2 ** 32);
    const backup = stack.operate(['backup', '--no-secrets', `${archive}.2`]);
    const changes = new Set();
    await eventually(() => changes.add(statSync(tree).ctimeMs).size > 3, 'the first pieces');
    renameSync(tree, join(folder, 'removed'));
    await backup;
    const { stderr } = await stack.operate(['restore', `${archive}.2`, '--backend', backends.remote.name, '--yes']);
    assert.match(stderr, /Only some files of the task[^]*The files of the home/);
    await stack.admin.delete(`/api/projects/${scene.project.id}`);
  });

  it('fails a backup, and the doctor, by the name of a backend that is down', async () => {
    await newProject(backends.remote);
    await hosts.remote.down();
    const archive = join(hosts.remote.home, 'most.backup');
    const lacks = RegExp(`LACKS files of the backend ${backends.remote.name}`);
    await assert.rejects(stack.operate(['backup', '--no-secrets', archive]), lacks);
    assert.match((await stack.operate(['restore', archive])).stderr, lacks);
    const stdout = RegExp(`failure +backends +${backends.remote.name}`);
    await assert.rejects(stack.operate(['doctor']), { stdout });

    await stack.admin.request('POST', '/api/backups');
    const status = () => stack.admin.get('/api/backup-schedule');
    await eventually(async () => lacks.test((await status()).problem));
    await hosts.remote.serve();
  });

  it('shows no empty folders on a host that has lost the files', async () => {
    await newProject(backends.remote);
    const store = hosts.remote.store(backends.remote);
    renameSync(store, `${store}.away`);
    assert.match(await problemOf(backends.remote), /does not hold/);
    renameSync(`${store}.away`, store);
  });

  it('runs nothing where it cannot isolate, and removes files once it is back', async () => {
    const [host, backend] = [hosts.remote, backends.remote];
    const scene = await sceneOn(backend);
    await eventually(async () => (await save(scene.project)).status === 200);
    await host.down();
    const refusal = '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2; exit 1\n';
    writeFileSync(join(host.bin, 'bwrap'), refusal, { mode: 0o755 });
    await host.serve();

    assert.match(await problemOf(backend), /No permissions to create new namespace/);
    await stack.admin.refused(503, 'POST', '/api/projects', { name: 'no', backend_id: backend.id });
    assert.ok((await runTool(scene, 'shell', { command: 'touch here' })).is_error);
    assert.ok(!existsSync(join(stack.folders, scene.project.id)));
    assert.equal((await save(await newProject())).status, 200);
    const { findings } = await stack.admin.get('/api/health/report');
    const finding = findings.find(({ summary }) => summary.startsWith(backend.name));
    assert.deepEqual([finding.check, finding.state], ['backends', 'failure']);

    await host.down();
    await stack.admin.delete(`/api/projects/${scene.project.id}`);
    const folder = join(host.store(backend), scene.project.id);
    assert.ok(existsSync(folder));
    rmSync(join(host.bin, 'bwrap'));
    await host.serve();
    await stack.sql(`UPDATE discarded_folders SET created_at = '-infinity'`); // skips their wait
    await eventually(() => !existsSync(folder), 'the files to be removed');
  });
});
