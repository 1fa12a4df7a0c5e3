// Terminals: through the API, the agents' tools, /mcp and the CLI.

import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { before, describe, it } from 'node:test';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import type { Client } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range } from '../support/fixtures.ts';
import { commandProcesses } from '../support/sandbox.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import {
  parked,
  pendingApproval,
  runTools,
  startTools,
  toolResults,
  viaUseTool,
} from '../support/tools.ts';

const MIB = 1024 * 1024;

/**
 * A program like a coding agent's. It starts slowly, throws away what was typed meanwhile, submits
 * only on an Enter that comes in a read of its own, and draws the paste in a box of one word a line.
 */
const TUI = String.raw`exec python3 -c '
import os, sys, termios, time, tty
time.sleep(.3); tty.setraw(0, termios.TCSAFLUSH); os.write(1, b"\x1b[?2004h"); time.sleep(.1)
pasted = b""
while (keys := os.read(0, 99999)) != b"\r": pasted += keys
for word in pasted[6:-6].split(): os.write(1, "│ ".encode() + word + b"\r\n")
os.write(1, ascii(pasted).encode() + b"\r\nsubmitted\r\n"); os.read(0, 1)
for byte in "\x1b[1m⏺ ALL_\x1b[0mDONE\r\n".encode(): os.write(1, bytes([byte]))
os.read(0, 1)'`;

const IOCTLS = String.raw`python3 -c '
import ctypes, errno, os
libc = ctypes.CDLL(None, use_errno=True)
for request in 0x5412, 0x5412 + 2**32, 0x541C, 0x5423:
    libc.syscall({"x86_64": 16, "aarch64": 29}[os.uname().machine], 0, ctypes.c_ulong(request), b"x\0\0\0")
    print(errno.errorcode[ctypes.get_errno()])'`;

class Terminal {
  readonly path: string;
  constructor(
    readonly client: Client,
    readonly id: string,
  ) {
    this.path = `/api/terminals/${id}`;
  }

  get = () => this.client.get(this.path);
  log = (query = {}) => this.client.get(`${this.path}/log?${new URLSearchParams(query)}`);
  post = (verb: string, body = {}) => this.client.expect(200, 'POST', `${this.path}/${verb}`, body);
  run = (command: string, fields = {}) => this.post('run', { command, ...fields });
  type = (keys: string) => this.client.expect(204, 'POST', `${this.path}/keys`, { keys });
  shows = (text: string) => eventually(async () => (await this.log()).text.includes(text), text);
  ended = () =>
    eventually(async () => {
      const record = await this.get();
      return record.status === 'exited' && record;
    });

  async finished() {
    const body = { ids: [this.id] };
    return (await this.client.expect(200, 'POST', '/api/terminals/wait', body)).items[0];
  }
}

