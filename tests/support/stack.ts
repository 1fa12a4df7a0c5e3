// A real Covey in a temporary home, with everything that a test needs to look inside it.

import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before } from 'node:test';
import pg from 'pg';
import { FakeModel, type FakeOptions } from '../fakes/model.ts';
import { Client, open, read } from './client.ts';
import { copyCluster } from './cluster.ts';
import { Contract } from './contract.ts';
import { eventually } from './eventually.ts';
import { Person, personInsertion } from './fixtures.ts';
import { BIN, cleanEnv, freePort, Launcher, run, type Env } from './launcher.ts';
import { Listener } from './listener.ts';
import { watchMemory } from './memory.ts';

const ADMIN = { email: 'admin@example.com', password: 'the admin password' };
const LARGE_OUTPUT = { maxBuffer: Infinity };
/** For all of a stack's processes together, over its life. Only `make test-limits` sets it. */
const MEMORY_CAP_MIB = Number(process.env.MEMORY_CAP_MIB);

export interface StackOptions {
  /** With false, nobody exists yet and the stack has a setupLink. */
  admin?: boolean;
  env?: Env;
  /** With true, Covey makes its own cluster, master key and admin, and PostgreSQL syncs to disk. */
  firstStart?: boolean;
}

export class Stack {
  home = '';
  port = 0;
  launcher!: Launcher;
  nobody!: Client;
  admin!: Person;
  private readonly fakes: FakeModel[] = [];
  private readonly connections: pg.Client[] = [];
  private endWatch?: ReturnType<typeof watchMemory>;

  constructor(private readonly options: StackOptions = {}) {}

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  get setupLink() {
    return /http\S+\/setup#\S+/.exec(this.launcher.output)?.[0];
  }

  /** The name of its store, while it has only one. */
  get store() {
    return readdirSync(join(this.home, 'folders'))[0];
  }

  get folders() {
    return join(this.home, 'folders', this.store);
  }

  async start() {
    this.home = mkdtempSync(join(tmpdir(), 'covey-test-'));
    if (!this.options.firstStart) await this.prepareHome();
    // Something else may take a free port before nginx does.
    do this.port = await freePort();
    while (!(await this.launch()) && this.launcher.output.includes(`Port ${this.port} is already`));
    await this.connectClient();
    if (MEMORY_CAP_MIB) this.endWatch = watchMemory(() => this.launcher.pid);
    if (this.options.admin !== false)
      this.admin = await Person.logIn(this.nobody, ADMIN.email, ADMIN.password);
    return this;
  }

  /** Stops everything gracefully and starts it again on the same data. */
  async restart(env: Env = {}) {
    await this.launcher.stop();
    await this.launch(env);
    await this.connectClient();
  }

  /** Fails if a service crashed, leaked or answered 500, or memory passed its cap; then keeps the home. */
  async stop() {
    const memory = this.endWatch?.();
    Listener.closeAll();
    for (const fake of this.fakes) fake.stop();
    await Promise.all(this.connections.map((connection) => connection.end()));
    await this.launcher.stop();
    const faults = this.faults();
    assert.ok(faults.length === 0, `The logs in ${this.home} show:\n${faults.join('\n')}`);
    if (memory) {
      const finding = `The stack took ${memory.peak} MiB of the ${MEMORY_CAP_MIB} allowed`;
      assert.ok(memory.peak <= MEMORY_CAP_MIB, finding);
      console.log(finding);
    }
    if (!process.env.COVEY_KEEP_HOME) rmSync(this.home, { recursive: true });
  }

  /** Waits until every part answers again. */
  async ready() {
    await eventually(() => this.nobody.get('/api/health'), 'Covey to be healthy');
  }

  /** Starts a fake model that stops with the stack. */
  async fakeModel(options?: FakeOptions) {
    const fake = await FakeModel.start(options);
    this.fakes.push(fake);
    return fake;
  }

