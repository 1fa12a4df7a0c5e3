// The `covey` command as a child process, on pipes or at a terminal.

import assert from 'node:assert/strict';
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { eventually, PATIENCE_MS } from './eventually.ts';
import { BIN, cleanEnv, type Env } from './launcher.ts';

const COVEY = join(BIN, 'covey');
const quoted = (word: string) => `'${word.replaceAll("'", String.raw`'\''`)}'`;

export class Running {
  stderr = '';
  readonly ended: Promise<this>;
  private readonly chunks: Buffer[] = [];
  private seen = 0;

  constructor(readonly child: ChildProcessWithoutNullStreams) {
    child.stdout.on('data', (chunk) => this.chunks.push(chunk));
    child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    child.stdin.on('error', () => {}); // the command need not read all of its input
    this.ended = once(child, 'close').then(() => {
      // A sanitizer exits with 1, as an expected failure does.
      assert.doesNotMatch(this.stdout + this.stderr, /Sanitizer|runtime error:|CRITICAL/);
      return this;
    });
  }

  get status() {
    return this.child.exitCode;
  }

  get bytes() {
    return Buffer.concat(this.chunks);
  }

  get stdout() {
    return this.bytes.toString();
  }

  /** Waits for text to be printed after whatever was waited for last. */
  async sees(text: string) {
    const found = () => this.stdout.indexOf(text, this.seen) + 1;
    const position = await eventually(found).catch(() => {
      throw new Error(`Never saw ${JSON.stringify(text)} in: ${this.stdout}${this.stderr}`);
    });
    this.seen = position - 1 + text.length;
  }

  /** Waits for a prompt, then presses these keys. */
  async answer(prompt: string, keys: string) {
    await this.sees(prompt);
    this.child.stdin.write(keys);
  }
}

export class Cli {
  /** Give COVEY_URL or a logged-in XDG_CONFIG_HOME, so that the default address is never used. */
  constructor(
    readonly env: Env,
    private readonly program = COVEY,
  ) {}

  with(env: Env) {
    return new Cli({ ...this.env, ...env });
  }

  start(args: string[], input: string | Buffer = '') {
    const running = this.spawn(this.program, args);
    running.child.stdin.end(input);
    return running;
  }

  /** Both of its output streams arrive in stdout, with the terminal's echo. */
  atTerminal(...args: string[]) {
    const line = `exec ${[this.program, ...args].map(quoted).join(' ')}`;
    return this.spawn('script', ['--quiet', '--return', '--command', line, '/dev/null']);
  }

  /** Insists on an exit status. */
  async exits(status: number, args: string[], input?: string | Buffer) {
    const done = await this.start(args, input).ended;
    if (done.status !== status)
      throw new Error(`covey ${args.join(' ')} gave ${done.status}, not ${status}: ${done.stderr}`);
    return done;
  }

  async text(...args: string[]) {
    return (await this.exits(0, args)).stdout;
  }

  async json(...args: string[]) {
    return JSON.parse(await this.text(...args, '--json'));
  }

  private spawn(program: string, args: string[]) {
    const env = { ...cleanEnv(), TERM: 'xterm', NO_COLOR: '1', ...this.env };
    return new Running(spawn(program, args, { env, timeout: 3 * PATIENCE_MS }));
  }
}
