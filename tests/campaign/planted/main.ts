// `make test-planted`: builds a copy of Covey with each bug in turn, runs a short campaign on it, and
// insists that the checker names the bug's rule.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT, run } from '../../support/launcher.ts';
import { BUGS, type Bug } from './bugs.ts';

const SOURCES = 'Makefile mk common services cli migrations skills docs deploy extensions';
const BUILT =
  'build/obj build/lib build/bin build/manual.txt build/openapi.json build/openapi.json.lines';
const SIZE = { FAULTS: '2', MESSAGES: '300', PATIENCE: '20', MINUTES: '1' };
/** Two faults may both miss the moment at which a bug shows. */
const SEEDS = ['1', '2', '3'];

async function build(copy: string, { file, edit: [before, after] }: Bug) {
  const source = readFileSync(join(copy, file), 'utf8');
  const pieces = source.split(before);
  if (pieces.length !== 2) throw new Error(`${file} should have this once: ${before}`);
  writeFileSync(join(copy, file), pieces.join(after));
  await run('make', ['--jobs=2', 'programs'], { cwd: copy });
  writeFileSync(join(copy, file), source);
}

/** Gives the violations that the checker printed under that rule. */
async function violationsOf(copy: string, { rule, kinds, paths }: Bug, SEED: string) {
  const places = { COVEY_BIN: join(copy, 'build/bin'), RECORD: join(copy, 'record') };
  const env = {
    ...process.env,
    ...SIZE,
    ...places,
    SEED,
    KINDS: kinds,
    PATHS: `^(${paths})`,
    SCRATCH_DISK: '',
  };
  const campaign = [...process.execArgv, join(ROOT, 'tests/campaign/main.ts')];
  const { stdout } = await run(process.execPath, campaign, { env }).catch((failure) => failure);
  return RegExp(`^BROKEN ${rule}:.*\\n((?: .*\\n)*)`, 'm').exec(stdout)?.[1].split('\n') ?? [];
}

async function hunt(copy: string, bug: Bug) {
  await build(copy, bug);
  for (const seed of SEEDS) {
    const found = (await violationsOf(copy, bug, seed)).find((line) => bug.says.test(line));
    if (found) return `by "${bug.rule}", at seed ${seed}: ${found.trim()}`;
  }
}

const only = process.argv[2] ?? '*';
const names = Object.keys(BUGS).filter((name) => only === '*' || RegExp(only).test(name));
if (names.length === 0) throw new Error(`No bug is named ${only}.`);

const copy = mkdtempSync(join(tmpdir(), 'covey-planted-'));
let missed = 0;
try {
  await run('cp', ['--archive', '--parents', ...`${SOURCES} ${BUILT}`.split(' '), copy], {
    cwd: ROOT,
  });
  for (const name of names) {
    const caught = await hunt(copy, BUGS[name]);
    console.log(caught ? `caught ${name} ${caught}` : `MISSED ${name}`);
    if (!caught) missed++;
  }
} finally {
  rmSync(copy, { recursive: true });
}
console.log(`${names.length - missed} passed, ${missed} failed`);
process.exitCode = missed > 0 ? 1 : 0;
