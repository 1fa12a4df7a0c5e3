// `make run` and the launcher behind it: starting, supervising, stopping and refusing.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { describe, it, type TestContext } from 'node:test';
import { Gate } from '../fakes/scripts.ts';
import { open, read } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newScene } from '../support/fixtures.ts';
import { cleanEnv, freePort, Launcher, ROOT, type Env } from '../support/launcher.ts';
import { descendants, isAlive, signal } from '../support/processes.ts';
import { useStack } from '../support/stack.ts';

const DAEMONS = ['nginx', 'postgres', 'redis', 'storage', 'scheduler', 'missions', 'connectors-1', 'sandbox', 'chat-1'];
const BUILD_MS = 600_000;

const newFolder = () => fs.mkdtempSync(join(tmpdir(), 'covey-test-'));
const remove = (folder: string) => fs.rmSync(folder, { recursive: true, force: true });
const health = async (url: string) => (await read(await open(`${url}/api/health`))).status;

/** A file of /proc/PID, or nothing if the process has just ended. */
function about(pid: number, file: string) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** Starts a launcher on a new home, unless env names one. */
async function launch(t: TestContext, env: Env) {
  const home = newFolder();
  const launcher = new Launcher(home, { COVEY_PORT: String(await freePort()), ...env });
  t.after(() => launcher.stop().finally(() => remove(home)));
  return launcher;
}

async function refusal(t: TestContext, env: Env) {
  const launcher = await launch(t, env);
  assert.equal(await launcher.started(), false, launcher.output);
  return eventually(() => /Covey cannot start: .*/.exec(launcher.output)?.[0]);
}

describe('make run', () => {
  for (const stop of ['SIGINT', 'SIGTERM'] as const) {
    it(`serves from an awkward home, and leaves nothing after ${stop} to its group`, async (t) => {
      const parent = newFolder();
      const home = join(parent, "Ada's data; 100% née", 'long'.repeat(40));
      const port = await freePort();
      const make = spawn('make', ['run'], {
        cwd: ROOT,
        env: { ...cleanEnv(), COVEY_HOME: relative(ROOT, home), COVEY_PORT: String(port) },
        detached: true,
      });
      const closed = once(make, 'close');
      t.after(async () => {
        signal(-make.pid!, 'SIGTERM');
        await closed;
        remove(parent);
      });
      let output = '';
      for (const stream of [make.stdout, make.stderr]) stream.on('data', (s) => (output += s));

      await eventually(() => output.includes('Ctrl-C') || make.exitCode, 'make run', BUILD_MS);
      assert.match(output, new RegExp(`link: http://127.0.0.1:${port}/setup#\\S+`));
      assert.equal(await health(`http://127.0.0.1:${port}`), 200);

      const processes = descendants(make.pid!);
      const names = processes.map(({ name }) => name);
      for (const name of ['nginx', 'postgres', 'redis-server', 'covey-chat'])
        assert.ok(names.includes(name), `${name} should descend from make`);

      signal(-make.pid!, stop);
      await closed;
      assert.equal(output.includes('Covey is stopping.'), stop === 'SIGINT');
      assert.deepEqual(
        processes.filter(({ pid }) => isAlive(pid)),
        [],
      );
      const log = fs.readFileSync(join(home, 'log/postgres/current'), 'utf8');
      assert.match(log, /database system is shut down\n$/);
    });
  }
});

