import type { UsageTotal } from '../api/types';
import { formatCost, formatCount, formatUsd } from '../lib/format';

/** What a chart can show of a sum of calls. */
export interface Measure {
  label: string;
  of: (sum: UsageTotal) => number;
  format: (value: number) => string;
  /** Says more than `format` where the value is incomplete. */
  describe?: (sum: UsageTotal) => string;
}

export const costOf = ({ usd, unpriced_calls }: UsageTotal) =>
  formatCost({ usd, unpriced: unpriced_calls > 0 });

export const MEASURES = {
  usd: { label: 'Cost', of: (sum) => sum.usd, format: formatUsd, describe: costOf },
  tokens: {
    label: 'Tokens',
    of: (sum) => sum.input_tokens + sum.output_tokens,
    format: formatCount,
  },
  calls: { label: 'Model calls', of: (sum) => sum.calls, format: formatCount },
} satisfies Record<string, Measure>;

export const inWords = (measure: Measure, sum: UsageTotal) =>
  measure.describe?.(sum) ?? measure.format(measure.of(sum));
