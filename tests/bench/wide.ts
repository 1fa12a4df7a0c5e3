// Every operation, command and page, on a new installation and on a large one.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { newAgent, range } from '../support/fixtures.ts';
import { ROOT } from '../support/launcher.ts';
import { Driver } from './driver.ts';
import { cpuMs, median } from './meters.ts';
import { Rig } from './rig.ts';
import { AGENT, Talker } from './talker.ts';
import { byCommand, overHttp } from './wide/callers.ts';
import { timeOwnCommands, UNTIMED_COMMANDS } from './wide/commands.ts';
import { UNTIMED } from './wide/exceptions.ts';
import { generate } from './wide/generate.ts';
import { OperationTimer } from './wide/operations.ts';
import { startFakes, type Fakes } from './wide/outside.ts';
import { timePages, UNTIMED_PAGES } from './wide/pages.ts';
import { addPeople, newScene, newSite, onBoth, onLargest } from './wide/site.ts';
import type { Both, Site } from './wide/site.ts';
import { describe, isGap, Timings } from './wide/timings.ts';
import { INSTANT, type Workload } from './workload.ts';

const KINDS = ['Operations', 'Commands', 'Pages'] as const;
const IDLE_MS = 10_000;
const TURNS = 50;
const REPORT = 'build/wide.txt';

/** The median time to the first token, and the CPU a turn, in a new chat of the member's. */
async function timeTurns([rig, { stack, member }]: [Rig, Site]) {
  const { provider_id, model, personality, instructions } = await stack.admin.get(
    `/api/agents/${rig.agentId}`,
  );
  const provider = { id: provider_id, models: [{ id: model }] };
  await newAgent(member, provider, { name: AGENT, personality, instructions });
  const driver = new Driver(stack.url, member.token);
  const talker = new Talker(driver, '/v1/chat/completions', rig.checkReply);
  await talker.converse(10);
  const before = cpuMs(rig.pid);
  const times = await talker.converse(TURNS).finally(() => driver.close());
  return [median(times), (cpuMs(rig.pid) - before) / TURNS];
}

async function idlePercent({ pid }: Rig) {
  const before = cpuMs(pid);
  await sleep(IDLE_MS);
  return ((cpuMs(pid) - before) / IDLE_MS) * 100;
}

/** Gives the idle CPU, and adds the rest to `all`. */
async function timeEverything(rigs: Both<Rig>, sites: Both<Site>, all: Record<string, Timings>) {
  const scenes = await onBoth(sites, newScene);
  // The scenes have left a run parked, a schedule and a terminal for the sweeps to look at.
  const idle = await Promise.all(rigs.map(idlePercent));
  await timePages(await onBoth(scenes, onLargest), all.Pages, 3);

  const operations = new OperationTimer(sites, overHttp, all.Operations);
  const hasCommand = ({ operationId }) => !(operationId in UNTIMED_COMMANDS);
  const commands = new OperationTimer(sites, byCommand, all.Commands, hasCommand);
  await operations.timeReads(scenes, 7);
  await operations.timeVariants(scenes, 5);
  await commands.timeReads(scenes, 3);
  await timeOwnCommands(scenes, all.Commands, 3);
  for (const round of range(5)) {
    await operations.timeWrites();
    if (round < 3) await commands.timeWrites();
  }
  for (let n = 0; n < 4; n++) {
    await operations.timeWrites(all.Operations.isInDoubt);
    if (n < 2) await commands.timeWrites(all.Commands.isInDoubt);
  }
  await operations.timeUsingUp(await onBoth(sites, newScene));
  return idle;
}

/** Names the gaps, and writes down everything. */
function report(all: Record<string, Timings>) {
  const list = (kind: string, isWanted: typeof isGap) =>
    all[kind].all.filter(isWanted).map((timing) => `  ${describe(timing)}`);
  const untimed = Object.entries({ ...UNTIMED, ...UNTIMED_COMMANDS, ...UNTIMED_PAGES });
  const lines = [
    ...KINDS.flatMap((kind) => [`${kind}:`, ...list(kind, () => true)]),
    'Untimed:',
    ...untimed.map(([name, reason]) => `  ${name}: ${reason}`),
  ];
  writeFileSync(join(ROOT, REPORT), `${lines.join('\n')}\n`);
  const gaps = KINDS.flatMap((kind) => [`Gaps among ${kind.toLowerCase()}:`, ...list(kind, isGap)]);
  console.log(`${gaps.join('\n')}\nAll the times are in ${REPORT}.\n`);
}

function summarise({ all }: Timings) {
  const [fresh, large] = [all.map((each) => each.fresh), all.map((each) => each.large)];
  return [all.length, median(fresh), median(large), Math.max(...large), all.filter(isGap).length];
}

async function compare(rigs: Both<Rig>, fakes: Fakes) {
  const people = await onBoth(rigs, ({ stack }) => addPeople(stack));
  const { stack, member, admin } = people[1];
  await stack.launcher.downServices();
  await generate(stack, member.id, admin.id);
  const sites = await onBoth(people, (each) => newSite(each, fakes));

  const turns = [await timeTurns([rigs[0], sites[0]]), await timeTurns([rigs[1], sites[1]])];
  const all = Object.fromEntries(KINDS.map((kind) => [kind, new Timings()]));
  const idle = await timeEverything(rigs, sites, all).finally(() => report(all));
  return [...KINDS.flatMap((kind) => summarise(all[kind])), ...turns.flat(), ...idle];
}

export const wideWorkloads: Workload[] = [
  {
    name: 'wide',
    rounds: 1,
    rows: [
      ...KINDS.flatMap((kind) => [
        { label: `${kind}: cases timed`, unit: '' },
        { label: `${kind}: the median, on a new installation`, unit: ' ms' },
        { label: `${kind}: the median, on a large one`, unit: ' ms' },
        { label: `${kind}: the slowest there`, unit: ' ms' },
        { label: `${kind}: gaps`, unit: '', atMost: 0 },
      ]),
      { label: 'A turn on a new installation: first token', unit: ' ms' },
      { label: 'The same: CPU', unit: ' ms' },
      { label: 'A turn on a large one, with recall: first token', unit: ' ms' },
      { label: 'The same: CPU', unit: ' ms' },
      { label: 'Idle CPU on a new installation, of one core', unit: '%' },
      { label: 'The same on a large one', unit: '%' },
    ],
    async measure(fresh) {
      const fakes = await startFakes();
      const measure = (large: Rig) => compare([fresh, large], fakes);
      return Rig.use(fresh.mock, INSTANT, measure).finally(fakes.stop);
    },
  },
];