describe('a running Covey', () => {
  const providerKey = 'sk-from-the-environment';
  const stack = useStack({
    firstStart: true,
    env: { OPENAI_API_KEY: providerKey, COVEY_DRAIN_MS: '20000' },
  });
  const processes = () => descendants(stack.launcher.pid);

  it('runs only its supervisors as root', () => {
    const asRoot = processes().filter(({ pid }) => /^Uid:\s+0\s/m.test(about(pid, 'status')));
    assert.deepEqual(
      asRoot.filter(({ name }) => name !== 'runsv'),
      [],
    );
  });

  it('keeps secrets out of command lines, logs and other programs', async () => {
    const keyFile = join(stack.home, 'master.key');
    const masterKey = fs.readFileSync(keyFile, 'utf8');
    assert.match(masterKey, /^[0-9a-f]{64}$/);
    assert.equal(fs.statSync(keyFile).mode & 0o077, 0);
    assert.equal(fs.statSync(join(stack.home, 'run')).mode & 0o077, 0);

    const others = processes().filter(({ name }) => !/^(runsv|covey-)/.test(name));
    const visible = [
      stack.launcher.output,
      stack.logs(),
      ...processes().map(({ pid }) => about(pid, 'cmdline')),
      ...others.map(({ pid }) => about(pid, 'environ')),
    ].join('\n');
    for (const secret of [masterKey, providerKey, stack.admin.password])
      assert.ok(!visible.includes(secret));
  });

  it('has a durable Unicode database, and no port for it or for Redis', async () => {
    const [settings] = await stack.sql(
      `SELECT current_setting('fsync') AS fsync, current_setting('listen_addresses') AS addresses,
              lower('ÉЖ') AS lowered`,
    );
    assert.deepEqual(settings, { fsync: 'on', addresses: '', lowered: 'éж' });
    assert.equal(await stack.redis('CONFIG', 'GET', 'port'), 'port\n0');
  });

  for (const daemon of DAEMONS) {
    it(`replaces ${daemon} after kill -9, with none of its children left`, async () => {
      const old = stack.launcher.pidOf(daemon);
      const children = descendants(old);
      await stack.launcher.kill(daemon);
      await eventually(() => stack.launcher.pidOf(daemon) !== old);
      await eventually(() => children.every(({ pid }) => !isAlive(pid)));
      await stack.ready();
    });
  }

  it('replaces a killed supervisor, and its daemon', async () => {
    const old = stack.launcher.pidOf('nginx');
    signal(processes().find(({ pid }) => pid === old)!.parent, 'SIGKILL');
    await eventually(() => !isAlive(old) && stack.launcher.pidOf('nginx'));
    await stack.ready();
  });

  it('leaves no worker of a killed nginx that is to stay down', async (t) => {
    t.after(() => stack.launcher.up('nginx').then(() => stack.ready()));
    const workers = descendants(stack.launcher.pidOf('nginx'));
    assert.notEqual(workers.length, 0);
    await stack.launcher.down('nginx');
    await eventually(() => workers.every(({ pid }) => !isAlive(pid)));
  });

  it('lets a reply finish before it stops the databases', async () => {
    const { model, chat } = await newScene(stack);
    const gate = new Gate();
    model.next(gate.hold('first ', 'rest'));
    const { run_id } = await chat.send('Hello');
    await eventually(() => model.calls.length === 1);

    const scheduler = stack.launcher.pidOf('scheduler');
    const restarted = stack.restart();
    await eventually(() => !isAlive(scheduler));
    gate.open();
    await restarted;
    assert.equal((await chat.reply(run_id)).text, 'first rest');
  });

  for (const whole of [true, false]) {
    it(`starts with its data after kill -9 of ${whole ? 'everything' : 'the launcher'}`, async () => {
      const { chat } = await newScene(stack);
      await chat.ask('Remember me');
      const old = processes();
      for (const { pid } of [stack.launcher, ...(whole ? old : [])]) signal(pid, 'SIGKILL');
      await eventually(() => stack.launcher.exited);

      await stack.restart();
      assert.ok(old.every(({ pid }) => !isAlive(pid)));
      assert.deepEqual(await chat.texts(), ['Remember me', 'You said: Remember me']);
      await chat.ask('The provider key still opens');
    });
  }

  it('lends its databases to a second Covey, which then starts none', async (t) => {
    // Under root, the second's daemons run as a user who could not reach the sockets.
    for (const folder of ['.', 'run']) fs.chmodSync(join(stack.home, folder), 0o711);
    const path = join(stack.home, 'run/sockets');
    const port = await freePort();
    const second = await launch(t, {
      COVEY_PORT: String(port),
      DATABASE_URL: `postgresql://covey@/covey?host=${path}`,
      REDIS_URL: `unix://${path}/redis.sock`,
      COVEY_MASTER_KEY: fs.readFileSync(join(stack.home, 'master.key'), 'utf8'),
    });
    assert.ok(await second.started(), second.output);

    const me = await read(await open(`http://127.0.0.1:${port}/api/me`, 'GET', stack.admin.headers));
    assert.equal(me.body.id, stack.admin.id);
    assert.ok(descendants(second.pid).every(({ name }) => !/postgres|redis/.test(name)));
  });

  it('is unharmed by a start that wants its home or its port', async (t) => {
    const before = DAEMONS.map((daemon) => stack.launcher.pidOf(daemon));
    assert.match(await refusal(t, { COVEY_HOME: stack.home }), /in use by another Covey/);
    assert.match(await refusal(t, { COVEY_PORT: String(stack.port) }), /Port \d+ is already in/);
    assert.deepEqual(
      DAEMONS.map((daemon) => stack.launcher.pidOf(daemon)),
      before,
    );
    assert.equal(await health(stack.url), 200);
  });
});

describe('a start that cannot work', () => {
  const bad = {
    COVEY_PORT: '70000',
    COVEY_LISTEN: '127.0.0.1; root /',
    COVEY_TRUSTED_PROXIES: '10.0.0.0/8, 10.0.0.0/33',
    COVEY_CHAT_COPIES: 'two',
    COVEY_MASTER_KEY: 'too short',
    SSL_CERT_FILE: '/nonexistent.pem',
  };
  for (const [name, value] of Object.entries(bad)) {
    it(`names a bad ${name}`, async (t) => {
      assert.match(await refusal(t, { [name]: value }), new RegExp(name));
    });
  }

  it('ends even if a supervisor misses the first request to stop', async (t) => {
    const programs = newFolder();
    t.after(() => remove(programs));
    const deafAtFirst = `#!/bin/bash
      trap 'missed=1' TERM
      while [[ $1 == */nginx && -z $missed ]]; do sleep 0.1; done
      PATH=\${PATH#*:} exec runsv "$1"`;
    fs.writeFileSync(join(programs, 'runsv'), deafAtFirst, { mode: 0o755 });
    const env = { COVEY_MASTER_KEY: 'too short', PATH: `${programs}:${process.env.PATH}` };
    assert.match(await refusal(t, env), /COVEY_MASTER_KEY/);
  });

  it('leaves alone a folder that holds other things', async (t) => {
    const home = newFolder();
    t.after(() => remove(home));
    fs.writeFileSync(join(home, 'run'), 'mine');
    assert.match(await refusal(t, { COVEY_HOME: home }), /holds other files/);
    assert.equal(fs.readFileSync(join(home, 'run'), 'utf8'), 'mine');
  });

  it('makes no new master key for an old database', async (t) => {
    const home = newFolder();
    t.after(() => remove(home));
    fs.mkdirSync(join(home, 'postgres'));
    assert.match(await refusal(t, { COVEY_HOME: home }), /master\.key is missing/);
  });
});
