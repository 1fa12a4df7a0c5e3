// What a workload declares, and the table that its figures go in.

import type { Pace } from './mock.ts';
import type { Rig } from './rig.ts';

export interface Row {
  label: string;
  unit: string;
  /** The target, if there is one. */
  atMost?: number;
  atLeast?: number;
}

export interface Workload {
  name: string;
  rows: Row[];
  /** The model answers at once, in 200 words, unless this says otherwise. */
  pace?: Pace;
  /** Runs once, unmeasured. */
  prepare?(rig: Rig): Promise<unknown>;
  /** Gives a figure for each row, and throws on any wrong answer. */
  measure(rig: Rig): Promise<number[]>;
}

const HEADINGS = ['Name', 'Measure', 'Median', 'Range', 'Target', 'Met'];

const rounded = (figure: number) => figure.toLocaleString('en', { maximumSignificantDigits: 3 });

function target({ unit, atMost, atLeast }: Row, figure: number) {
  const verdict = (met: boolean) => (met ? 'yes' : '**no**');
  if (atMost !== undefined)
    return [`≤ ${atMost.toLocaleString('en')}${unit}`, verdict(figure <= atMost)];
  if (atLeast !== undefined)
    return [`≥ ${atLeast.toLocaleString('en')}${unit}`, verdict(figure >= atLeast)];
  return ['', ''];
}

export function cellsFor(name: string, row: Row, median: number, all: number[]) {
  const range = `${rounded(Math.min(...all))}–${rounded(Math.max(...all))}`;
  return [name, row.label, rounded(median) + row.unit, range, ...target(row, median)];
}

/** Markdown, aligned so that it also reads well as it is. */
export function table(body: string[][]) {
  const rows = [HEADINGS, ...body];
  const widths = HEADINGS.map((_, i) => Math.max(...rows.map((cells) => cells[i].length)));
  const rule = widths.map((width) => '-'.repeat(width));
  const line = (cells: string[]) => `| ${cells.map((c, i) => c.padEnd(widths[i])).join(' | ')} |`;
  return [HEADINGS, rule, ...body].map(line).join('\n');
}
