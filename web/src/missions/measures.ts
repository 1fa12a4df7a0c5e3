import type { Mission } from '../api/types';
import { formatSpan } from '../autonomy/duration';
import { formatCost, formatCount, formatUsd } from '../lib/format';

/** What a mission can be capped on. */
export const MEASURES = {
  usd: { label: 'Cost', format: formatUsd },
  tokens: { label: 'Tokens', format: formatCount },
  turns: { label: 'Turns', format: String },
  seconds: { label: 'Time', format: formatSpan },
};

export type Measure = keyof typeof MEASURES;

export const formatUsed = (used: Mission['used'], measure: Measure) =>
  measure === 'usd' ? formatCost(used) : MEASURES[measure].format(used[measure]);