  /** Opens a database connection of the test's own, for holding a lock or a transaction. */
  async connect() {
    const connection = new pg.Client({ ...this.database, port: 5432, ssl: false });
    connection.on('error', () => {}); // a test may kill the server; a query would still fail
    await connection.connect();
    this.connections.push(connection);
    return connection;
  }

  async sql(text: string, ...values: unknown[]) {
    const connection = await this.connect();
    return (await connection.query(text, values).finally(() => connection.end())).rows;
  }

  async dump() {
    const { host, user, database } = this.database;
    const flags = ['--host', host, '--port', '5432', '--username', user, database];
    return (await run('pg_dump', flags, LARGE_OUTPUT)).stdout;
  }

  /** Runs one of the commands for the server, such as `covey backup`. Rejects if it fails. */
  operate(words: string[], env: Env = {}) {
    const options = { env: { ...cleanEnv(), COVEY_HOME: this.home, ...env } };
    return run(join(BIN, 'covey'), words, options);
  }

  async resetLink(email: string) {
    return (await this.operate(['reset-link', email])).stdout.trim();
  }

  async redis(...command: string[]) {
    const flags = ['-e', '-s', join(this.sockets, 'redis.sock')];
    return (await run('redis-cli', [...flags, ...command], LARGE_OUTPUT)).stdout.trim();
  }

  async dumpRedis() {
    await this.redis('CONFIG', 'SET', 'rdbcompression', 'no', 'repl-diskless-sync-delay', '0');
    return this.redis('--rdb', '-');
  }

  /** What one daemon has logged, or all of them. */
  logs(daemon?: string) {
    return this.logBytes(daemon).toString();
  }

  logBytes(daemon?: string) {
    const root = join(this.home, 'log');
    const daemons = readdirSync(root).filter((name) => existsSync(join(root, name, 'current')));
    const files = (daemon ? [daemon] : daemons).flatMap((name) =>
      readdirSync(join(root, name)).map((file) => join(root, name, file)),
    );
    return Buffer.concat(files.sort().map((file) => readFileSync(file)));
  }

  private get sockets() {
    return join(this.home, 'run/sockets');
  }

  private get database() {
    return { host: this.sockets, user: 'covey', database: 'covey' };
  }

  private async prepareHome() {
    const admin = await personInsertion('Admin', 'admin', ADMIN.email, ADMIN.password);
    await copyCluster(this.home, this.options.admin === false ? [] : [admin]);
  }

  private launch(env: Env = {}) {
    const admin = { COVEY_ADMIN_EMAIL: ADMIN.email, COVEY_ADMIN_PASSWORD: ADMIN.password };
    this.launcher = new Launcher(this.home, {
      COVEY_PORT: String(this.port),
      ...(this.options.admin !== false && admin),
      ...this.options.env,
      ...env,
    });
    return this.launcher.started();
  }

  private async connectClient() {
    assert.ok(await this.launcher.started(), `Covey did not start:\n${this.launcher.output}`);
    const { status, text } = await read(await open(`${this.url}/api/openapi.json`));
    assert.equal(status, 200, 'nginx should serve build/openapi.json');
    this.nobody = new Client(this.url, Contract.of(text));
  }

  private faults() {
    const root = join(this.home, 'log');
    if (!existsSync(root)) return [];
    const reports = readdirSync(root)
      .filter((name) => name.startsWith('sanitizer.'))
      .map((name) => readFileSync(join(root, name), 'utf8').slice(0, 5000));
    const alarming =
      /Sanitizer|runtime error:|assertion.*failed|"level":"error"|failed with 500|"status":500\b/;
    const lines = this.logs().split('\n');
    return [...reports, ...lines.filter((line) => alarming.test(line))].slice(0, 10);
  }
}

/** Gives a stack that runs for the tests of the enclosing describe(). */
export function useStack(options?: StackOptions) {
  const stack = new Stack(options);
  before(() => stack.start());
  after(() => stack.stop());
  return stack;
}
