// Changing the master key, upgrading, and a second host: what stops every service, or spans them.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { Chat } from '../support/chat.ts';
import { Client, open, read } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { dialogue, newBusyScene, newScene } from '../support/fixtures.ts';
import { BIN, freePort, Launcher, ROOT, run, type Env } from '../support/launcher.ts';
import { useStack, type Stack } from '../support/stack.ts';
import { runTool } from '../support/tools.ts';

const keysOf = (stack: Stack) =>
  fs.readFileSync(join(stack.home, 'master.key'), 'utf8').trim().split('\n');

/** A second Covey on the first one's databases. */
async function secondHost(t, stack: Stack, env: Env) {
  // Under root, its daemons run as a user who could not reach the sockets.
  for (const folder of ['.', 'run']) fs.chmodSync(join(stack.home, folder), 0o711);
  const sockets = join(stack.home, 'run/sockets');
  const home = fs.mkdtempSync(join(tmpdir(), 'covey-test-'));
  const port = await freePort();
  const launcher = new Launcher(home, {
    COVEY_PORT: String(port),
    DATABASE_URL: `postgresql://covey@/covey?host=${sockets}`,
    REDIS_URL: `unix://${sockets}/redis.sock`,
    COVEY_MASTER_KEY: keysOf(stack).join(),
    ...env,
  });
  t.after(async () => {
    await launcher.stop();
    fs.rmSync(home, { recursive: true });
  });
  const started = await launcher.started();
  return { launcher, started, url: `http://127.0.0.1:${port}` };
}

describe('the master key', () => {
  const stack = useStack({ env: { COVEY_DRAIN_MS: '500' } });

  it('has every sealed column in its table', async () => {
    const columns = await stack.sql(`SELECT table_name, column_name FROM information_schema.columns
      WHERE table_schema = 'public' AND column_name LIKE 'sealed%'`);
    const table = fs.readFileSync(join(ROOT, 'services/storage/upkeep/sealed.c'), 'utf8');
    assert.ok(columns.length > 0);
    for (const { table_name, column_name } of columns)
      assert.ok(table.includes(`{ "${table_name}", "${column_name}",`), table_name);
  });

  it('is changed under a turn and a frozen service, and the old one is then refused', async (t) => {
    const { chat, first } = await newBusyScene(stack);
    const sealed = () => stack.sql('SELECT sealed_key FROM providers');
    const before = await sealed();
    const frozen = stack.launcher.pidOf('scheduler');
    const thaw = stack.launcher.freeze('scheduler');

    assert.match((await stack.operate(['rotate-key'])).stdout, /encrypted again: 1\./);
    thaw();
    await eventually(() => stack.launcher.pidOf('scheduler') !== frozen);
    await stack.ready();
    await chat.ended(first.run_id);
    assert.deepEqual(await chat.texts(), dialogue('first'));
    assert.notDeepEqual(await sealed(), before);
    assert.equal((await stack.admin.get('/api/audit')).items[0].action, 'master-key rotate');

    const second = await secondHost(t, stack, { COVEY_MASTER_KEY: keysOf(stack)[1] });
    assert.ok(!second.started);
    assert.match(second.launcher.output, /The master key is not the key of this database/);
  });

  it('from the environment is changed by putting a new one first', async () => {
    const { chat } = await newScene(stack);
    const [old] = keysOf(stack);
    await stack.launcher.stop();
    await assert.rejects(stack.operate(['rotate-key'], { COVEY_MASTER_KEY: old }), /a comma/);
    await stack.operate(['rotate-key'], { COVEY_MASTER_KEY: `${'cd'.repeat(32)}, ${old}` });
    await stack.restart({ COVEY_MASTER_KEY: 'cd'.repeat(32) });
    await chat.ask('the key still opens');
    assert.match(await stack.resetLink(stack.admin.email), new RegExp(`^${stack.url}/`));
  });

  it('if lost is replaced on request, and what it hid can be given again', async () => {
    const { chat, model, provider } = await newScene(stack);
    const env = { COVEY_MASTER_KEY: 'ab'.repeat(32) };
    await stack.launcher.stop();
    await assert.rejects(stack.operate(['rotate-key'], env), /--lost/);
    assert.match((await stack.operate(['rotate-key', '--lost'], env)).stdout, /entered again: 3/);
    await stack.restart(env);
    assert.match((await chat.askInVain('a')).error, /master key/i);
    await stack.admin.patch(`/api/providers/${provider.id}`, { api_key: model.key });
    await chat.ask('b');
  });
});

