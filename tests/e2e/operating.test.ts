// Metrics, logs, the health report and `covey doctor`.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { callTools, refuse, say } from '../fakes/scripts.ts';
import { useBots } from '../support/bots.ts';
import { Cli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { newBusyScene, newPerson, newScene } from '../support/fixtures.ts';
import { BIN } from '../support/launcher.ts';
import { useStack } from '../support/stack.ts';
import { viaUseTool } from '../support/tools.ts';

const samples = (text: string, ...parts: string[]) =>
  text.split('\n').filter((line) => line[0] !== '#' && parts.every((part) => line.includes(part)));

const sum = (text: string, ...parts: string[]) =>
  samples(text, ...parts).reduce((total, line) => total + Number(line.split(' ').at(-1)), 0);

describe('operating', () => {
  const stack = useStack({ firstStart: true, env: { COVEY_CHAT_COPIES: '2' } });
  const newBot = useBots(stack);

  const scrape = async () => (await stack.admin.request('GET', '/api/metrics')).text;
  const report = () => stack.admin.get('/api/health/report');
  const found = async (check: string) =>
    (await report()).findings.find((finding) => finding.check === check);
  const doctor = async (status: number, env = {}) =>
    (await new Cli({ COVEY_HOME: stack.home, COVEY_BIN: BIN, ...env }).exits(status, ['doctor']))
      .stdout;

  const lines = () =>
    stack
      .logs()
      .split('\n')
      .filter((line) => line.startsWith('{') && line.endsWith('}'))
      .map((line) => JSON.parse(line));
  const logged = (fields: object) =>
    eventually(
      () =>
        lines().find((line) =>
          Object.entries(fields).every(([name, value]) => line[name] === value),
        ),
      `a line with ${JSON.stringify(fields)}`,
    );

  describe('metrics', () => {
    it('count runs, calls, tokens and dollars over all copies, as promtool wants them', async () => {
      const { chat, model, gate, first } = await newBusyScene(stack);
      await chat.send('second');
      const busy = await scrape();
      assert.equal(sum(busy, 'covey_queue_items{queue="runs",state="queued"}'), 1);
      assert.equal(sum(busy, 'covey_queue_items{queue="runs",state="running"}'), 1);
      await stack.admin.request('POST', `/api/runs/${first.run_id}/cancel`);
      gate.open();
      await chat.ask('third');
      model.next(refuse(400));
      await chat.askInVain('fourth');
      await stack.nobody.refused(401, 'GET', '/api/chats');

      const text = await eventually(async () => {
        const now = await scrape();
        return sum(now, 'covey_runs_total', 'failed') > 0 && now;
      });
      execFileSync('promtool', ['check', 'metrics'], { input: text });
      for (const { status, count } of await stack.sql(
        'SELECT status, count(*) FROM runs GROUP BY 1',
      ))
        assert.equal(sum(text, 'covey_runs_total', status), Number(count), status);
      const [ledger] = await stack.sql(
        'SELECT count(*), sum(output_tokens) AS output, sum(nano_usd) AS nano_usd FROM ledger',
      );
      assert.equal(sum(text, 'covey_model_calls_total'), Number(ledger.count));
      assert.equal(sum(text, 'covey_model_tokens_total', 'output'), Number(ledger.output));
      assert.equal(Math.round(sum(text, 'covey_model_usd_total') * 1e9), Number(ledger.nano_usd));
      assert.equal(sum(text, 'covey_requests_total', '"messages send"', '2xx'), 4);
      assert.equal(sum(text, 'covey_requests_total', '"chats list"', '4xx'), 1);
      assert.equal(sum(text, 'duration_seconds_bucket', '"messages send"', '+Inf'), 4);
      assert.equal(sum(text, 'covey_copies{service="chat"}'), 2);
      assert.equal(samples(text, 'process_resident_memory_bytes').length, 7);
      assert.ok(sum(text, 'process_resident_memory_bytes', 'sandbox') > 1e6);
      assert.ok(sum(text, 'covey_disk_used_bytes{store="database"}') > 1e6);
      assert.doesNotMatch(text, /[0-9a-f]{8}-[0-9a-f]{4}-|@/);
    });

    it('need an admin, whose token may be good for nothing else', async () => {
      const { token } = await stack.admin.create('/api/tokens', { name: 'p', scopes: ['metrics'] });
      const prometheus = stack.nobody.with({ authorization: `Bearer ${token}` });
      await prometheus.expect(200, 'GET', '/api/metrics');
      await prometheus.refused(403, 'GET', '/api/health/report');
      await stack.nobody.refused(401, 'GET', '/api/metrics');
      await (await newPerson(stack)).refused(403, 'GET', '/api/metrics');
      const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: token });
      assert.match(await cli.text('metrics', 'show'), /^covey_redis_up 1$/m);
    });

    it('count a copy again after a stray SIGUSR1, which must not leave it deaf', async () => {
      await stack.launcher.kill('chat-1', 'SIGUSR1');
      await eventually(async () => sum(await scrape(), 'covey_copies{service="chat"}') === 2);
    });

    it('never go down when a copy restarts', async () => {
      const counters = async () =>
        new Map(
          samples(await scrape(), '_total{').map(
            (line) => line.split(/ (?=\S+$)/) as [string, string],
          ),
        );
      const before = await counters();
      await stack.launcher.down('chat-1', 'SIGTERM');
      await stack.launcher.up('chat-1');
      await eventually(async () => sum(await scrape(), 'covey_copies{service="chat"}') === 2);
      const after = await counters();
      for (const [series, value] of after)
        assert.ok(Number(value) >= Number(before.get(series) ?? 0), series);
      const isNew = (series: string) => !before.has(series) && series.startsWith('process_cpu');
      assert.equal([...after.keys()].filter(isNew).length, 1);
    });
  });

  describe('logs', () => {
    it("lead from a response's header to the run that it queued", async () => {
      const { chat } = await newScene(stack);
      const path = `/api/chats/${chat.id}/messages`;
      const { headers, body } = await stack.admin.request('POST', path, { text: 'Private words' });
      const request_id = headers['x-request-id'];
      await logged({
        request_id,
        operation: 'messages send',
        status: 202,
        user_id: stack.admin.id,
      });
      await logged({ request_id, run_id: body.run_id, status: 'running' });
      await logged({ run_id: body.run_id, status: 'completed' });
      assert.ok(!stack.logs().includes('Private words'));

      const refusal = await stack.nobody.request('GET', '/api/agents');
      await logged({ request_id: refusal.headers['x-request-id'], status: 401 });
    });

    it('follow a webhook through its run, its tools and the sandbox to its delivery', async () => {
      const bot = await newBot('slack', { transport: 'webhook' });
      await stack.admin.patch(`/api/agents/${bot.agent.id}`, { tools: { shell: 'allow' } });
      const sender = bot.fake.person('Ada');
      await bot.link(stack.admin, sender);
      bot.model.next(
        callTools(viaUseTool('agents_list'), ['list_files', {}]),
        callTools(['shell', { command: 'exit 7' }]),
        say('Traced.'),
      );
      await bot.fake.say(bot.fake.dm(sender), sender, 'Go');
      await bot.hears(bot.fake.dm(sender), /Traced/);

      const { run_id, request_id } = await logged({ service: 'connectors', status: 'queued' });
      assert.match((await logged({ request_id, message: 'request' })).operation, /^hooks /);
      await logged({ run_id, service: 'storage', operation: 'agents list' });
      await logged({ run_id, service: 'sandbox', exit_code: 0 });
      await logged({ run_id, service: 'sandbox', exit_code: 7 });
      await logged({ run_id, message: 'delivery', outcome: 'sent' });
      assert.ok(sum(await scrape(), 'covey_deliveries_total', 'sent') > 0);
    });
  });

  describe('the health report', () => {
    it('lists copies, queues and disks, as the CLI and the doctor do', async () => {
      const { copies, stuck, disks, findings } = await report();
      const services = [
        'chat',
        'chat',
        'connectors',
        'missions',
        'sandbox',
        'scheduler',
        'storage',
      ];
      assert.deepEqual(
        copies.map(({ service, host }) => [service, host]),
        services.map((name) => [name, hostname()]),
      );
      assert.deepEqual(stuck, []);
      assert.ok(disks[1].free_bytes > 0);
      const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: stack.admin.token });
      assert.match(await cli.text('health', 'report'), /Commands can run/);

      const text = await doctor(0, { COVEY_MAX_RUN: '3' });
      for (const { check } of findings) assert.match(text, RegExp(`^(ok|warning) +${check} `, 'm'));
      assert.match(text, /warning +settings +COVEY_MAX_RUN is not a setting/);
    });

    it('knows of the newest backup, and of one that failed', async (t) => {
      assert.equal(sum(await scrape(), 'covey_last_backup'), 0);
      await stack.admin.request('POST', '/api/backups');
      const archive = await eventually(async () => (await stack.admin.list('/api/backups'))[0]);
      const text = await scrape();
      assert.ok(Math.abs(sum(text, 'covey_last_backup') - Date.now() / 1000) < 600);
      assert.equal(sum(text, 'covey_disk_used_bytes{store="backups"}'), archive.bytes);
      assert.match((await found('backups')).summary, /The newest is from/);

      t.after(() => stack.sql('UPDATE backup_schedule SET problem = NULL'));
      await stack.sql(`UPDATE backup_schedule SET problem = 'The disk is full.'`);
      const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: stack.admin.token });
      const { stdout } = await cli.atTerminal('health', 'report').ended;
      assert.match(
        stdout,
        /The last one failed: The disk is full\.\s+advice +See .* takes one now/,
      );
    });

    it('fails a database that could lose messages', async (t) => {
      const change = (sql: string) =>
        stack.sql(sql).then(() => stack.sql('SELECT pg_reload_conf()'));
      t.after(() => change('ALTER SYSTEM RESET fsync'));
      await change('ALTER SYSTEM SET fsync = off');
      assert.match(await doctor(1), /failure +database +fsync is off.*\n +Turn it on/);
    });

    it('waits for the disk and sets its own time limits, whatever the database is set to', async (t) => {
      await stack.sql(`ALTER DATABASE covey SET synchronous_commit = off;
        ALTER DATABASE covey SET lock_timeout = '1h';
        ALTER TABLE audit_log ADD session text
          DEFAULT current_setting('synchronous_commit') || ' ' || current_setting('lock_timeout')`);
      t.after(() => stack.sql('ALTER DATABASE covey RESET ALL; ALTER TABLE audit_log DROP session'));
      const { id, email } = await newPerson(stack);
      await stack.resetLink(email);
      const entries = await stack.sql('SELECT session FROM audit_log WHERE subject_id = $1', id);
      assert.deepEqual(entries, [{ session: 'on 0' }]);
    });

    it('names a copy that is frozen', async (t) => {
      t.after(stack.launcher.freeze('missions'));
      const text = JSON.stringify((await report()).findings);
      assert.match(text, /No copy of the missions service.*frozen or overloaded: 1/);
    });

    it('names a copy on another host, with another version and a wrong clock', async (t) => {
      const [{ id }] = await stack.sql('SELECT id FROM installation');
      const prefix = `covey:${id.slice(0, 8)}`;
      const bus = connect(join(stack.home, 'run/sockets/redis.sock')).setEncoding('utf8');
      t.after(() => bus.destroy());
      bus.write(`SUBSCRIBE ${prefix}:news:roll-call\r\n`);
      await once(bus, 'data');
      bus.on('data', (news: string) => {
        const call = /\n (\S+) \r/.exec(news)?.[1];
        const copy = { id: 'chat-far', service: 'chat', host: 'a "far"\\\nhost', version: '0.0.1' };
        const answer = JSON.stringify({ ...copy, time_ms: Date.now() + 95_000 });
        if (call) void stack.redis('PUBLISH', `${prefix}:roll:${call}`, answer);
      });

      await eventually(async () =>
        /chat-far .* is version 0.0.1/.test((await found('services')).summary),
      );
      await eventually(async () =>
        /chat-far .* is 9\d s ahead/.test((await found('clocks')).summary),
      );
      const text = await eventually(async () => /^[^]*chat-far[^]*$/.exec(await scrape())?.[0]);
      execFileSync('promtool', ['check', 'metrics'], { input: text });
    });

    it('still answers without Redis', async (t) => {
      t.after(() => stack.launcher.up('redis').then(() => stack.ready()));
      await stack.launcher.down('redis');
      assert.equal((await found('redis')).state, 'failure');
      assert.match(await scrape(), /^covey_redis_up 0$/m);
    });

    it('says what is down and what is stuck for it', async () => {
      const { chat, agent } = await newScene(stack);
      const { id } = await stack.admin.create('/api/schedules', {
        agent_id: agent.id,
        prompt: 'x',
        every_seconds: 86_400,
      });
      const task = await stack.admin.create('/api/tasks', { title: 'x' });
      const daemons = ['scheduler', 'chat-1', 'chat-2', 'sandbox', 'missions'];
      const { run_id } = await chat.send('Hello');
      await chat.ended(run_id);
      await Promise.all(daemons.map((name) => stack.launcher.down(name, 'SIGTERM')));
      await stack.sql(`UPDATE schedules SET next_at = now() - interval '1 hour' WHERE id = $1`, id);
      await stack.sql(`UPDATE graphs SET due_at = '2001-01-01' WHERE id = $1`, task.board_id);
      await stack.sql(`UPDATE messages SET created_at = '2001-01-01' WHERE chat_id = $1`, chat.id);
      await stack.sql(
        `UPDATE runs SET status = 'queued', finished_at = NULL, started_at = NULL, deadline = now(),
         created_at = now() - interval '10 minutes' WHERE id = $1`,
        run_id,
      );

      const { state, stuck, queues } = await report();
      assert.equal(state, 'failure');
      assert.deepEqual(
        stuck.map(({ kind, count, example_id }) => [kind, count, example_id]),
        [
          ['untaken runs', 1, run_id],
          ['late schedules', 1, id],
          ['stalled graphs', 1, task.board_id],
        ],
      );
      assert.ok(queues[0].oldest_seconds >= 600);
      assert.equal(queues.find(({ name }) => name === 'graphs').queued, 1);
      assert.match((await found('sandbox')).summary, /does not answer/);
      assert.match(await doctor(1), /No copy of the scheduler[^]*stuck work +Runs have waited/);
      assert.equal(sum(await scrape(), 'covey_stuck_items'), 3);
    });
  });

  describe('the doctor', () => {
    it('names a wrong key, a newer database, a full disk and a missing store', async (t) => {
      const keyFile = join(stack.home, 'master.key');
      const key = readFileSync(keyFile);
      writeFileSync(keyFile, randomBytes(32).toString('hex'));
      assert.match(
        await doctor(1).finally(() => writeFileSync(keyFile, key)),
        /failure +master key/,
      );
      const cramped = { COVEY_SANDBOX_SPARE_DISK_MB: '2000000000', COVEY_DOMAIN: 'covey.example' };
      assert.match(
        await doctor(1, cramped),
        /failure +disk[^]*failure +certificate +covey.example has none/,
      );
      const store = stack.folders;
      renameSync(store, `${store}.away`);
      t.after(() => renameSync(`${store}.away`, store));
      assert.match(await doctor(1), /failure +store/);

      await stack.sql('INSERT INTO migrations VALUES (9999)');
      t.after(() => stack.sql('DELETE FROM migrations WHERE number = 9999'));
      assert.match(await doctor(1), /failure +database .*newer Covey/);
    });

    it('works with Covey stopped', async () => {
      await stack.launcher.stop();
      assert.match(await doctor(0), /ok +database[^]*skipped +services +Covey is stopped/);
    });
  });
});
