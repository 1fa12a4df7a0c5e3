// No cap was passed at any moment, by the provider's own bill or by Covey's ledger.

import type { Entry } from '../journal.ts';
import { groupBy, repliesByRun, type Evidence, type Rule } from './evidence.ts';

const monthOf = (at: number) => new Date(at).toISOString().slice(0, 7);

function* overspent(
  source: string,
  charges: Evidence['charges'],
  caps: Map<string, Entry<'cap'>[]>,
) {
  for (const own of groupBy(charges, ({ payer, at }) => payer + monthOf(at)).values()) {
    let spent = 0;
    for (const { payer, nano, at } of own) {
      spent += nano;
      const cap = caps.get(payer)?.findLast((raised) => raised.at <= at)?.nano ?? 0;
      if (spent <= cap) continue;
      yield `by ${source}, ${payer} had spent $${spent / 1e9} under a cap of $${cap / 1e9}`;
      break;
    }
  }
}

export const caps: Rule = function* (evidence) {
  const { journal, charges, budgets, missions, runs } = evidence;
  const set = groupBy(journal.cap, ({ payer }) => payer);
  const payers = new Map(journal.sent.map(({ tag, payer }) => [tag, payer ?? tag]));
  const bill = journal.billed.map(({ tag, nano, at }) => ({ payer: payers.get(tag)!, nano, at }));
  yield* overspent("the provider's bill", bill, set);
  yield* overspent('the ledger', charges, set);

  for (const { id, spent, charged } of budgets)
    if (spent !== charged) yield `budget ${id} counts ${spent}, and the ledger ${charged}`;
  for (const { id, turns, max_turns } of missions)
    if (turns > max_turns) yield `mission ${id} had ${turns} turns of ${max_turns}`;

  const replies = repliesByRun(evidence);
  for (const { id, calls } of runs) {
    const { length } = replies.get(id) ?? [];
    if (calls < length) yield `run ${id} has ${length} replies, and ${calls} calls in the ledger`;
  }
};
