// Measures the peers on the workloads that they can run, and sets their figures beside Covey's.

import { median } from './meters.ts';
import type { Mock } from './mock.ts';
import { Peer, type PeerEntry } from './peer.ts';
import { serverWorkloads, scriptWorkload } from './programs.ts';
import { readWorkloads } from './requests.ts';
import type { Subject } from './subject.ts';
import { comparedTurnWorkloads } from './turns.ts';
import { failure, INSTANT, measure, rangeOf, rounded, showProgress } from './workload.ts';
import { table, target, verdict, type Result, type Row, type Workload } from './workload.ts';

/** Reading chats and the web app are driven only in SwarmClaw's protocol. */
const FOR_ANY_PEER = [...comparedTurnWorkloads, ...serverWorkloads];
const COMPARED: Workload<Subject>[] = [...FOR_ANY_PEER, ...readWorkloads, scriptWorkload];

export interface Side {
  entry: PeerEntry;
  results: Result[];
}

/** Adds to the side's results, unless the peer cannot run the workload or is let off it. */
export async function measurePeer({ entry, results }: Side, mock: Mock, name: string) {
  const runnable = entry.protocol === 'swarmclaw' ? COMPARED : FOR_ANY_PEER;
  const workload = runnable.find((each) => each.name === name);
  if (!workload || entry.rounds?.[name] === 0) return;
  console.error(`Measuring ${name} on ${entry.name}`);
  const shortened = { ...workload, rounds: entry.rounds?.[name] ?? workload.rounds };
  const measured = await Peer.use(entry, mock, workload.pace ?? INSTANT, (peer) =>
    measure(shortened, peer),
  ).catch((error) => failure(workload, error));
  showProgress(measured);
  results.push(...measured);
}

export const figuresOf = (results: Result[], row: Row) =>
  results.find((result) => result.row === row)?.figures;

export const isCompared = ({ row }: Result, sides: Side[]) =>
  sides.some(({ results }) => figuresOf(results, row));

export const isRate = (row: Row) => row.unit === '/s';

function cell(row: Row, figures?: number[]) {
  if (!figures) return '';
  if (figures.length === 0) return 'failed';
  return `${rounded(median(figures))}${row.unit} (${rangeOf(figures) || 'one round'})`;
}

/** Covey's figure over the best of these peers', the target for that, and whether it is met. */
function ratioCells({ row, figures }: Result, sides: Side[], margin: number) {
  const theirs = sides.flatMap(({ results }) => median(figuresOf(results, row) ?? []) ?? []);
  const show = (times: number) => (isRate(row) ? `${rounded(times)}×` : `1/${rounded(times)}`);
  // The one that failed may have been the best.
  const hasFailed = sides.some(({ results }) => figuresOf(results, row)?.length === 0);
  if (hasFailed || theirs.length === 0 || figures.length === 0) return ['', show(margin), ''];
  const ours = median(figures);
  const times = isRate(row) ? ours / Math.max(...theirs) : Math.min(...theirs) / ours;
  return [show(times), show(margin), verdict(times >= margin)];
}

export function sideBySide(covey: Result[], sides: Side[]) {
  const scripted = sides.filter(({ entry }) => !entry.compiled);
  const compiled = sides.filter(({ entry }) => entry.compiled);
  const compared = covey.filter((result) => isCompared(result, sides));
  const body = compared.flatMap((result) => {
    const { name, row, figures } = result;
    const all = [covey, ...sides.map(({ results }) => results)];
    const cells = all.map((results) => cell(row, figuresOf(results, row)));
    const judged = row.margin
      ? ratioCells(result, scripted, row.margin)
      : ['', ...target(row, median(figures))];
    const first = [name, row.label, ...cells, ...judged];
    if (!row.compiledMargin || compiled.length === 0) return [first];
    const second = [name, 'The same, against a compiled peer', ...cells.map(() => '')];
    return [first, [...second, ...ratioCells(result, compiled, row.compiledMargin)]];
  });
  const names = sides.map(({ entry }) => entry.name);
  return table(['Name', 'Measure', 'Covey', ...names, 'To the better', 'Target', 'Met'], body);
}