describe('an installation', () => {
  const stack = useStack({ env: { COVEY_SANDBOX_KEY: 'shared by the hosts' } });

  it('has one sandbox, and a host that uses its own is told so', async (t) => {
    const scene = await newScene(stack);
    await runTool(scene, 'write_file', { path: 'note', content: 'from the first host' });
    const astray = await secondHost(t, stack, {});
    const health = await read(await open(`${astray.url}/api/health`));
    assert.match(health.body.warning, /does not hold the installation's files.*COVEY_SANDBOX_URL/);
    await astray.launcher.stop();

    const { url } = await secondHost(t, stack, {
      COVEY_SANDBOX_KEY: 'shared by the hosts',
      COVEY_SANDBOX_URL: `unix:${stack.home}/run/sockets/nginx.sock`,
    });
    await stack.launcher.down('chat-1', 'SIGTERM');
    const chat = new Chat(
      new Client(url, stack.admin.contract, stack.admin.headers),
      scene.chat.id,
    );
    const note = await runTool({ ...scene, chat }, 'shell', { command: 'cat note' });
    assert.match(note.text, /from the first host/);
    await stack.launcher.up('chat-1');
    await stack.ready();
  });

  it('is refused by an older program, which changes nothing', async (t) => {
    for (const service of ['storage', 'chat-1', 'connectors-1', 'scheduler', 'missions'])
      await stack.launcher.down(service, 'SIGTERM');
    await stack.sql('INSERT INTO migrations SELECT max(number) + 1 FROM migrations');
    t.after(() =>
      stack.sql('DELETE FROM migrations WHERE number = (SELECT max(number) FROM migrations)'),
    );
    const older = await secondHost(t, stack, {});
    assert.ok(!older.started);
    assert.match(older.launcher.output, /last used by a newer Covey.*restore the backup/);
  });

  it('upgrades unattended past retired settings, and leaves secrets where they were', async () => {
    const migrations = fs.readdirSync(join(ROOT, 'migrations')).sort().slice(0, -1);
    const store = stack.store;
    await stack.sql(`DROP SCHEMA public CASCADE; CREATE SCHEMA public;
      CREATE TABLE migrations (number integer PRIMARY KEY, applied_at timestamptz DEFAULT now());
      INSERT INTO migrations SELECT generate_series(1, ${migrations.length});
      ${migrations.map((name) => fs.readFileSync(join(ROOT, 'migrations', name), 'utf8')).join(';')};
      UPDATE installation SET store_id = '${store}', store_made = true;
      INSERT INTO users (id, email, name, role) VALUES (gen_random_uuid(), 'kept@example.com', 'Kept', 'admin')`);

    const file = join(stack.home, 'passphrase');
    fs.writeFileSync(file, '\uFEFFa secret in a file\r\n');
    await stack.restart({
      COVEY_BACKUP_PASSPHRASE_FILE: file,
      COVEY_RETIRED: 'a secret in a retired setting',
      OPENAI_API_KEY: 'a secret in the environment',
    });
    fs.rmSync(file);

    assert.deepEqual(await stack.sql('SELECT name FROM users'), [{ name: 'Kept' }]);
    assert.match(stack.logs('storage'), /COVEY_RETIRED is not a setting of this version/);
    assert.doesNotMatch(stack.logs('storage'), /PASSPHRASE_FILE is not/);
    assert.match(
      stack.logs('storage'),
      new RegExp(`migrated the database from ${migrations.length} to`),
    );
    await assert.rejects(run('grep', ['-rlD', 'skip', 'a secret in', stack.home]), { code: 1 });
  });
});

it('the manual lists the settings as their table does', async () => {
  const { stdout } = await run(join(BIN, 'covey-storage'), ['settings']);
  assert.equal(
    fs.readFileSync(join(ROOT, 'docs/configuration.md'), 'utf8'),
    stdout,
    'run `make docs`',
  );
});
