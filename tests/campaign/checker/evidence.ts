// All that the checker knows: the journal, and rows from the database.

import type pg from 'pg';
import { readJournal, type Journaled } from '../journal.ts';
import { LEFTOVERS } from './leftovers.ts';

export interface Run {
  id: string;
  chat_id: string;
  turn: number;
  origin: string;
  origin_id: string | null;
  status: string;
  error: string | null;
  began: number;
  ended: number;
  /** Its rows in the ledger. */
  calls: number;
}

export interface StoredMessage {
  id: string;
  chat_id: string;
  run_id: string;
  turn: number;
  role: string;
  text: string;
  tool_calls: { id: string; name: string; arguments: string }[] | null;
  call_id: string | null;
  is_error: boolean;
}

interface Node {
  id: string;
  graph_id: string;
  face: string;
  tag: string | null;
  title: string;
  /** The member of a swarm that it is a message for. */
  member: string | null;
  status: string;
  error: string | null;
  attempts: number;
  run_id: string | null;
  /** Whether it began before a blocker had completed. */
  is_early: boolean;
}

export interface Evidence {
  journal: Journaled;
  /** Each copy of a message that was stored, with the run, node or mission that it became. */
  arrivals: { tag: string; id: string; status: string; version: number | null }[];
  runs: Run[];
  /** Each chat's, in the order in which they were stored. */
  messages: StoredMessage[];
  nodes: Node[];
  missions: { id: string; turns: number; max_turns: number; final_reports: number }[];
  /** Of the schedules that repeat, each one's in order. */
  occurrences: {
    schedule_id: string;
    due: number;
    last_due: number;
    every_ms: number;
    run_id: string | null;
  }[];
  /** The ledger's rows under a cap. A payer is a person's id or a mission's tag. */
  charges: { payer: string; nano: number; at: number }[];
  budgets: { id: string; spent: number; charged: number }[];
  /** Those that did not end as sent. */
  undelivered: {
    id: string;
    run_id: string | null;
    status: string;
    platform: string;
    error: string;
  }[];
  leftovers: { what: string }[];
}

const tagIn = (column: string) => `substring(${column} FROM 'q\\d+x\\d+z')`;
const ms = (column: string) => `date_part('epoch', ${column}) * 1000`;

const QUERIES: Record<Exclude<keyof Evidence, 'journal'>, string> = {
  arrivals: `
    SELECT ${tagIn('text')} AS tag, r.id, status::text, m.version::integer
      FROM messages m JOIN runs r ON r.id = run_id
      WHERE role = 'user' AND r.origin IN ('person', 'schedule') AND ${tagIn('text')} IS NOT NULL
    UNION ALL SELECT ${tagIn('title')}, id, status::text, NULL FROM nodes JOIN tasks USING (id)
      WHERE ${tagIn('title')} IS NOT NULL
    UNION ALL SELECT ${tagIn('brief')}, id, status::text, NULL FROM nodes
      WHERE data->>'to' = 'first' AND data->>'kind' = 'message'
    UNION ALL SELECT ${tagIn('goal')}, id, status::text, NULL FROM missions`,
  runs: `
    SELECT id, chat_id, turn::integer, origin, origin_id, status, error, ${ms('created_at')} AS began,
      ${ms('finished_at')} AS ended, (SELECT count(*)::integer FROM ledger WHERE run_id = r.id) AS calls
    FROM runs r`,
  messages: `
    SELECT id, chat_id, run_id, turn::integer, role, text, tool_calls, call_id,
      is_error OR coalesce(details->>'exit_code', '0') <> '0' AS is_error
    FROM messages ORDER BY chat_id, version`,
  nodes: `
    SELECT n.id, graph_id, face, ${tagIn("title || ' ' || brief")} AS tag, title, status, error, attempts, run_id,
      CASE data->>'kind' WHEN 'message' THEN data->>'to' END AS member, EXISTS (
        SELECT FROM blockers JOIN nodes b ON b.id = blocker_id
        WHERE node_id = n.id AND n.attempts > 0 AND (b.status <> 'completed'
          OR (SELECT finished_at FROM runs WHERE id = b.run_id)
            > (SELECT finished_at FROM runs WHERE id = n.run_id))) AS is_early
    FROM nodes n JOIN graphs g ON g.id = graph_id`,
  missions: `
    SELECT id, turns, max_turns,
      (SELECT count(*)::integer FROM reports WHERE mission_id = m.id AND final) AS final_reports
    FROM missions m`,
  occurrences: `
    SELECT schedule_id, ${ms('o.due_at')} AS due, ${ms('last_due_at')} AS last_due,
      every_seconds * 1000 AS every_ms, run_id
    FROM occurrences o JOIN schedules s ON s.id = schedule_id WHERE every_seconds IS NOT NULL
    ORDER BY schedule_id, o.due_at`,
  charges: `
    SELECT coalesce(${tagIn('goal')}, user_id::text) AS payer, nano_usd::float8 AS nano, ${ms('l.created_at')} AS at
    FROM ledger l LEFT JOIN missions m ON m.id = mission_id
    WHERE m.id IS NOT NULL OR user_id IN (SELECT user_id FROM budgets) ORDER BY at`,
  budgets: `
    SELECT id, spent::float8, coalesce(CASE WHEN mission_id IS NULL
      THEN (SELECT sum(nano_usd) FROM ledger WHERE user_id = b.user_id AND created_at >= period_start)
      ELSE (SELECT sum(nano_usd) FROM ledger WHERE mission_id = b.mission_id) END, 0)::float8 AS charged
    FROM budgets b WHERE unit = 'usd'`,
  undelivered: `
    SELECT d.id, run_id, status, k.kind AS platform, error
    FROM deliveries d JOIN connectors k ON k.id = connector_id WHERE status IN ('failed', 'unknown')`,
  leftovers: LEFTOVERS,
};

export async function gatherEvidence(journalPath: string, database: pg.Client) {
  const evidence = { journal: readJournal(journalPath) };
  await database.query('BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY');
  for (const [name, sql] of Object.entries(QUERIES))
    evidence[name] = (await database.query(sql)).rows;
  await database.query('COMMIT');
  return evidence as Evidence;
}

export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key) {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

export const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

/** Each run's messages from the model. */
export function repliesByRun({ messages }: Evidence) {
  const replies = messages.filter(({ role }) => role === 'assistant');
  return groupBy(replies, ({ run_id }) => run_id);
}

/** The copies of the messages that were sent on one path. */
export function arrivalsOn({ journal, arrivals }: Evidence, path: string) {
  const tags = new Set(journal.sent.filter((sent) => sent.path === path).map(({ tag }) => tag));
  return arrivals.filter(({ tag }) => tags.has(tag));
}

export const indexBy = <Item, Key>(items: Item[], keyOf: (item: Item) => Key) =>
  new Map(items.map((item) => [keyOf(item), item]));

/** A rule gives a sentence for each violation. */
export type Rule = (evidence: Evidence) => Iterable<string>;
