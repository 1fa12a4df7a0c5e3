// Usage: npx tsx formats/record.ts NUMBER
// Fills a new Covey with records of every kind, and keeps it as the sample of that format.

import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { FakeEmbedder } from '../fakes/embedder.ts';
import { follow } from '../manual/follow.ts';
import { Outside, Reader } from '../manual/reader.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, type Person } from '../support/fixtures.ts';
import { ROOT, run } from '../support/launcher.ts';
import { examplesOf } from '../support/manual.ts';
import { Stack } from '../support/stack.ts';
import { addSecondFactor } from '../support/totp.ts';
import { crew, task } from '../support/waves.ts';
import { newWorld } from '../support/world.ts';
import { readEverything } from './answers.ts';
import { PASSPHRASE, sampleOf } from './sample.ts';

const PAGES = `audit cli connectors extensions git heartbeats knowledge mcp mcp-oauth memory modes
  schedules search sharing skills sso tools webhooks workspace worktrees`.split(/\s+/);
const TEAMWORK = ['delegation', 'rooms', 'swarms', 'tasks', 'workflows'];

async function fill(stack: Stack, outside: Outside) {
  const { admin } = stack;
  const { ids } = await newWorld(stack, admin);
  await admin.expect(200, 'POST', `/api/terminals/${ids.terminals}/close`, {});

  const people = [admin];
  for (const page of PAGES) {
    const reader = await Reader.arrive(stack, outside);
    await follow(page, reader);
    people.push(reader.me);
  }

  const reader = await Reader.arrive(stack, outside);
  for (const name of ['Assistant', 'Wren', 'Finch', 'Helper']) await reader.agent(name);
  // A worker may be done before the page cancels it.
  const scripts = TEAMWORK.map((page) => examplesOf(page)[0].replace(/.*workers cancel.*/, ''));
  await reader.shell.run(`AGENT=Wren\n${scripts.join('')}`);
  await reader.me.expect(204, 'POST', '/api/shares', {
    chat_id: (await reader.me.list('/api/chats'))[0].id,
    email: admin.email,
    access: 'view',
  });
  await addHistory(reader);
  return [...people, reader.me];
}

/** What only time, or work that has ended, leaves behind. */
async function addHistory({ stack, outside, me }: Reader) {
  const script = crew([task('A'), task('C'), task('B', { after: [1] })]);
  const { agent } = await newScene(stack, { owner: me, script });
  const mission = await me.create('/api/missions', {
    agent_id: agent.id,
    goal: 'All three',
    waves: {},
  });
  await eventually(async () => {
    const { status, reason } = await me.get(`/api/missions/${mission.id}`);
    assert.equal(status, 'completed', `${status}: ${reason}`);
    return true;
  });

  const { chat, agent: plain } = await newScene(stack, {
    owner: me,
    agent: { tools: { shell: 'ask' } },
  });
  for (const text of ['One', 'Two', 'Three']) await chat.ask(text.repeat(500));
  await chat.ask('/compact');
  const daily = { agent_id: plain.id, prompt: 'Good morning', cron: '@daily' };
  await me.request('POST', `/api/schedules/${(await me.create('/api/schedules', daily)).id}/run`);

  const embedder = outside.keep(await FakeEmbedder.start());
  const { id } = await me.create('/api/providers', embedder.provider);
  await me.request('POST', '/api/embeddings', { provider_id: id, model: 'embed-small' });
  await eventually(async () => (await stack.sql('TABLE embeddings')).length > 0);
}

/** So that, opened on any later day, it starts nothing and calls nobody. */
async function stopTheClock(stack: Stack) {
  const busy = `SELECT FROM runs WHERE status IN ('queued', 'running')
    UNION ALL SELECT FROM nodes WHERE status = 'running' UNION ALL SELECT FROM embedding_backlog`;
  await eventually(async () => (await stack.sql(busy)).length === 0, 'all work to end');
  await stack.admin.patch('/api/backup-schedule', { every_hours: 0 });
  for (const { id } of await stack.admin.list('/api/connectors'))
    await stack.admin.patch(`/api/connectors/${id}`, { enabled: false });

  await stack.launcher.downServices();
  const columns = await stack.sql(`SELECT table_name, column_name, data_type
    FROM information_schema.columns JOIN pg_tables ON tablename = table_name AND schemaname = table_schema
    WHERE table_schema = 'public' AND is_generated = 'NEVER'`);
  const db = await stack.connect();
  await db.query('SET session_replication_role = replica'); // no triggers
  for (const { table_name: table, column_name: name, data_type: type } of columns) {
    if (type.startsWith('timestamp'))
      await db.query(`UPDATE ${table} SET ${name} = ${name} + '100 years' WHERE ${name} > now()`);
    if (type === 'text' && /(url|api_base|issuer)$/.test(name))
      await db.query(`UPDATE ${table} SET ${name} = regexp_replace(${name}, ':\\d{4,}', ':0')`);
  }
  await stack.restart();
}

async function keep(stack: Stack, people: Person[], format: string) {
  const sample = sampleOf(format);
  mkdirSync(sample.folder);
  const guarded = await newPerson(stack);
  const { secret } = await addSecondFactor(guarded);

  const credentials = ({ email, password, token }: Person) => ({ email, password, token });
  const kept = {
    people: people.map(credentials),
    guarded: { ...credentials(guarded), secret },
    answers: await readEverything(people),
  };
  writeFileSync(sample.answers, gzipSync(JSON.stringify(kept), { level: 9 }));

  await stack.operate(['backup', sample.encrypted], PASSPHRASE);
  await stack.operate(['backup', sample.plain, '--no-secrets']);
  writeFileSync(join(stack.home, 'database.sql'), await stack.dump());
  const parts = ['database.sql', 'master.key', 'folders'];
  const flags = ['--use-compress-program=zstd -19', '--owner=0', '--group=0', '--numeric-owner'];
  await run('tar', ['-cf', sample.home, ...flags, '-C', stack.home, ...parts]);
  await run('sh', ['-c', 'sha256sum migrations/*.sql >"$0"', sample.migrations], { cwd: ROOT });
  console.log(`Kept ${kept.answers.length} answers in ${sample.folder}.`);
}

async function emptyTables(stack: Stack) {
  const tables = await stack.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
  const tests = tables.map(
    ({ tablename: t }) => `SELECT '${t}' AS name WHERE NOT EXISTS (TABLE ${t})`,
  );
  return (await stack.sql(tests.join(' UNION '))).map(({ name }) => name).sort();
}

const outside = new Outside();
await outside.start();
const stack = await new Stack({ env: outside.env }).start();
try {
  const people = await fill(stack, outside);
  await stopTheClock(stack);
  await keep(stack, people, process.argv[2]);
  console.log(`These tables have no row in it: ${(await emptyTables(stack)).join(', ')}.`);
} finally {
  await outside.stop();
  await stack.stop();
}