describe('terminals', () => {
  const stack = useStack({ env: { COVEY_SANDBOX_TERMINALS: '80' } });
  let project, bob;
  before(async () => {
    project = await newProject();
    bob = await newPerson(stack);
  });

  const newProject = (owner: Client = stack.admin) => owner.create('/api/projects', { name: 'P' });
  async function open(fields = {}, client: Client = stack.admin) {
    const { id } = await client.create('/api/terminals', { project_id: project.id, ...fields });
    return new Terminal(client, id);
  }
  /** Orphans are looked for every few seconds, and whenever any terminal ends. */
  async function orphaned(terminal: Terminal) {
    await open({ command: 'true' });
    return (await terminal.ended()).reason;
  }
  async function agentScene(agent = {}, owner: Client = stack.admin) {
    const scene = await newScene(stack, { agent, owner });
    const chat = await Chat.create(owner, scene.agent.id, { project_id: project.id });
    const use = async (name: string, args = {}) =>
      (await runTools({ ...scene, chat }, viaUseTool(`terminal_${name}`, args)))[0];
    return { ...scene, chat, use };
  }

  it('runs a command on a pty, and misses nothing of one that ends at once', async () => {
    const command = String.raw`tty; stty size; pwd; printf '\e]0;t\a\e[31mé\e[0m\n'; exit 3`;
    const terminal = await open({ command, columns: 90, rows: 20 });
    const { status, exit_code, reason, result } = await terminal.finished();
    assert.deepEqual([status, exit_code, reason, result.by], ['exited', 3, null, 'exit']);

    const whole = await terminal.log({ offset: '' });
    assert.equal(whole.text, '/dev/pts/0\n20 90\n/project\né\n');
    assert.match((await terminal.log({ format: 'raw' })).text, /\r\n.\]0;t..\[31mé/);
    assert.doesNotMatch((await terminal.log({ format: 'screen' })).text, /0;t/);

    const bytes = range(whole.next_offset).map((offset) => terminal.log({ offset, max_bytes: 1 }));
    assert.equal((await Promise.all(bytes)).map(({ text }) => text).join(''), whole.text);
    assert.match(
      await stack.admin.refused(422, 'GET', `${terminal.path}/log?offset=9999999999`),
      /past the end/,
    );
    await stack.admin.refused(409, 'POST', `${terminal.path}/keys`, { keys: 'x' });
  });

  it('gives each command in a shell its true exit code, and only its own output', async () => {
    const shell = await open();
    const outcome = async (command: string) => {
      const { text, result } = await shell.run(command);
      return [text, result.exit_code];
    };
    assert.deepEqual(await outcome('cd /tmp; x=kept; (exit 7)'), ['', 7]);
    await shell.type('half a line');
    assert.deepEqual(await outcome('echo "$x!x"\r\npwd # it\'s'), ['kept!x\n/tmp\n', 0]);
    assert.equal((await outcome('echo "unclosed'))[1], 2);
    assert.deepEqual(await outcome(`echo ${'a'.repeat(9000)} | wc -c`), ['9001\n', 0]);

    assert.deepEqual(await outcome('history'), ['', 0]);

    // The last command's result does not pass for this one's.
    const asking = await shell.run('read -p "Na"me: n; echo hi $n; false', { wait_seconds: 0 });
    assert.equal(asking.result, null);
    assert.equal((await shell.get()).result, null);
    await shell.shows('Name:');
    await shell.post('send', { text: 'Ann', ready_seconds: 0 });
    assert.equal((await shell.finished()).result.exit_code, 1);

    await shell.run('sleep 600', { wait_seconds: 0 });
    await eventually(() => commandProcesses(stack, 'sleep').length === 1);
    await shell.type('\x03');
    assert.equal((await shell.finished()).result.exit_code, 130);

    await shell.client.expect(204, 'POST', `${shell.path}/size`, { columns: 50, rows: 10 });
    assert.deepEqual(await outcome('stty size'), ['10 50\n', 0]);
    const { result } = await shell.run('covey-done --failed no luck; sleep 600');
    assert.deepEqual([result.by, result.exit_code, result.message], ['done', 1, 'no luck']);

    const closed = await shell.post('close');
    assert.deepEqual([closed.status, closed.reason], ['exited', 'Closed on request.']);
    assert.deepEqual(commandProcesses(stack, 'sleep'), []);
    await shell.shows('hi Ann');
  });

  it('pastes only once a slow program is ready, and submits with an Enter of its own', async () => {
    const tui = await open({ command: TUI });
    const text = 'Work.\x1b[201~\r\nThen\x03 stop\x1b[20\x1b[201~1~';
    await tui.post('send', { text, ready_seconds: 30 });
    await tui.shows(String.raw`b'\x1b[200~Work.\nThen stop[201~\x1b[201~'`);
    await tui.shows('submitted');
    await tui.post('close');
  });

  it('takes no echo for the marker, even wrapped, and finds one that comes in pieces', async () => {
    const tui = await open({ command: TUI });
    await tui.post('send', { text: 'Then print ALL_DONE', marker: 'ALL_DONE', ready_seconds: 30 });
    await tui.shows('submitted');
    await tui.shows('\n│ ALL_DONE\n');
    assert.equal((await tui.get()).result, null);

    await tui.type('g');
    await tui.shows('⏺ ALL_DONE\n'); // before the wait begins
    assert.equal((await tui.finished()).result.by, 'marker');
    await tui.post('close');

    const cat = await open({ command: 'cat' });
    const send = (status: number, body: object) =>
      stack.admin.refused(status, 'POST', `${cat.path}/send`, { ready_seconds: 0, ...body });
    await cat.post('send', { text: 'Print OVER', marker: 'OVER', ready_seconds: 0 });
    await cat.shows('Print OVER\nPrint OVER\n');
    assert.equal((await cat.get()).result, null);
    assert.match(await send(422, { text: 'OVER it', marker: 'OVER' }), /echo/);
    assert.match(await send(422, { text: 'Print\nOVER', marker: 'OVER' }), /echo/);
    assert.match(await send(413, { text: 'x'.repeat(5000) }), /4095 bytes/);
    await cat.post('close');
  });

  it('keeps the last MiB, says what was dropped, and still finds a marker before that', async () => {
    const command = `echo SEEN; head -c ${3 * MIB} /dev/zero | tr '\\0' x; echo -n end`;
    const terminal = await open({ command, marker: 'SEEN' });
    assert.equal((await terminal.ended()).result.by, 'marker');
    const log = await terminal.log({ max_bytes: MIB });
    assert.deepEqual([log.dropped_bytes, log.next_offset], [2 * MIB + 9, 3 * MIB + 9]);
    assert.equal(log.text, 'x'.repeat(MIB - 3) + 'end');
  });

  it('gives no way out: no injected keys, other terminals or descriptors of ours', async () => {
    const terminal = await open({ command: `${IOCTLS}; ls -m /dev/pts /proc/self/fd` });
    await terminal.ended();
    assert.equal(
      (await terminal.log()).text,
      `${'EPERM\n'.repeat(4)}/dev/pts:\n0, ptmx\n\n/proc/self/fd:\n0, 1, 2, 3\n`,
    );
  });

  it("follows the project's rights, also in a read that is waiting", async () => {
    const own = await newProject(bob);
    const bobs = await open({ project_id: own.id, command: 'cat' }, bob);
    await stack.admin.refused(404, 'GET', `${bobs.path}/log`);

    const subject = { project_id: own.id };
    const git = await open({ ...subject, command: 'git var GIT_AUTHOR_IDENT' }, bob);
    await git.shows(`${bob.email.split('@')[0]} <${bob.email}>`);

    await share(bob, subject, stack.admin, 'participate');
    const guests = await open({ ...subject, command: 'cat' });
    await share(bob, subject, stack.admin, 'view');
    await stack.admin.refused(403, 'POST', `${bobs.path}/keys`, { keys: 'x' });
    await stack.admin.refused(403, 'POST', '/api/terminals', subject);
    assert.match(await orphaned(guests), /may no longer work/);

    const reading = stack.admin.refused(404, 'GET', `${bobs.path}/log?wait_seconds=30`);
    await stack.admin.get(bobs.path);
    await share(bob, subject, stack.admin, 'none');
    await bobs.type('secret');
    await reading;

    await bob.delete(`/api/projects/${own.id}`);
    assert.deepEqual(commandProcesses(stack, 'cat'), []);
  });

  it('lets an outside agent drive a fleet over /mcp, where no wait stalls the rest', async () => {
    async function call(name: string, args: object) {
      const params = { name: `terminals_${name}`, arguments: args };
      const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
      const { content, isError } = (await bob.expect(200, 'POST', '/mcp', request)).result;
      return isError ? content[0].text : JSON.parse(content[0].text);
    }
    const fields = { project_id: (await newProject(bob)).id, command: 'read n; exit $n' };
    const ids = (await Promise.all(range(10).map(() => call('create', fields)))).map((t) => t.id);
    assert.match(await call('create', fields), /a person or a project may have 10/);

    // More than the service has threads for requests. Each waits on one of the sandbox's.
    const tasks = `/proc/${stack.launcher.pidOf('sandbox')}/task`;
    const resting = readdirSync(tasks).length;
    const waits = range(50).map(() => call('wait', { ids, count: 1 }));
    await eventually(() => readdirSync(tasks).length >= resting + 35, 'the calls to wait');
    await call('send', { id: ids[4], text: '9', ready_seconds: 0 });
    for (const { items } of await Promise.all(waits))
      assert.deepEqual(
        items.map(({ exit_code }) => exit_code),
        range(10).map((i) => (i === 4 ? 9 : null)),
      );
    await Promise.all(ids.map((id) => call('close', { id })));
  });

  it('gives a new terminal neither the id nor the result of one that has ended', async () => {
    const fields = { name: 'worker', marker: 'OVER' };
    const first = await open({ ...fields, command: 'echo OVER' });
    assert.equal((await first.ended()).result.by, 'marker');
    await stack.admin.delete(first.path);

    const next = await open({ ...fields, command: 'echo up; cat' });
    await next.shows('up');
    assert.notEqual(next.id, first.id);
    assert.deepEqual([(await next.get()).result, (await next.log()).text], [null, 'up\n']);
    await next.post('close');
  });

  it('records an end that nobody asks about, and goes on with the run that waited', async () => {
    const scene = await agentScene();
    const terminal = await open({ command: 'cat' });
    const runId = await startTools(scene, viaUseTool('terminal_wait', { ids: [terminal.id] }));
    await parked(scene.chat, runId);
    process.kill(commandProcesses(stack, 'cat')[0].pid, 'SIGKILL');

    await scene.chat.ended(runId);
    assert.match((await toolResults(scene.chat, runId))[0].text, /exited\. Exit code 137/);
    assert.deepEqual(await stack.sql("SELECT id FROM terminals WHERE status = 'running'"), []);
  });

  it("holds agents to their shell's policy and network, and out of people's shells", async () => {
    const { use, agent, chat, model } = await agentScene();
    const ran = await use('run', { command: 'echo ${http_proxy:-offline}; exit 5' });
    assert.match(ran.text, /^offline\n\[Terminal \S+ Exit code 5\.\]$/);
    assert.match((await use('list')).text, /exited\. Exit code 5/);

    const mine = await open({ command: 'echo ready; cat' });
    assert.match((await use('read', { id: mine.id, wait_seconds: 30 })).text, /^ready/);
    assert.match((await use('keys', { id: mine.id, keys: 'x' })).text, /someone else's/);
    const [operation] = await runTools(
      { chat, model },
      viaUseTool('terminals_send', { id: mine.id, text: 'x' }),
    );
    assert.match(operation.text, /turned off/);
    await mine.post('close');

    const change = (fields: object) => stack.admin.patch(`/api/agents/${agent.id}`, fields);
    await change({ network: true, tools: { shell: 'allow' } });
    const { terminal_id: id } = (await use('create')).details;
    assert.match((await use('run', { id, command: 'echo $http_proxy' })).text, /^http:/);
    await change({ network: false, tools: { shell: 'off', terminal_run: 'allow' } });
    assert.match((await use('run', { id, command: 'true' })).text, /turned off/);
    assert.match(await orphaned(new Terminal(stack.admin, id)), /no longer has the network/);

    await change({ tools: { shell: 'ask' } });
    const runId = await startTools({ chat, model }, viaUseTool('terminal_create'));
    assert.equal((await pendingApproval(chat, runId)).tool, 'terminal_create');
  });

  it('is attached to from the CLI', async () => {
    await (await open({ name: 'work' })).post('close');
    const terminal = await open({ name: 'work' });
    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: stack.admin.token });
    const failed = await cli.exits(1, ['terminals', 'run', 'work', 'echo 2 failed; (exit 3)']);
    assert.equal(failed.stdout, '2 failed\n');
    assert.match(failed.stderr, /exited with code 3/);
    const { name } = await stack.admin.get(`/api/projects/${(await terminal.get()).project_id}`);
    await cli.text('files', 'list', name);
    await terminal.run(String.raw`printf '\e]52;c;%s\a' $((6*111)); echo be''fore`);
    const attached = cli.atTerminal('terminal', 'attach', 'work');
    await attached.sees('before');
    // Keys that are typed during the replay are dropped with the terminal's replies to it.
    await eventually(() => attached.child.stdin.write('_') && attached.stdout.endsWith('_'));
    attached.child.stdin.write('\x15echo é$((6*7))\r');
    await attached.answer('é42', '\x1d');
    assert.equal((await attached.ended).status, 0);
    assert.doesNotMatch(attached.stdout, /c;666/);

    const piped = await cli.exits(1, ['terminal', 'attach', terminal.id], 'exit 4\r');
    assert.match(piped.stdout, /^é42$/m);
    assert.match(piped.stderr, /exited with code 4/);
  });

  it('misses no end that comes while the chat service is down, and ends with its chat', async () => {
    const scene = await agentScene();
    const { terminal_id: id } = (await scene.use('create')).details;
    const terminal = new Terminal(stack.admin, id);
    const command = 'sleep 600; echo finished; (exit 6)';
    assert.match((await scene.use('run', { id, command, wait_seconds: 0 })).text, /Not finished/);
    const runId = await startTools(scene, viaUseTool('terminal_wait', { ids: [id] }));
    assert.equal((await parked(scene.chat, runId)).waiting_for, 'terminals');

    await stack.launcher.down('chat-1');
    process.kill((await eventually(() => commandProcesses(stack, 'sleep')[0])).pid, 'SIGKILL');
    await stack.launcher.up('chat-1');
    await stack.ready();
    await scene.chat.ended(runId);
    const [result] = await toolResults(scene.chat, runId);
    assert.match(result.text, /running\. Exit code 6\.\nKilled\nfinished\n$/);

    await stack.admin.delete(`/api/chats/${scene.chat.id}`);
    assert.ok(await orphaned(terminal));
  });

  it('is lost with the sandbox, and wakes whoever waited for it', async () => {
    const scene = await agentScene();
    const terminal = await open({ command: 'echo up; cat' });
    const runId = await startTools(scene, viaUseTool('terminal_wait', { ids: [terminal.id] }));
    await parked(scene.chat, runId);
    await stack.launcher.kill('sandbox');

    await scene.chat.ended(runId);
    assert.match((await toolResults(scene.chat, runId))[0].text, /exited\. +Lost/);
    const { status, exit_code, result } = await terminal.get();
    assert.deepEqual([status, exit_code, result.by], ['exited', null, 'lost']);
    assert.equal((await terminal.log({ offset: 4 })).status, 'exited');
    assert.deepEqual(await stack.admin.list('/api/terminals?status=running'), []);
  });

  it('closes one that is idle', async () => {
    await stack.restart({ COVEY_SANDBOX_TERMINAL_IDLE_SECONDS: '1' });
    assert.match((await (await open()).ended()).reason, /Closed after 1 s/);
  });
});
