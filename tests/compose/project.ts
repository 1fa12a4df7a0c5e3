// A Compose project in a folder of its own, as after a fresh clone. It serves as a Stack for the
// fixtures, which need only its address, its admin and its fakes.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { FakeModel, type FakeOptions } from '../fakes/model.ts';
import { Client, open, read } from '../support/client.ts';
import { Contract } from '../support/contract.ts';
import { eventually } from '../support/eventually.ts';
import { Person, unique } from '../support/fixtures.ts';
import { freePort, ROOT, run, type Env } from '../support/launcher.ts';
import { Listener } from '../support/listener.ts';
import { Stack } from '../support/stack.ts';

export const ADMIN = { email: 'ada@example.com', password: 'a password for containers' };
export const START_MS = 180_000;

// Compose prefers a variable to .env, so no setting of the caller's may get through.
const engineEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) =>
    /^(PATH|HOME|DOCKER_.*|IMAGE_PREFIX|(DEBIAN|POSTGRES|REDIS)_IMAGE)$/.test(name),
  ),
);

export async function docker(...words: string[]) {
  return (await run('docker', words, { env: engineEnv })).stdout.trim();
}

const network = await docker('network', 'create', unique('covey-test-'));
after(() => docker('network', 'rm', network));

/** An address of this machine that containers can reach, and nothing outside it. */
export const HOST: string = JSON.parse(await docker('network', 'inspect', network))[0].IPAM
  .Config[0].Gateway;

/** Gives an address at which containers reach this one, which is on the machine's loopback. */
export async function exposed(url: string) {
  const { port } = new URL(url);
  const relay = createServer((near) => {
    const far = connect(Number(port), '127.0.0.1');
    near.unref().pipe(far.unref()).pipe(near);
    near.on('error', () => {}).on('close', () => far.destroy());
    far.on('error', () => near.destroy());
  }).unref();
  await once(relay.listen(0, HOST), 'listening');
  return url.replace(`127.0.0.1:${port}`, `${HOST}:${(relay.address() as AddressInfo).port}`);
}

export class Project extends Stack {
  readonly folder = mkdtempSync(join(tmpdir(), 'covey-test-'));
  private readonly models: FakeModel[] = [];
  private readonly settings: Env = {};
  private readonly env: Env = { ...engineEnv, COMPOSE_PROJECT_NAME: unique('covey-test-') };

  constructor() {
    super();
    for (const path of ['docker-compose.yml', 'deploy', 'tests/compose/small.yml'])
      cpSync(join(ROOT, path), join(this.folder, path), { recursive: true });
  }

  /** Adds lines to .env. */
  configure(settings: Env) {
    const lines = Object.entries(Object.assign(this.settings, settings));
    writeFileSync(join(this.folder, '.env'), lines.map((line) => `${line.join('=')}\n`).join(''));
  }

  /** Runs a shell command in the project's folder, as its operator would. */
  async shell(command: string) {
    const options = { cwd: this.folder, env: this.env, maxBuffer: Infinity };
    const running = run('bash', ['-e', '-o', 'pipefail', '-c', command], options);
    running.child.stdin?.end();
    return (await running).stdout.trim();
  }

  compose(words: string) {
    return this.shell(`docker compose ${words}`);
  }

  /** What the engine knows of a service's containers, or of all. */
  async containers(service = '') {
    return JSON.parse(await this.shell(`docker inspect $(docker compose ps -aq ${service})`));
  }

  /** The port is given as a variable, so that there need be no .env. */
  async up(flags = '') {
    this.port ||= await freePort();
    this.env.COVEY_PORT = String(this.port);
    await this.compose(`up -d ${flags}`);
  }

  async reach() {
    const document = async () => {
      const { status, text } = await read(await open(`${this.url}/api/openapi.json`));
      return status === 200 && text;
    };
    const text = await eventually(document, 'nginx', START_MS);
    this.nobody = new Client(this.url, new Contract(text as string));
    await this.ready();
  }

  async ready() {
    await eventually(() => this.nobody.get('/api/health'), 'Covey to be healthy', START_MS);
  }

  /** Makes the first admin with the link in the log, and gives that link. */
  async setUp() {
    const find = async () => /http\S+\/setup#(\S+)/.exec(await this.compose('logs storage'));
    const [link, token] = (await eventually(find, 'the set-up link'))!;
    await this.nobody.create('/api/setup', { token, name: 'Ada', ...ADMIN });
    await this.logIn(ADMIN);
    return link;
  }

  async logIn({ email, password }: typeof ADMIN) {
    this.admin = await Person.logIn(this.nobody, email, password);
    return this.admin;
  }

  async start() {
    await this.up();
    await this.reach();
    await this.setUp();
    return this;
  }

  async fakeModel(options?: FakeOptions) {
    const model = await FakeModel.start(options);
    model.baseUrl = await exposed(model.baseUrl);
    this.models.push(model);
    return model;
  }

  /** Removes everything, and fails if a service logged an error. */
  async stop() {
    Listener.closeAll();
    for (const model of this.models) model.stop();
    const log = await this.compose('logs');
    await this.compose('down --volumes --remove-orphans');
    rmSync(this.folder, { recursive: true });
    assert.deepEqual(log.match(/.*("level":"error"|"status":500\b|is not a setting).*/g), null);
  }
}
