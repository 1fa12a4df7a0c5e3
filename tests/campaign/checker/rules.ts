import { caps } from './caps.ts';
import { deliveries } from './deliveries.ts';
import { effects } from './effects.ts';
import type { Evidence, Rule } from './evidence.ts';
import { history } from './history.ts';
import { answered, once, order } from './messages.ts';
import { recovery } from './recovery.ts';
import { shares, size } from './shares.ts';

const stuck: Rule = ({ leftovers }) => leftovers.map(({ what }) => what);
const sound: Rule = ({ journal }) => journal.broke.map(({ what }) => what);

export const RULES = {
  once,
  order,
  answered,
  effects,
  caps,
  deliveries,
  stuck,
  history,
  recovery,
  sound,
  shares,
  size,
};
export type RuleName = keyof typeof RULES;

/** The violations of each rule. */
export const judge = (evidence: Evidence) =>
  Object.entries(RULES).map(([rule, check]) => ({
    rule: rule as RuleName,
    violations: [...check(evidence)],
  }));
