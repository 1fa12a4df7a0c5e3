// deploy/run as a child process, and the daemons that it supervises.

import assert from 'node:assert/strict';
import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { eventually, PATIENCE_MS } from './eventually.ts';
import { descendants, isAlive, signal } from './processes.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
/** The programs under test. `make test` names the sanitized build here. */
export const BIN = resolve(ROOT, process.env.COVEY_BIN ?? 'build/bin');

export type Env = Record<string, string | undefined>;

export const run = promisify(execFile);

/** Passes on only these variables, so that no provider key or DATABASE_URL reaches a test. */
export function cleanEnv(): Env {
  const kept = /^(PATH|HOME|LANG|TMPDIR|[A-Z]+SAN_(OPTIONS|SYMBOLIZER_PATH))$/;
  const passed = Object.entries(process.env).filter(([name]) => kept.test(name));
  // A test that sets COVEY_DOMAIN must name its own authority, or is refused at start.
  return { ...Object.fromEntries(passed), COVEY_ACME_URL: 'none' };
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Daemons are named storage, scheduler, sandbox, chat-1 (and so on), nginx, postgres and redis. */
export class Launcher {
  /** What it has printed, on either stream. */
  output = '';
  private readonly child: ChildProcess;

  constructor(
    private readonly home: string,
    env: Env,
  ) {
    // The kernel stops it if this process dies, so not even a killed test leaves a stack behind.
    this.child = spawn('setpriv', ['--pdeathsig', 'TERM', join(ROOT, 'deploy/run')], {
      env: { ...cleanEnv(), COVEY_HOME: home, COVEY_BIN: BIN, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    for (const stream of [this.child.stdout!, this.child.stderr!])
      stream.setEncoding('utf8').on('data', (text) => (this.output += text));
  }

  get pid() {
    return this.child.pid!;
  }

  get exited() {
    return this.child.exitCode !== null || this.child.signalCode !== null;
  }

  /** Waits until Covey is up or the launcher has given up, and says whether it is up. */
  async started() {
    const isUp = () => this.output.includes('Ctrl-C');
    await eventually(() => isUp() || this.exited, 'Covey to start', 3 * PATIENCE_MS).catch(
      () => {},
    );
    return isUp();
  }

  async stop() {
    if (this.exited) return;
    const processes = descendants(this.pid);
    for (const { pid } of processes) signal(pid, 'SIGCONT');
    this.child.kill('SIGTERM');
    try {
      await eventually(() => this.exited, 'Covey to stop');
    } catch (error) {
      for (const { pid } of descendants(this.pid)) signal(pid, 'SIGKILL');
      this.child.kill('SIGKILL');
      throw error;
    }
  }

  pidOf(daemon: string) {
    const pid = Number(readFileSync(join(this.home, 'run', daemon, 'supervise/pid'), 'utf8'));
    const isOurs = descendants(this.pid).some((process) => process.pid === pid);
    assert.ok(isOurs, `${daemon} is not running`);
    return pid;
  }

  /** Ends a daemon and waits until it has gone. Its supervisor then starts it again. */
  async kill(daemon: string, name: NodeJS.Signals = 'SIGKILL') {
    const pid = await eventually(() => this.pidOf(daemon), `${daemon} to run`);
    // nginx's workers go on answering for a moment, and would pass for its successor's.
    const workers = daemon === 'nginx' ? descendants(pid).map(({ pid }) => pid) : [];
    signal(pid, name);
    // Its first thread is a zombie while the others still hold its sockets, so wait for the reaping.
    await eventually(() => !existsSync(`/proc/${pid}`), `${daemon} to end`);
    await eventually(() => !workers.some(isAlive), 'its workers to end');
  }

  /** Ends a daemon, which stays down until up() is called. */
  async down(daemon: string, name: NodeJS.Signals = 'SIGKILL') {
    await eventually(() => this.pidOf(daemon), `${daemon} to run`);
    await this.sv('once', daemon);
    await eventually(async () => (await this.sv('status', daemon)).includes('want down'));
    await this.kill(daemon, name);
  }

  /** Stops every service, and leaves nginx, PostgreSQL and Redis running. */
  async downServices() {
    const root = join(this.home, 'run');
    const services = readdirSync(root).filter(
      (name) => existsSync(join(root, name, 'supervise')) && !/^(nginx|postgres|redis)$/.test(name),
    );
    await Promise.all(services.map((service) => this.down(service)));
  }

  async up(...daemons: string[]) {
    await this.sv('up', ...daemons);
  }

  /** Restarts a daemon as the manual says to, and fails if it does not stop. */
  async restart(daemon: string) {
    await this.sv('restart', daemon);
  }

  /** Suspends a daemon, and gives a function that lets it go on. */
  freeze(daemon: string) {
    const pid = this.pidOf(daemon);
    signal(pid, 'SIGSTOP');
    return () => signal(pid, 'SIGCONT');
  }

  private async sv(command: string, ...daemons: string[]) {
    const folders = daemons.map((daemon) => join(this.home, 'run', daemon));
    return (await run('sv', [command, ...folders])).stdout;
  }
}
