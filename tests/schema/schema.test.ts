// Schemathesis on every operation: nothing may crash, answer 500 or break its own schema.
// Start it with `make test-schema`. OPERATIONS is a pattern of operation ids, EXAMPLES the number
// of random requests for each, and SEED picks them.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { newPerson } from '../support/fixtures.ts';
import { ROOT } from '../support/launcher.ts';
import { Stack } from '../support/stack.ts';
import { newWorld, type World } from '../support/world.ts';
import { Steering } from './steering.ts';

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'Start this with tests/schema/run');

const { OPERATIONS = '', EXAMPLES = '25', SEED = '1' } = process.env;
const REPORTS = join(ROOT, 'build/schema');

/** These end a record, its use, or the caller's. */
const ENDING = /_(cancel|close|stop|erase|logout|password|engage|remove|leave|reject)$/;
/** Each of these hashes a password, which takes a fifth of a second. */
const HASHING = /^(account_(login|password|erase|.*totp)|users_create|links_redeem|setup_finish)$/;

const ends = ({ method, operationId }) => method === 'DELETE' || ENDING.test(operationId);
const isFinal = ({ operationId }) => ['stop_engage', 'account_erase'].includes(operationId);
const reads = ({ method }) => method === 'GET';
const isEndless = ({ operationId }) => ['chats_events', 'events_watch'].includes(operationId);

/** These would turn the rest into refusals, for a cap or a missing record. */
const LAST = [
  'budgets_create',
  'budgets_update',
  'projects_delete',
  'agents_delete',
  'providers_delete',
];
const lateness = ({ operationId }) => LAST.indexOf(operationId);

describe('Schemathesis', () => {
  let stack: Stack;
  const statuses = new Map<string, number[]>();
  let world: World;

  async function start() {
    stack = await new Stack().start();
    world = await newWorld(stack, await newPerson(stack, 'admin'));
  }

  function prepare(folder: string, operations) {
    const { document } = stack.nobody.contract;
    const config = [readFileSync(join(ROOT, 'tests/schema/schemathesis.toml'), 'utf8')];
    const paths = {};
    for (const operation of operations) {
      const steering = new Steering(operation, world, document.components.schemas);
      (paths[operation.path] ??= {})[operation.method.toLowerCase()] = steering.describe();
      config.push(steering.configure(HASHING.test(operation.operationId) ? 5 : Number(EXAMPLES)));
    }
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'openapi.json'), JSON.stringify({ ...document, paths }));
    writeFileSync(join(folder, 'schemathesis.toml'), config.join('\n'));
  }

  function tally(folder: string, operations) {
    const { entries } = JSON.parse(readFileSync(join(folder, 'traffic.har'), 'utf8')).log;
    for (const { request, response } of entries) {
      const path = new URL(request.url).pathname;
      const fits = operations.filter((op) => op.method === request.method && op.pattern.test(path));
      const name = (fits.find((op) => op.path === path) ?? fits[0])?.operationId;
      if (name) statuses.set(name, [...(statuses.get(name) ?? []), response.status]);
    }
  }

  async function exercise(stage: string, picks: (operation) => boolean) {
    const operations = stack.nobody.contract.operations
      .filter((op) => picks(op) && !isEndless(op) && RegExp(OPERATIONS).test(op.operationId))
      .sort((a, b) => lateness(a) - lateness(b));
    if (operations.length === 0) return;
    const cwd = join(REPORTS, stage);
    prepare(cwd, operations);
    const flags = [
      ...['--url', stack.url, '--header', `Authorization: Bearer ${world.owner.token}`],
      ...['--seed', SEED, '--report', 'har', '--report-har-path', 'traffic.har'],
    ];
    const child = spawn('st', ['run', 'openapi.json', ...flags], { cwd, stdio: 'pipe' });
    let output = '';
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => (output += text));
    const [code] = await once(child, 'close');
    writeFileSync(join(cwd, 'output.txt'), output);
    tally(cwd, operations);
    assert.ok(code === 0, `See ${cwd}/output.txt, which ends:\n${output.slice(-1500)}`);
  }

  before(start);
  after(() => stack.stop());

  it('makes and acts', () => exercise('post', (op) => op.method === 'POST' && !ends(op)));

  it('changes', () => exercise('patch', (op) => op.method === 'PATCH'));

  it('reads all that back', () => exercise('get', reads));

  // Each phase goes through all of a stage's operations, so what must come later is a stage.
  it('ends', async () => {
    await stack.stop().finally(start);
    await exercise('end', (op) => op.method === 'POST' && ends(op) && !isFinal(op));
  });

  it('deletes', () => exercise('delete', (op) => op.method === 'DELETE'));

  it('stops everything, and erases its own person', () => exercise('final', isFinal));

  it('got past the checks of most operations', (t) => {
    const all = [...statuses.values()].flat();
    for (const status of [...new Set(all)].sort())
      t.diagnostic(`${status}: ${all.filter((other) => other === status).length}`);
    const missed = [...statuses].filter(([, got]) => !got.some((status) => status < 400));
    t.diagnostic(`${statuses.size - missed.length} of ${statuses.size} succeeded at least once`);
    for (const [name, got] of missed) t.diagnostic(`${name} gave only ${[...new Set(got)].join()}`);
    assert.ok(all.filter((status) => status === 401).length <= all.length / 4, 'It lost its token');
    assert.ok(OPERATIONS || missed.length < statuses.size / 4);
  });
});
