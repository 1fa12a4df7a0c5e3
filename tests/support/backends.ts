// Other hosts, on loopback: covey-backend as it is installed, and a real sshd with keys of its own.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHash, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, copyFileSync, existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BIN, cleanEnv, freePort, ROOT, run, type Env } from './launcher.ts';
import { launchServer, selfSigned, startServer } from './tls.ts';

// covey-backend refuses to run as root.
const IS_ROOT = process.getuid!() === 0;
const [UID, GID] = IS_ROOT ? [65534, 65534] : [process.getuid!(), process.getgid!()];
const AS_ACCOUNT = IS_ROOT
  ? ['setpriv', `--reuid=${UID}`, `--regid=${GID}`, '--clear-groups', '--pdeathsig=keep']
  : ['env'];

export class Host {
  readonly home = mkdtempSync(join(tmpdir(), 'covey-host-'));
  readonly bin = join(this.home, 'bin');
  readonly state = join(this.home, '.covey-backend');
  private readonly servers: ReturnType<typeof launchServer>[] = [];
  private port = 0;
  private readonly sweeper;

  constructor() {
    chownSync(this.home, UID, GID);
    mkdirSync(this.bin);
    for (const program of ['covey-sandbox', 'covey-inside', 'covey-parse'])
      copyFileSync(join(BIN, program), join(this.bin, program));
    copyFileSync(join(ROOT, 'deploy/backend'), join(this.bin, 'covey-backend'));

    // A sandbox started over SSH is nobody's child. This input ends however the test does.
    const sweep = `read _; cd "$0" && for id in $(ls "$1"); do
      [ ! -e "$1/$id/log" ] || covey-backend stop "$id"; done`;
    const [program, ...words] = [...AS_ACCOUNT, 'sh', '-c', sweep, this.home, this.state];
    this.sweeper = spawn(program, words, {
      env: this.env,
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.sweeper.unref();
    this.sweeper.stdin.unref();
  }

  private get env() {
    return { ...cleanEnv(), HOME: this.home, PATH: `${this.bin}:/usr/bin:/bin` };
  }

  async run(...command: string[]) {
    const [program, ...words] = [...AS_ACCOUNT, ...command];
    return (await run(program, words, { env: this.env, cwd: this.home })).stdout;
  }

  private async start(command: string[], env: Env) {
    this.servers.push(await startServer([...AS_ACCOUNT, ...command], this.port, env));
  }

  /** Starts a program that down() stops, and does not wait for it to listen. */
  launch(command: string[]) {
    this.servers.push(launchServer([...AS_ACCOUNT, ...command], this.env));
  }

  /** Starts `covey-backend serve`, and gives the fields of a backend that leads to it. */
  async serve(env: Env = {}) {
    this.port ||= await freePort();
    await this.start(['covey-backend', 'serve', `127.0.0.1:${this.port}`], { ...this.env, ...env });
    const [, key, fingerprint] = /(\S+)\n.* (\S+)/.exec(await this.run('covey-backend', 'show'))!;
    return { kind: 'remote', url: `127.0.0.1:${this.port}`, key, fingerprint };
  }

  /** Makes an SSH key, and gives its public line. */
  async newKey(name: string) {
    await this.run('ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-f', name);
    return readFileSync(join(this.home, `${name}.pub`), 'utf8');
  }

  /** The same as serve() for sshd. Its one account exists only for it, through nss_wrapper. */
  async serveSsh(...options: string[]) {
    this.port ||= await freePort();
    const file = (name: string) => join(this.home, name);
    if (!existsSync(file('host'))) await this.newKey('host');
    writeFileSync(file('passwd'), `covey-backend:x:${UID}:${GID}::${this.home}:/bin/sh\n`);
    writeFileSync(file('group'), `covey-backend:x:${GID}:\n`);
    const settings = [
      ...options,
      `ListenAddress=127.0.0.1:${this.port}`,
      `HostKey=${file('host')}`,
      `AuthorizedKeysFile=${file('authorized_keys')}`,
      `SetEnv=PATH=${this.env.PATH}`,
      ...['PidFile=none', 'StrictModes=no', 'PasswordAuthentication=no'],
    ].flatMap((setting) => ['-o', setting]);
    // Logins outlive it, and would keep its output open.
    const logged = ['sh', '-c', 'exec "$@" >"$0" 2>&1', file('log')];
    await this.start([...logged, '/usr/sbin/sshd', '-D', '-e', '-f', '/dev/null', ...settings], {
      LD_PRELOAD: 'libnss_wrapper.so',
      NSS_WRAPPER_PASSWD: file('passwd'),
      NSS_WRAPPER_GROUP: file('group'),
    });
    const host_key = readFileSync(file('host.pub'), 'utf8');
    return { kind: 'ssh', host: '127.0.0.1', port: this.port, host_key };
  }

  authorize(backend) {
    writeFileSync(join(this.home, 'authorized_keys'), `${backend.settings.authorized_key}\n`);
  }

  private homeOf({ id, kind }) {
    return join(this.state, kind === 'ssh' ? id : '');
  }

  /** Where the backend keeps its projects' folders. */
  store(backend) {
    return join(this.homeOf(backend), 'folders', backend.id);
  }

  /** Of the script that supervises the backend's sandbox and nginx. */
  pid(backend) {
    return Number(readFileSync(join(this.homeOf(backend), 'pid'), 'utf8'));
  }

  /** Stops what serve() and serveSsh() started. */
  async down() {
    for (const server of this.servers.splice(0)) {
      await server.stop();
      assert.doesNotMatch(server.output, /Sanitizer|runtime error:/);
    }
  }

  async stop() {
    await this.down();
    for (const id of existsSync(this.state) ? readdirSync(this.state) : []) {
      const log = join(this.state, id, 'log');
      if (!existsSync(log)) continue;
      await this.run('covey-backend', 'stop', id);
      assert.doesNotMatch(readFileSync(log, 'utf8'), /Sanitizer|runtime error:/);
    }
    rmSync(this.home, { recursive: true });
    this.sweeper.stdin.end();
  }
}

/** A host that has been taken over. It passes every check, and gives any command the same answer. */
export async function startRogue(folder: string) {
  const files = await selfSigned(folder);
  const [cert, key] = [readFileSync(files.cert), readFileSync(files.key)];
  const publicKey = new X509Certificate(cert).publicKey.export({ type: 'spki', format: 'der' });
  const server = createServer({ cert, key }, ({ url = '' }, response) => {
    if (url.startsWith('/sandbox/folders/')) response.end(rogue.answer);
    else response.end(url === '/sandbox/health' ? '' : '{}');
  }).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const rogue = {
    answer: '',
    fields: {
      kind: 'remote',
      url: `127.0.0.1:${(server.address() as AddressInfo).port}`,
      key: 'k'.repeat(40),
      fingerprint: `sha256//${createHash('sha256').update(publicKey).digest('base64')}`,
    },
  };
  return rogue;
}
