// A Covey that failed everything, or was sent nothing, would keep every other rule.

import { countEffects } from './effects.ts';
import { groupBy, sum, type Evidence, type Rule } from './evidence.ts';

const LEAST_SERVED = 0.9;
const LEAST_SERVED_ON_A_PATH = 0.75;
/** With fewer messages than this, a path's share is mostly luck, and one served is enough. */
const FAIR_SAMPLE = 50;

/** For each path: its messages, and the final states of those that were accepted. */
export function tally({ journal, arrivals }: Evidence) {
  const accepted = new Set(journal.accepted.map(({ tag }) => tag));
  const served = new Set(journal.settled.filter(({ served }) => served).map(({ tag }) => tag));
  const statuses = new Map(arrivals.map(({ tag, status }) => [tag, status]));
  const byPath = groupBy(journal.sent, ({ path }) => path);
  return journal.plan[0].paths.map((path) => {
    const sent = (byPath.get(path) ?? []).map(({ tag }) => tag);
    const own = sent.filter((tag) => accepted.has(tag));
    const states = groupBy(own, (tag) => statuses.get(tag) ?? 'lost');
    return {
      path,
      sent: sent.length,
      accepted: own.length,
      served: own.filter((tag) => served.has(tag)).length,
      states,
    };
  });
}

export const shares: Rule = function* (evidence) {
  const paths = tally(evidence);
  for (const { path, accepted, served } of paths) {
    const least =
      path === 'budget' || accepted < FAIR_SAMPLE ? 1 : accepted * LEAST_SERVED_ON_A_PATH;
    if (served < least) yield `only ${served} of ${accepted} were served on the path ${path}`;
  }
  // People at their caps are meant to be refused.
  const free = paths.filter(({ path }) => path !== 'budget');
  const [served, accepted] = [
    sum(free.map((path) => path.served)),
    sum(free.map((path) => path.accepted)),
  ];
  if (served < accepted * LEAST_SERVED) yield `only ${served} of ${accepted} were served`;

  const budget = paths.find(({ path }) => path === 'budget');
  if (budget && budget.accepted >= FAIR_SAMPLE && !budget.states.has('failed'))
    yield 'no cap was ever reached';
  if (paths.some(({ path }) => path === 'shell') && countEffects(evidence).size === 0)
    yield 'no effect was counted';
};

export const size: Rule = function* (evidence) {
  const { plan, fault } = evidence.journal;
  const accepted = sum(tally(evidence).map((path) => path.accepted));
  if (fault.length < plan[0].faults)
    yield `only ${fault.length} of ${plan[0].faults} faults were made`;
  if (accepted < plan[0].messages)
    yield `only ${accepted} of ${plan[0].messages} messages were accepted`;
};
