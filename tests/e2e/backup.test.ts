// Backups and restores, as an operator makes them, on a Covey that has a record of every kind.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import pg from 'pg';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { newBusyScene, newPerson, newScene, type Person } from '../support/fixtures.ts';
import { BIN, cleanEnv, ROOT, run } from '../support/launcher.ts';
import { Stack, useStack } from '../support/stack.ts';
import { runTool } from '../support/tools.ts';
import { addSecondFactor } from '../support/totp.ts';
import { newWorld, type World } from '../support/world.ts';

const PASSPHRASE = { COVEY_BACKUP_PASSPHRASE: 'seven grouse in a café' };
const QUICK = { COVEY_DRAIN_MS: '100' };
const BACKUP_LOCK = '1129272921, 3';

const FILES = String.raw`mkdir -p deep/er empty shut; echo kept > 'deep/er/né e.txt'; : > nothing;
  echo x > "$(printf 'bad\377\n\\name')"; ln -s /etc/passwd link; echo 'echo hi' > go; chmod 751 go;
  head -c 300000 /dev/urandom > random; truncate -s 20M sparse; echo x > shut/in; chmod 0 shut/in shut;
  touch -d @1000000000.123456789 nothing deep; mkfifo pipe; ln go twin`;
const LISTING = String.raw`find . -mindepth 1 ! -type p ! -path './shut/*' -printf '%p %y %m %n %T@ %l\n' 2>/dev/null |
  LC_ALL=C sort | base64; sha256sum random sparse; chmod 700 shut; stat -c %a shut/in; chmod 0 shut`;

/** Every row that a restore must bring back as it was. */
async function contents(stack: Stack) {
  const { tables } = JSON.parse((await catalogue()).stdout);
  const changing = /^(installation|audit_log|backup_schedule|connectors|tokens|heartbeats)$/;
  const present = await stack.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
  const queries = present
    .map(({ tablename }) => tablename)
    .filter((name) => tables[name] !== 'never' && !changing.test(name))
    .map(
      (name) => `SELECT '${name}' AS name, to_jsonb(t) - 'last_login_at'
        - '{sealed_key,sealed_value,sealed_secret,sealed_secrets,sealed_token}'::text[] AS row FROM ${name} t`,
    );
  return stack.sql(`${queries.join(' UNION ALL ')} ORDER BY 1, 2`);
}

/** Checks what a restore made of the event that was waiting in an inbox, and removes that. */
async function takeStruckEvent(stack: Stack) {
  assert.deepEqual(await stack.sql('DELETE FROM inbox RETURNING event'), [{ event: null }]);
  const [newest] = await stack.sql(
    'DELETE FROM notifications WHERE id = (SELECT id FROM notifications ORDER BY 1 DESC LIMIT 1) RETURNING text',
  );
  assert.match(newest.text, /waiting \(1\).*not answered now/);
}

/** The indexes and constraints, which a restore drops and makes again. */
const rules = (stack: Stack) =>
  stack.sql(`SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION ALL SELECT concat_ws(' ', conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE connamespace = 'public'::regnamespace ORDER BY 1`);

function storage(words: string[], env = {}) {
  const unused = { DATABASE_URL: 'x', REDIS_URL: 'x', COVEY_INTERNAL_URL: 'unix:/nonexistent' };
  const keys = { COVEY_SANDBOX_KEY: 'x', COVEY_MASTER_KEY: 'ab'.repeat(32) };
  const options = { env: { ...cleanEnv(), ...unused, ...keys, ...env } };
  return run(join(BIN, 'covey-storage'), words, options);
}

const catalogue = () => storage(['backup-catalogue']);

const stores = (stack: Stack) => fs.readdirSync(join(stack.home, 'folders')).sort();

async function restore(stack: Stack, words: string[], env = {}) {
  const output = await stack.operate(['restore', ...words, '--yes'], env);
  await stack.ready();
  return output;
}

