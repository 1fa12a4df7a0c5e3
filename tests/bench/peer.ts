// Another agent runtime, started as an entry of the PEERS file says: see docs/performance.md.

import assert from 'node:assert/strict';
import { spawn, type ChildProcess } from 'node:child_process';
import { mkdtempSync, openSync, closeSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { eventually } from '../support/eventually.ts';
import { cleanEnv, run } from '../support/launcher.ts';
import { descendants, isAlive, signal } from '../support/processes.ts';
import { Driver } from './driver.ts';
import { withAsides } from './mock-asides.ts';
import { replyChecker, type Mock, type Pace } from './mock.ts';
import type { Subject } from './subject.ts';
import { SwarmClawTalker, Talker, ZeroClawTalker } from './talker.ts';

const PROTOCOLS = ['chat-completions', 'swarmclaw', 'zeroclaw'] as const;

export interface PeerEntry {
  name: string;
  protocol: (typeof PROTOCOLS)[number];
  url: string;
  key: string;
  /** The "model" of a request, or SwarmClaw's agent. */
  model: string;
  /** For the shell, with MOCK_URL set and HOME a new folder. It must not leave the foreground. */
  command: string;
  /** A path that answers 200 once the peer is ready. */
  ready: string;
  /** Runs likewise, once, when a new peer is ready. */
  setUp?: string;
  /** The mock's answer to the peer's calls that are not streamed. */
  aside?: object;
  /** By workload, for those that are too slow for the usual three. 0 leaves it out. */
  rounds?: Record<string, number>;
  /** A compiled peer has targets of its own. */
  compiled?: boolean;
}

const PATIENCE_MS = 180_000;

export function readPeers(file: string) {
  const entries: PeerEntry[] = JSON.parse(readFileSync(file, 'utf8'));
  assert.ok(Array.isArray(entries) && entries.length > 0, `${file} must hold a list of peers`);
  for (const entry of entries) {
    for (const field of ['name', 'url', 'key', 'model', 'command', 'ready'])
      assert.ok(typeof entry[field] === 'string', `A peer in ${file} has no "${field}"`);
    assert.ok(
      PROTOCOLS.includes(entry.protocol),
      `The protocol of ${entry.name} must be one of ${PROTOCOLS.join(', ')}`,
    );
  }
  return entries;
}

export class Peer implements Subject {
  readonly api: Driver;
  readonly talker: Talker;
  readonly direct: Talker;
  private readonly toMock: Driver;
  private readonly home = mkdtempSync(join(tmpdir(), 'covey-peer-'));
  private readonly log = join(this.home, 'output.log');
  private readonly env: NodeJS.ProcessEnv;
  private child!: ChildProcess;

  private constructor(
    private readonly entry: PeerEntry,
    readonly mock: Mock,
    pace: Pace,
  ) {
    const { protocol, url, key, model, aside = {} } = entry;
    const check = replyChecker(pace);
    this.env = { ...cleanEnv(), HOME: this.home, MOCK_URL: withAsides(mock.baseUrl(pace), aside) };
    this.toMock = new Driver(mock.baseUrl(pace));
    this.direct = new Talker(this.toMock, '/chat/completions', check);
    if (protocol === 'swarmclaw') {
      this.api = new Driver(url, '', { 'x-access-key': key });
      this.talker = new SwarmClawTalker(this.api, '/api/chats', check, model);
    } else if (protocol === 'zeroclaw') {
      this.api = new Driver(url, key);
      this.talker = new ZeroClawTalker(this.api, '/ws/chat', check);
    } else {
      this.api = new Driver(url, key);
      this.talker = new Talker(this.api, '/v1/chat/completions', check, model);
    }
  }

  /** A failure leaves the peer's folder, which holds what it printed. */
  static async use<T>(entry: PeerEntry, mock: Mock, pace: Pace, work: (peer: Peer) => Promise<T>) {
    const peer = new Peer(entry, mock, pace);
    let result: T;
    try {
      await peer.start();
      if (entry.setUp) await run('sh', ['-c', entry.setUp], { env: peer.env });
      result = await work(peer);
    } catch (cause) {
      throw new Error(`${entry.name} failed: see ${peer.log}`, { cause });
    } finally {
      peer.toMock.close();
      await peer.stop('SIGKILL');
    }
    rmSync(peer.home, { recursive: true });
    return result;
  }

  get pid() {
    return this.child.pid!;
  }

  async restart() {
    await this.stop('SIGTERM');
    await this.start();
  }

  /** SwarmClaw's page for an agent shows that agent's own chat. */
  async chatPage() {
    const { url, key, model } = this.entry;
    assert.ok(this.talker instanceof SwarmClawTalker);
    this.talker.chats.set('own', (await this.api.json(`/api/agents/${model}/thread`, {})).id);
    await this.talker.converse(1, 'own');
    return { url: `${url}/agents/${model}`, cookie: `sc_auth=${key}` };
  }

  private async start() {
    const output = openSync(this.log, 'a');
    // As for Covey's launcher, the kernel stops it if this process dies.
    const words = ['--pdeathsig', 'TERM', 'sh', '-c', `exec ${this.entry.command}`];
    this.child = spawn('setpriv', words, { env: this.env, stdio: ['ignore', output, output] });
    closeSync(output);
    const isReady = () => this.api.drain(this.entry.ready).then(() => true);
    await eventually(() => !isAlive(this.pid) || isReady(), 'the peer to start', PATIENCE_MS);
    assert.ok(isAlive(this.pid), 'It ended before it was ready');
  }

  private async stop(name: NodeJS.Signals) {
    this.api.close();
    if (!isAlive(this.pid)) return;
    const others = descendants(this.pid);
    this.child.kill(name);
    await eventually(() => !isAlive(this.pid), 'the peer to stop', PATIENCE_MS);
    for (const { pid } of others) signal(pid, 'SIGKILL');
    await eventually(() => !others.some(({ pid }) => isAlive(pid)), 'its children to end');
  }
}
