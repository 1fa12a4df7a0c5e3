// The campaign: one fault after another under load, each as soon as Covey has recovered from the last.

import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/eventually.ts';
import { LEFTOVERS } from './checker/leftovers.ts';
import { Daemons } from './daemons.ts';
import { connectionFaults } from './faults/connections.ts';
import { diskFaults } from './faults/disk.ts';
import { platformFaults } from './faults/platforms.ts';
import { processFaults } from './faults/processes.ts';
import { providerFaults } from './faults/providers.ts';
import { Traffic } from './traffic.ts';
import type { Plan, World } from './world.ts';

const FAULTS = {
  ...processFaults,
  ...connectionFaults,
  ...diskFaults,
  ...providerFaults,
  ...platformFaults,
};

/** What a fault and its recovery take on average, from which the pace of the load follows. */
const SECONDS_PER_FAULT = 6;
const LEAST_RATE = 20;

/** The kinds come as from a deck of cards, so each has its turn before any comes again. */
function* deal(world: World) {
  const { kinds, disk } = world.plan;
  const deck = Object.keys(FAULTS).filter(
    (kind) => (kinds?.test(kind) ?? true) && (disk || !diskFaults[kind]),
  );
  if (deck.length === 0) throw new Error(`No fault that can be made here matches ${kinds}`);
  for (const dice = world.dice('deck'); ;) yield* dice.shuffled(deck);
}

function pace({ messages, faults }: Plan, accepted: number, struck: number) {
  const even = messages / (Math.max(faults, 1) * SECONDS_PER_FAULT);
  const needed = (messages - accepted) / (Math.max(faults - struck, 1) * SECONDS_PER_FAULT);
  return Math.max(Math.min(needed, 1.5 * even), even / 2, LEAST_RATE);
}

async function strike(world: World, traffic: Traffic, kind: string, number: number) {
  const dice = world.dice(`fault/${number}`);
  const daemons = await Daemons.find(world.stack);
  await sleep(dice.between(100, 400));
  const began = Date.now();
  const detail = await FAULTS[kind](world, dice, daemons);
  world.journal.write('fault', { kind, detail, began });
  const ended = Date.now();
  await traffic.recovered();
  await daemons.awaitEnded();
  for (const name of daemons.crashed())
    world.journal.write('broke', { what: `${name} ended by itself after ${kind}` });
  return `${kind} (${detail}): went on after ${((Date.now() - ended) / 1000).toFixed(1)} s`;
}

/** Gives what no client waits for its time to end. What is left then, the checker reports. */
async function letSettle({ stack, plan }: World) {
  const isQuiet = async () => (await stack.sql(LEFTOVERS)).length === 0 || sleep(250);
  await eventually(isQuiet, 'quiet', plan.patienceMs).catch(() => {});
}

/** Runs the plan on a world that has been started. */
export async function runCampaign(world: World, say: (line: string) => void = () => {}) {
  const { plan, journal } = world;
  const traffic = await Traffic.prepare(world);
  const { seed, faults, messages } = plan;
  journal.write('plan', { seed, faults, messages, paths: traffic.chosen.map(({ name }) => name) });

  traffic.start();
  try {
    traffic.rate = pace(plan, 0, 0);
    await traffic.recovered();
    const deadline = Date.now() + plan.seconds * 1000;
    const mayGoOn = () => !traffic.isBroken && Date.now() < deadline;
    const deck = deal(world);
    for (let struck = 0; struck < faults && mayGoOn(); struck++) {
      traffic.rate = pace(plan, journal.accepted, struck);
      const outcome = await strike(world, traffic, deck.next().value!, struck);
      say(`${struck + 1}/${faults} ${outcome}; ${journal.accepted} messages`);
    }
    while (journal.accepted < messages && mayGoOn()) await sleep(100);
  } finally {
    await traffic.stop();
  }
  await letSettle(world);
}
