// What a workload declares, and the table that its figures go in.

import { median } from './meters.ts';
import { MAX_WORDS, type Pace } from './mock.ts';
import type { Rig } from './rig.ts';

export interface Row {
  label: string;
  unit: string;
  /** The target, if there is one. */
  atMost?: number;
  atLeast?: number;
  /** Measured beside peers, the target is to be this many times as good as the better one. */
  margin?: number;
  compiledMargin?: number;
}

export interface Workload<Server = Rig> {
  name: string;
  rows: Row[];
  /** The model answers at once, in 200 words, unless this says otherwise. */
  pace?: Pace;
  /** Three, unless this says otherwise. */
  rounds?: number;
  /** Why it cannot run on this machine, if it cannot. */
  skip?: string;
  /** Runs once, unmeasured. */
  prepare?(server: Server): Promise<unknown>;
  /** Gives a figure for each row, and throws on any wrong answer. */
  measure(server: Server): Promise<number[]>;
}

/** A row, and what each round gave for it. */
export interface Result {
  name: string;
  row: Row;
  figures: number[];
}

export const INSTANT: Pace = { words: MAX_WORDS, pauseMs: 0 };
export const HEADINGS = ['Name', 'Measure', 'Median', 'Range', 'Target', 'Met'];
const ROUNDS = 3;

export async function measure<Server>(workload: Workload<Server>, server: Server) {
  const { name, rows, rounds = ROUNDS } = workload;
  await workload.prepare?.(server);
  const taken: number[][] = [];
  while (taken.length < rounds) taken.push(await workload.measure(server));
  return rows.map((row, i): Result => ({ name, row, figures: taken.map((round) => round[i]) }));
}

/** Says why, and has the run fail once the other workloads have had their turn. */
export function failure({ name, rows }: Pick<Workload, 'name' | 'rows'>, error: unknown) {
  console.error(error);
  process.exitCode = 1;
  return rows.map((row): Result => ({ name, row, figures: [] }));
}

export const rounded = (figure: number) =>
  figure.toLocaleString('en', { maximumSignificantDigits: 3 });

export const verdict = (met: boolean) => (met ? 'yes' : '**no**');

export function target({ unit, atMost, atLeast }: Row, figure: number) {
  if (atMost !== undefined)
    return [`≤ ${atMost.toLocaleString('en')}${unit}`, verdict(figure <= atMost)];
  if (atLeast !== undefined)
    return [`≥ ${atLeast.toLocaleString('en')}${unit}`, verdict(figure >= atLeast)];
  return ['', ''];
}

export const rangeOf = (figures: number[]) =>
  figures.length > 1 ? `${rounded(Math.min(...figures))}–${rounded(Math.max(...figures))}` : '';

export function cellsFor({ name, row, figures }: Result) {
  if (figures.length === 0) return [name, row.label, 'failed', '', '', ''];
  const middle = median(figures);
  return [name, row.label, rounded(middle) + row.unit, rangeOf(figures), ...target(row, middle)];
}

/** Markdown, aligned so that it also reads well as it is. */
export function table(headings: string[], body: string[][]) {
  const rows = [headings, ...body];
  const widths = headings.map((_, i) => Math.max(...rows.map((cells) => cells[i].length)));
  const rule = widths.map((width) => '-'.repeat(width));
  const line = (cells: string[]) => `| ${cells.map((c, i) => c.padEnd(widths[i])).join(' | ')} |`;
  return [headings, rule, ...body].map(line).join('\n');
}

/** So that a run which is cut off keeps its figures. */
export function showProgress(results: Result[]) {
  for (const result of results) console.error(`  ${cellsFor(result).filter(Boolean).join(' | ')}`);
}
