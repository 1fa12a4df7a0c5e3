// What a campaign came to, in figures.

import { isLabelled } from './deliveries.ts';
import { countEffects } from './effects.ts';
import { groupBy, sum, type Evidence } from './evidence.ts';
import { recoveries, takeovers } from './recovery.ts';
import { tally } from './shares.ts';

const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
const row = (name: string, ...cells: unknown[]) =>
  name.padEnd(20) + cells.map((cell) => String(cell).padStart(10)).join('');

function spread(name: string, faults: { ms: number }[]) {
  const times = faults.map(({ ms }) => ms).sort((a, b) => a - b);
  return row(
    name,
    times.length,
    seconds(times[times.length >> 1] ?? 0),
    seconds(times.at(-1) ?? 0),
  );
}

export function* summary(evidence: Evidence) {
  const { journal, runs, messages, undelivered } = evidence;
  const paths = tally(evidence);
  yield `${row('Path', 'sent', 'accepted', 'served')}  final states`;
  for (const { path, sent, accepted, served, states } of paths) {
    const ends = [...states].map(([state, { length }]) => `${length} ${state}`);
    yield `${row(path, sent, accepted, served)}  ${ends.join(', ')}`;
  }
  yield row(
    'all',
    ...(['sent', 'accepted', 'served'] as const).map((count) =>
      sum(paths.map((path) => path[count])),
    ),
  );

  const faults = recoveries(evidence);
  yield `\n${row('Recovery', 'faults', 'median', 'longest')}`;
  for (const [kind, own] of [...groupBy(faults, ({ kind }) => kind)].sort())
    yield spread(kind, own);
  yield spread('all', faults);
  yield spread("from a hang's start", takeovers(evidence));

  const shown = journal.shown.flatMap(({ texts }) => texts);
  const interrupted = messages.filter(({ text }) => text.includes('outcome unknown'));
  const [{ seed, at: began }] = journal.plan;
  const took = seconds(journal.settled.at(-1)!.at - began);
  yield `\nSeed ${seed}: ${runs.length} runs and ${journal.prompt.length} model calls in ${took}.`;
  yield `${countEffects(evidence).size} side effects; ` +
    `${interrupted.length} calls closed as "outcome unknown".`;
  yield `${shown.length} messages on platforms; ` +
    `${shown.filter(isLabelled).length} labelled repeats; ${undelivered.length} unconfirmed.`;
}
