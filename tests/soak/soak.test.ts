// Many turns, with all that goes wrong in them, must leave Covey no larger.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Driver } from '../bench/driver.ts';
import { askFor } from '../bench/mock.ts';
import { eventually } from '../support/eventually.ts';
import { range, unique } from '../support/fixtures.ts';
import type { Conversation } from './conversation.ts';
import { GAUGES, judge, ownKiB, SAMPLES, SERVICES } from './gauges.ts';
import { Town } from './town.ts';
import { VISITS } from './visits.ts';

/** Memory takes about 50,000 turns to warm up, so a short run may find the chat service rising. */
const TURNS = Number(process.env.TURNS ?? 200_000);

/** Covey looks for listeners who have left every 6 s. */
const REST_MS = 7000;

/** Takes a sample after each round, prints them, and gives the names of the gauges that rose. */
async function watch({ stack }: Town, round: (number: number) => Promise<void>) {
  const pids = () => SERVICES.map((service) => stack.launcher.pidOf(service));
  const firstPids = pids();
  const series = GAUGES.map((): number[] => []);
  for (const i of range(SAMPLES)) {
    await round(i + 1);
    assert.deepEqual(pids(), firstPids, 'No service should restart, which would hide a leak');
    for (const [g, { read }] of GAUGES.entries()) series[g].push(await read(stack));
  }
  const verdicts = GAUGES.map((gauge, g) => [gauge.name, judge(gauge, series[g])] as const);
  console.table(Object.fromEntries(verdicts));
  for (const [g, { name }] of GAUGES.entries()) console.log(`${name}: ${series[g].join(' ')}`);
  return verdicts.filter(([, { level }]) => !level).map(([name]) => name);
}

/** Takes a little of everything that is watched, and never gives it back. */
async function leak(town: Town, round: number) {
  const { stack, people } = town;
  const chat = await town.open(people[round % people.length], 'quick');
  const command = 'yes | head -c 1000000; sleep 0.1 & exec sleep 600';
  await chat.ended(await chat.send(askFor([['shell', { command, background: true }]])));
  await stack.connect();
  await stack.redis('SETRANGE', unique('leak'), '100000', 'x');
}

/** Leaves 75 runs waiting for their model, and gives what cancels them. */
async function pileUp(town: Town, api: Driver) {
  const runs: [Conversation, string][] = [];
  while (runs.length < 75) {
    const chat = await town.open(api, 'stalling');
    const runId = await chat.send('word '.repeat(4000));
    await chat.until(runId, (run) => run.hasBegun);
    runs.push([chat, runId]);
  }
  return async () => {
    for (const [chat, runId] of runs) await chat.cancel(runId).finally(() => chat.hangUp());
  };
}

describe('the soak', () => {
  it('notices leaks that are planted', () =>
    Town.use(async (town) => {
      const risen = await watch(town, (round) => leak(town, round));
      const planted = [
        ...['chat-1: descriptors', 'nginx: descriptors', 'processes', 'zombies'],
        ...['sandbox: KiB', 'sandbox: descriptors', 'sandbox: threads'],
        ...['PostgreSQL: connections', 'Redis: keys', 'Redis: KiB'],
      ];
      for (const name of planted) assert.ok(risen.includes(name), `${name} should have risen`);
      assert.ok(!risen.some((name) => name.startsWith('scheduler')), 'Nothing was planted there');
    }));

  it('gives back most of the memory that a burst took', () =>
    Town.use(async (town) => {
      const kib = () => ownKiB(town.stack.launcher.pidOf('chat-1'));
      const before = kib();
      const cancellers = await Promise.all(town.people.map((api) => pileUp(town, api)));
      const taken = kib() - before;
      await Promise.all(cancellers.map((cancel) => cancel()));
      await eventually(() => kib() - before < taken / 3, `most of ${taken} KiB to be given back`);
    }));

  it(`leaves everything level after ${TURNS} turns`, () => {
    assert.ok(TURNS >= 10_000, 'TURNS must be a number, and at least 10000');
    return Town.use(async (town) => {
      const risen = await watch(town, async (round) => {
        await town.bustle(VISITS, (TURNS * round) / SAMPLES);
        await sleep(REST_MS);
        console.log(`${town.turns} turns`);
      });
      console.table(town.tally);
      assert.deepEqual(risen, [], 'These should be level');
    });
  });
});