describe('backups', () => {
  const stack = useStack({ env: QUICK });
  const folder = fs.mkdtempSync(join(tmpdir(), 'covey-archives-'));
  const [sealed, plain, changed] = ['sealed', 'plain', 'changed'].map((name) => join(folder, name));
  let world: World;
  let scene: Awaited<ReturnType<typeof newScene>>;
  let writer: typeof scene;
  let busy: Awaited<ReturnType<typeof newBusyScene>>;
  let guarded: Person;
  let listing: string;
  let saved: unknown;

  after(() => fs.rmSync(folder, { recursive: true }));

  const shell = async (command: string, chat = scene.chat) =>
    (await runTool({ ...scene, chat }, 'shell', { command })).text;

  before(async () => {
    world = await newWorld(stack, stack.admin);
    // One that runs is lost in a restore, which changes its row.
    await stack.admin.expect(200, 'POST', `/api/terminals/${world.ids.terminals}/close`, {});
    scene = await newScene(stack);
    guarded = await newPerson(stack);
    await addSecondFactor(guarded);
    await shell(FILES);
    listing = await shell(LISTING);
    // A table this large is restored without its indexes, which are made afterwards.
    const long = await Chat.create(stack.admin, scene.agent.id);
    await long.ask('Hello');
    await stack.sql("UPDATE messages SET text = repeat('long ', 30000) WHERE chat_id = $1", long.id);
    saved = await contents(stack);
    await stack.sql(
      `INSERT INTO inbox (connector_id, key, conversation_id, event) VALUES ($1, 'waiting', $1, '{}')`,
      world.ids.connectors,
    );
    const { stdout, stderr } = await stack.operate(['backup', sealed], PASSPHRASE);
    assert.equal(stdout, `${sealed}\n`);
    assert.match(stderr, /Saving files: .*\n.* holds 3 people.* and 10 files.*\nIt is encrypted/);

    writer = await newScene(stack);
    await runTool(writer, 'write_file', { path: 'note', content: 'Kept' });
    assert.equal((await writer.chat.client.list(`${writer.chat.path}/edits`)).length, 1);
    busy = await newBusyScene(stack);
    await stack.admin.patch('/api/retention', { chats_days: 3650 });
    await stack.operate(['backup', plain]);
    busy.gate.open();
    await busy.chat.ended(busy.first.run_id);
  });

  it('have a place for every table, secret column and folder', async () => {
    const { tables, home, blanked } = JSON.parse((await catalogue()).stdout);
    const columns = await stack.sql(`SELECT table_name AS "table", column_name AS "column"
      FROM information_schema.columns JOIN pg_tables ON tablename = table_name
      WHERE table_schema = 'public' AND schemaname = table_schema`);
    const harmless = ['messages.call_hash', 'messages.result_hash'];
    for (const { table, column } of columns) {
      const name = `${table}.${column}`;
      assert.ok(table in tables, `Add ${table} to services/storage/backup/catalogue.c`);
      if (tables[table] === 'always' && /^(?!sealed_).*(hash|secret|password)/.test(column))
        assert.ok([...blanked, ...harmless].includes(name), `Is ${name} a secret?`);
    }
    for (const name of fs.readdirSync(stack.home))
      assert.ok(name in home, `Add ${name} to services/storage/backup/catalogue.c`);
  });

  it('without a passphrase are a tar with checksums, and hold no secret', async () => {
    const unpacked = join(folder, 'unpacked');
    const script = `mkdir "$1" && cd "$1" && tar --zstd -xf "$2" 2>/dev/null && chmod -R u+rwX . &&
      sha256sum --quiet --check checksums/* && cat manifest.json database/*/*`;
    const { stdout } = await run('sh', ['-c', script, 'sh', unpacked, plain]);
    const secrets = await stack.sql(`SELECT password_hash AS secret FROM users
      UNION SELECT hash FROM tokens UNION SELECT hash FROM logins UNION SELECT hash FROM share_links
      UNION SELECT hash FROM password_links UNION SELECT sealed_key FROM providers
      UNION SELECT url FROM subscriptions UNION SELECT sealed_value FROM secrets UNION SELECT sealed_secrets FROM webhooks
      UNION SELECT sealed_credentials FROM connectors UNION SELECT key_check FROM installation
      UNION SELECT unnest(recovery_hashes || sealed_secret) FROM second_factors`);
    const key = fs.readFileSync(join(stack.home, 'master.key'), 'utf8').trim();
    assert.ok(stdout.includes(world.marker) && secrets.length > 20);
    for (const { secret } of [...secrets, { secret: key }])
      assert.ok(secret === null || !stdout.includes(secret));

    assert.ok(!fs.readFileSync(sealed).includes('manifest'));
    for (const path of [plain, sealed]) assert.equal(fs.statSync(path).mode & 0o777, 0o600);
    await assert.rejects(stack.operate(['backup', plain]), /exists/);
    await assert.rejects(stack.operate(['backup', join(stack.folders, 'x')]), /among the sandbox/);
  });

  it('change nothing when previewed, damaged, newer or given a wrong passphrase', async () => {
    const before = [await contents(stack), stores(stack)];
    const { stderr } = await stack.operate(['restore', sealed], PASSPHRASE);
    assert.match(stderr, /checksums are right[^]*would replace 3 people[^]*add --yes/);

    async function refused(bytes: Buffer, why: RegExp, env = PASSPHRASE) {
      fs.writeFileSync(changed, bytes);
      await assert.rejects(stack.operate(['restore', changed, '--yes'], env), why);
    }
    const [cipher, clear] = [fs.readFileSync(sealed), fs.readFileSync(plain)];
    await refused(cipher, /passphrase is wrong/, { COVEY_BACKUP_PASSPHRASE: 'eight grouse' });
    await refused(cipher.subarray(0, -1), /damaged or cut short/);
    clear[clear.length - 100_000] ^= 1;
    await refused(clear, /damaged or cut short/);

    const manifest = join(folder, 'unpacked/manifest.json');
    const newer = { ...JSON.parse(fs.readFileSync(manifest, 'utf8')), migration: 9999 };
    fs.writeFileSync(manifest, JSON.stringify(newer));
    const script = 'cd "$1"/unpacked && tar -c manifest.json database folders > "$2"';
    await run('sh', ['-c', script, 'sh', folder, changed]);
    await refused(fs.readFileSync(changed), /made by a newer Covey/);
    fs.writeFileSync(
      manifest,
      JSON.stringify({ ...newer, migration: 1, master_key: 'ab'.repeat(32) }),
    );
    await run('sh', ['-c', script, 'sh', folder, changed]);
    await refused(fs.readFileSync(changed), /has been altered/);
    await assert.rejects(
      stack.operate(['restore', plain, '--passphrase-file', manifest]),
      /not encrypted/,
    );

    await assert.rejects(stack.operate(['restore', '--undo', '--yes']), /Nothing is kept/);
    assert.deepEqual([await contents(stack), stores(stack)], before);
  });

  it('leave the old data whole if a restore is killed just before it commits', async () => {
    const before = await contents(stack);
    const blocker = await stack.connect();
    await blocker.query('BEGIN; ALTER SCHEMA public RENAME TO held');
    const env = { ...cleanEnv(), ...PASSPHRASE, COVEY_HOME: stack.home };
    const child = spawn(join(BIN, 'covey'), ['restore', sealed, '-y'], { env });
    const waiting = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query ~ $1";
    await eventually(async () => (await stack.sql(waiting, '^ALTER SCHEMA')).length > 0);
    child.kill('SIGKILL');
    await once(child, 'exit');
    await blocker.query('ROLLBACK');

    await stack.ready();
    assert.deepEqual(await contents(stack), before);
    assert.equal(stores(stack).length, 3, 'the staged store and its mark are left');
    assert.match(await shell('cat deep/er/n*; echo later > later; rm random'), /kept/);
  });

  it('are restored under running services, and that is undone once', async () => {
    const later = await contents(stack);
    const migrated = await rules(stack);
    await restore(stack, [sealed], PASSPHRASE);
    await takeStruckEvent(stack);
    assert.deepEqual(await contents(stack), saved);
    assert.deepEqual(await rules(stack), migrated);
    assert.equal(stores(stack).length, 2);
    assert.deepEqual(await stack.sql("SELECT FROM pg_namespace WHERE nspname ~ 'staged'"), []);
    assert.equal(await shell(LISTING), listing);
    await stack.admin.browser.refused(401, 'GET', '/api/me');
    const byTrigrams = await world.owner.get(`/api/passages?kind=memory&q=${world.marker.slice(2)}`);
    assert.equal(byTrigrams.items[0].subject_id, world.ids.memories);
    await assert.rejects(stack.sql('DELETE FROM audit_log'), /append-only/);
    await assert.rejects(stack.sql('DELETE FROM providers'), /foreign key/);
    const numbers = "SELECT nextval('deliveries_number_seq') > max(number) AS ok FROM deliveries";
    assert.deepEqual(await stack.sql(numbers), [{ ok: true }]);

    await assert.rejects(stack.operate(['restore', plain, '--yes']), /--undo.*--forget/);
    assert.match((await stack.operate(['restore', '--undo'])).stderr, /add --yes/);
    await restore(stack, ['--undo']);
    assert.deepEqual(await contents(stack), later);
    assert.equal(stores(stack).length, 1);
    assert.match(await shell('cat later'), /later/);
    await assert.rejects(stack.operate(['restore', '--undo', '--yes']), /Nothing is kept/);
  });

  it('without secrets keep the live ones that are safe, and repeat no work', async () => {
    const moved = { base_url: scene.model.baseUrl, api_key: 'for-another-address' };
    await stack.admin.patch(`/api/providers/${world.ids.providers}`, moved);
    const { stderr } = await restore(stack, [plain]);
    assert.match(stderr, /retention rules are now off/);
    assert.equal((await stack.admin.get('/api/retention')).chats_days, null);
    const missing = stderr.split('set again:\n')[1];
    assert.equal(missing, `  the key of the provider ${world.marker} (${stack.admin.email})\n`);

    await stack.nobody.logIn(stack.admin.email, stack.admin.password);
    await assert.rejects(stack.nobody.logIn(guarded.email, guarded.password), /code/);
    assert.match((await busy.chat.run(busy.first.run_id)).error, /restored from a backup/);
    assert.equal(busy.model.calls.length, 1);
    assert.deepEqual(await stack.admin.list(`${writer.chat.path}/edits`), [], 'no undo is offered');
    await busy.chat.retry(busy.first.run_id);
    await busy.chat.ask('and on it goes');

    await stack.operate(['restore', '--forget', '--yes']);
    assert.equal(stores(stack).length, 1);
  });

  it('hold back the removal of folders that they may refer to', async () => {
    const project = await stack.admin.create('/api/projects', { name: 'doomed' });
    const chat = await Chat.create(stack.admin, scene.agent.id, { project_id: project.id });
    await shell('touch file', chat);
    const backup = await stack.connect();
    await backup.query(`SELECT pg_advisory_lock(${BACKUP_LOCK})`);
    await stack.admin.delete(`/api/projects/${project.id}`);
    await stack.sql("UPDATE discarded_folders SET created_at = 'epoch'");
    assert.ok((await stack.admin.get('/api/backup-schedule')).working);
    assert.ok(fs.existsSync(join(stack.folders, project.id)));
    await backup.query('SELECT pg_advisory_unlock_all()');
    await eventually(() => !fs.existsSync(join(stack.folders, project.id)));
  });

  it('are taken on schedule and on request, rotate, and tell admins of a failure', async () => {
    const shelf = join(stack.home, 'backups');
    const kinds = async () => (await stack.admin.list('/api/backups')).map(({ kind }) => kind);
    const status = () => stack.admin.get('/api/backup-schedule');
    async function fallDue() {
      await stack.sql("UPDATE backup_schedule SET last_at = 'epoch', retry_at = NULL");
      await stack.admin.patch('/api/backup-schedule', { keep: 2 });
      const isOver = ({ next_at, working }) => !working && Date.parse(next_at) > Date.now();
      await eventually(async () => isOver(await status()));
    }
    await stack.admin.delete(`/api/backups/${world.ids.backups}`);
    const old = ['01', '02'].map((day) => `covey-202001${day}T000000.000Z-scheduled.backup`);
    for (const name of [...old, 'mine.backup', `${old[0]}.1234abcd.partial`])
      fs.writeFileSync(join(shelf, name), '');

    await fallDue();
    await stack.admin.expect(202, 'POST', '/api/backups');
    await eventually(async () => (await kinds()).length === 3);
    const [manual, scheduled] = await stack.admin.list('/api/backups');
    assert.deepEqual(await kinds(), ['manual', 'scheduled', 'scheduled']);
    assert.deepEqual(fs.readdirSync(shelf), [old[1], scheduled.name, manual.name, 'mine.backup']);
    // The service is not root, and gets into the closed folder all the same.
    const { stderr } = await stack.operate(['restore', scheduled.name]);
    assert.match(stderr, /holds the master key[^]* and 11 files \(.*\)\.\nIt would replace/);

    const key = fs.readFileSync(join(stack.home, 'master.key'), 'utf8');
    fs.writeFileSync(changed, `${'cd'.repeat(32)}\r\n${'ef'.repeat(32)},${key.toUpperCase()}`);
    await stack.operate(['restore', scheduled.name, '--passphrase-file', changed]);

    // What a host without the folder reads and writes.
    const published = async () => (await stack.sql('SELECT shelf FROM backup_schedule'))[0].shelf;
    await eventually(async () => (await published()).length === 3);
    await stack.launcher.down('storage', 'SIGTERM');
    const host = join(stack.home, 'run/sockets');
    const socket = join(host, 'storage.sock');
    const elsewhere = storage([], {
      DATABASE_URL: `postgresql://covey@/covey?host=${host}`,
      REDIS_URL: `unix://${host}/redis.sock`,
      COVEY_MASTER_KEY: key,
      COVEY_SANDBOX_URL: 'unix:/nonexistent',
      COVEY_SOCKET: socket,
    });
    try {
      await eventually(async () => (fs.chmodSync(socket, 0o666), await kinds()).length === 3);
      await stack.admin.delete(`/api/backups/${manual.id}`);
      assert.deepEqual(await kinds(), ['scheduled', 'scheduled']);
    } finally {
      elsewhere.child.kill();
      await elsewhere;
    }
    fs.rmSync(socket, { force: true });
    await stack.launcher.up('storage');
    await stack.ready();
    await eventually(() => !fs.existsSync(join(shelf, manual.name)));

    fs.chmodSync(shelf, 0o500);
    await fallDue();
    fs.chmodSync(shelf, 0o700);
    await eventually(async () => (await status()).problem);
    const [notification] = await stack.admin.list('/api/notifications');
    assert.match(notification.text, /^A backup failed.*Permission denied/);
    const full = { COVEY_SANDBOX_SPARE_DISK_MB: '1000000' };
    await assert.rejects(stack.operate(['backup'], full), /disk is too full/);
    assert.equal(fs.readdirSync(shelf).length, 3);
  });

  it('fit on another disk that is smaller than the spare room', async (t) => {
    const small = fs.mkdtempSync('/dev/shm/covey-');
    t.after(() => fs.rmSync(small, { recursive: true }));
    await stack.operate(['backup', join(small, 'a')], { COVEY_SANDBOX_SPARE_DISK_MB: '1000000' });
    assert.deepEqual(fs.readdirSync(small), ['a']);
  });

  it('are taken before an upgrade, and restored by a role without special rights', async (t) => {
    const migrations = fs.readdirSync(join(ROOT, 'migrations')).sort().slice(0, 12);
    const scripts = migrations.map((name) => fs.readFileSync(join(ROOT, 'migrations', name)));
    await stack.sql('CREATE ROLE humble LOGIN');
    await stack.sql('CREATE DATABASE humble OWNER humble');
    const host = join(stack.home, 'run/sockets');
    const db = new pg.Client({ host, port: 5432, user: 'humble', database: 'humble', ssl: false });
    await db.connect();
    t.after(() => db.end());
    await db.query(`CREATE TABLE migrations AS SELECT generate_series(1, 12) AS number;
      ${scripts.join(';')}; UPDATE sso SET label = 'before'`);

    const shelf = fs.mkdtempSync(join(folder, 'humble-'));
    const env = {
      DATABASE_URL: `postgresql://humble@/humble?host=${host}`,
      REDIS_URL: `unix://${host}/redis.sock`,
      COVEY_SANDBOX_FOLDERS: shelf,
      COVEY_SOCKET: join(shelf, 'socket'),
    };
    await assert.rejects(storage([], env), ({ stderr }) => /not upgraded until/.test(stderr));
    const earlier = [1, 2, 3, 4, 5, 6, 7, 8, 12, 12].map(
      (from, i) => `covey-${2000 + i}0101T000000.000Z-upgrade-${from}.backup`,
    );
    for (const name of earlier) fs.writeFileSync(join(shelf, name), '');
    const serving = storage([], { ...env, COVEY_BACKUPS: shelf });
    t.after(() => serving.child.kill());
    await eventually(() => fs.existsSync(env.COVEY_SOCKET));
    await db.query("UPDATE sso SET label = 'after'; CREATE TABLE guest ()");

    const [first, second, name, ...more] = fs
      .readdirSync(shelf)
      .filter((name) => name.endsWith('.backup'));
    assert.deepEqual([first, second, ...more], earlier.slice(6, 8));
    const weak = { ...env, COVEY_BACKUP_PASSPHRASE: 'short' };
    await assert.rejects(storage([], weak), { code: 78 });
    const restoring = () => storage(['restore', join(shelf, name), '--yes'], env);
    await assert.rejects(restoring(), /table guest is not Covey's/);
    await db.query('DROP TABLE guest');
    await Promise.all([restoring(), serving]);
    const { rows } = await db.query('SELECT label, keep FROM sso, backup_schedule');
    assert.deepEqual(rows, [{ label: 'before', keep: 7 }]);
  });

  it('move to a stopped Covey with another master key', async (t) => {
    const other = await new Stack({ env: QUICK }).start();
    t.after(() => other.stop());
    await other.launcher.stop();

    const bare = await other.operate(['restore', plain, '--yes']);
    assert.match(bare.stderr, RegExp(`second factor of ${guarded.email}`));
    assert.match(bare.stderr, /the secret of the webhook[^]*No admin has a password/);
    assert.match(bare.stderr, /the address of the subscription/);
    await other.operate(['restore', '--forget', '--yes']);
    assert.match(bare.stdout, /^http\S+\/join#\S+\n$/);

    fs.writeFileSync(changed, `\uFEFF${PASSPHRASE.COVEY_BACKUP_PASSPHRASE.normalize('NFD')}\r\n`);
    const restoring = other.operate(['restore', '-', '--yes', '--passphrase-file', changed]);
    fs.createReadStream(sealed).pipe(restoring.child.stdin!);
    await restoring;
    await other.restart();
    await takeStruckEvent(other);
    assert.deepEqual(await contents(other), saved);
    const chat = new Chat(other.nobody.with(stack.admin.headers), scene.chat.id);
    assert.equal(await shell(LISTING, chat), listing);
  });
});
