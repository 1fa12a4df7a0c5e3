// Fills an installation with a year's use by 200 people, straight into its database.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import type pg from 'pg';
import { range } from '../../support/fixtures.ts';
import type { Stack } from '../../support/stack.ts';
import { Prose } from '../prose.ts';

const TEXTS = 100_000;
const AT_LEAST = { users: 200, chats: 1e5, messages: 2e6, ledger: 1e6, memories: 1e5 };

/** Triggers are off, and with them the checks of foreign keys. */
const FOR_LOADING = `SET session_replication_role = replica; SET synchronous_commit = off;
  SET work_mem = '256MB'; SET maintenance_work_mem = '512MB'`;

/** Building an index at the end is far quicker than keeping it up. The slowest come first. */
const INDEXES = `SELECT indexrelid::regclass AS name, pg_get_indexdef(indexrelid) AS definition
  FROM pg_index WHERE NOT indisunique
  AND indrelid = ANY ('{messages, runs, ledger, audit_log, passages, vocabulary}'::regclass[])
  ORDER BY pg_get_indexdef(indexrelid) LIKE '%USING gin%' DESC`;

const script = (name: string) => readFileSync(new URL(`sql/${name}.sql`, import.meta.url), 'utf8');

async function addTexts(database: pg.Client) {
  const prose = new Prose();
  await database.query(
    `CREATE TABLE plan.texts AS SELECT n - 1 AS text_n, short, concat_ws(' ',
       lead(short, 1) OVER w, lead(short, 20 * (n % 2)::integer) OVER w,
       CASE WHEN n % 3 = 0 THEN lead(short, 300) OVER w || ' ' || lead(short, 4000) OVER w END) AS long
     FROM unnest($1::text[]) WITH ORDINALITY AS t (short, n) WINDOW w AS (ORDER BY n)`,
    [range(TEXTS).map(() => prose.sentence(6, 36))],
  );
}

/** The two people are made the heaviest users. The services must not be running. */
export async function generate(stack: Stack, memberId: string, adminId: string) {
  const connections = [await stack.connect(), await stack.connect()];
  const [first] = connections;
  const sideBySide = (statements: string[]) =>
    Promise.all(
      connections.map(async (connection) => {
        while (statements.length) await connection.query(statements.shift()!);
      }),
    );
  for (const connection of connections) await connection.query(FOR_LOADING);

  const { rows: indexes } = await first.query(INDEXES);
  await first.query(`DROP INDEX ${indexes.map(({ name }) => name).join()}; CREATE SCHEMA plan`);
  await first.query(
    'CREATE TABLE plan.people (person, id) AS VALUES (0, $1::uuid), (1, $2::uuid)',
    [memberId, adminId],
  );
  await addTexts(first);
  await first.query(script('1-plan'));
  await sideBySide([script('2-chats'), script('2-records')]);
  await first.query(script('3-words'));
  await sideBySide(indexes.map(({ definition }) => definition));
  while ((await first.query('SELECT sum_up_usage() AS more')).rows[0].more);
  await first.query('VACUUM ANALYZE');
  await first.query('CHECKPOINT');

  for (const [table, least] of Object.entries(AT_LEAST)) {
    const [{ count }] = (await first.query(`SELECT count(*) FROM ${table}`)).rows;
    assert.ok(count >= least && count < least * 1.05, `There are ${count} ${table}`);
  }
  await Promise.all(connections.map((connection) => connection.end()));
}
