// Retention rules: what they remove, and what they must spare.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { newBusyScene, newPerson, newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { runTool } from '../support/tools.ts';

const NOTHING = {
  chats: 0,
  audit: 0,
  usage: 0,
  notifications: 0,
  occurrences: 0,
  workflow_runs: 0,
  room_messages: 0,
};

describe('retention', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: '2000' } });
  const count = async (rows: string) =>
    Number((await stack.sql(`SELECT count(*) FROM ${rows}`))[0].count);
  const preview = (query = '') => stack.admin.get(`/api/retention/preview?${query}`);

  async function apply(rules: object) {
    await stack.admin.patch('/api/retention', rules);
    await eventually(async () => Object.values(await preview()).every((n) => n === 0), 'the sweep');
  }

  const addCall = (time: string, missionId: string | null = null) =>
    stack.sql(
      `INSERT INTO ledger (id, created_at, user_id, mission_id, model, purpose, input_tokens, cached_tokens,
         cache_write_tokens, output_tokens, reasoning_tokens, nano_usd, unpriced, estimated, milliseconds)
       VALUES (gen_random_uuid(), ${time}, $1, $2, 'old', 'reply', 1, 0, 0, 1, 0, 1e9, false, false, 1)`,
      stack.admin.id,
      missionId,
    );

  it('keeps everything by default, and refuses days that make no sense', async () => {
    assert.ok(
      Object.values(await stack.admin.get('/api/retention')).every((days) => days === null),
    );
    assert.deepEqual(await preview(), NOTHING);
    for (const days of [0, -1, 1.5, 1e6, 'soon'])
      assert.match(
        await stack.admin.refused(422, 'PATCH', '/api/retention', { chats_days: days }),
        /chats_days/,
      );
  });

  it('removes old chats with their files, and none that is in use', async () => {
    const scene = await newScene(stack, { owner: await newPerson(stack) });
    const owner = scene.chat.client;
    await owner.request('POST', '/api/shares', {
      chat_id: scene.chat.id,
      team: true,
      access: 'view',
    });
    await runTool(scene, 'write_file', { path: 'note.txt', content: 'Hello' });
    await scene.chat.ask('Look', { attachment_ids: [(await owner.upload('a.txt', 'a')).id] });
    const folder = join(stack.folders, scene.chat.id);
    assert.ok(existsSync(folder));

    const { chat: busy, agent, gate, first } = await newBusyScene(stack);
    const newChat = async () => (await Chat.create(stack.admin, agent.id)).id;
    const [scheduled, beating] = [await newChat(), await newChat()];
    await stack.admin.create('/api/schedules', {
      chat_id: scheduled,
      prompt: 'x',
      every_seconds: 86_400,
    });
    await stack.admin.expect(200, 'POST', '/api/heartbeats', {
      agent_id: agent.id,
      chat_id: beating,
      checklist: 'x',
    });
    const mission = await stack.admin.create('/api/missions', {
      agent_id: agent.id,
      goal: 'x',
      draft: true,
      budget: { usd: 5 },
    });
    // A board's open tasks do not keep the chats of its others.
    const { board_id } = await stack.admin.create('/api/tasks', { title: 'Some day' });
    await stack.sql(
      `INSERT INTO chats (id, owner_id, graph_id, face)
       SELECT gen_random_uuid(), $1, $2, 'task' FROM generate_series(1, 45)`,
      stack.admin.id,
      board_id,
    );
    await stack.sql(`UPDATE chats SET updated_at = now() - interval '31 days'`);
    assert.equal((await preview('chats_days=30')).chats, 45, 'a run of one has only just ended');
    await stack.sql(`UPDATE runs SET finished_at = finished_at - interval '31 days'`);
    const recent = await newChat();

    assert.deepEqual(await preview('chats_days=32'), NOTHING);
    assert.deepEqual(await preview('chats_days=30'), { ...NOTHING, chats: 46 });
    assert.equal(await count('chats'), 51);
    await apply({ chats_days: 30 });
    assert.deepEqual(
      (await stack.sql('SELECT id FROM chats')).map(({ id }) => id).sort(),
      [busy.id, scheduled, beating, mission.chat_id, recent].sort(),
    );
    assert.equal(await count('attachments'), 0);
    await eventually(() => !existsSync(folder), 'its folder to go');
    gate.open();
    await busy.ended(first.run_id);
  });

  it("spares the usage that a budget's period or a mission counts", async () => {
    const [mission] = await stack.admin.list('/api/missions');
    await addCall(`period_began('month') - interval '2 days'`);
    await addCall(`period_began('month')`);
    await addCall(`'2001-01-01'`, mission.id);
    assert.equal((await preview('usage_days=1')).usage, 1);
    while ((await stack.sql('SELECT sum_up_usage() AS more'))[0].more);
    await apply({ usage_days: 1 });
    assert.equal(await count(`ledger WHERE model = 'old'`), 2);
    assert.equal((await stack.admin.get('/api/usage?from=2000-01-01&model=old')).total.calls, 2);
  });

  it('removes many rows in batches, and leaves the rest append-only', async () => {
    const many = 'FROM generate_series(1, 2500)';
    await stack.sql(
      `INSERT INTO audit_log (id, created_at, action, outcome, details)
       SELECT gen_random_uuid(), '2001-01-01', 'agents update', 'done', '{}' ${many};
       INSERT INTO notifications (id, owner_id, text, created_at)
       SELECT gen_random_uuid(), '${stack.admin.id}', 'Old', '2001-01-01' ${many};
       INSERT INTO occurrences (id, schedule_id, outcome, due_at, last_due_at, count, manual, created_at)
       SELECT gen_random_uuid(), (SELECT id FROM schedules), 'skipped', t, t, 1, false, t
       ${many}, CAST('2001-01-01' AS timestamptz) t`,
    );
    await assert.rejects(
      stack.sql(`DELETE FROM audit_log WHERE created_at < '2002-01-01'`),
      /append-only/,
    );
    await apply({ audit_days: 7, notifications_days: 7, occurrences_days: 7 });
    assert.equal(await count(`audit_log WHERE created_at < '2002-01-01'`), 0);
    assert.equal(await count(`notifications WHERE text = 'Old'`), 0);
    assert.equal(await count('occurrences'), 1);
    await assert.rejects(stack.sql('DELETE FROM audit_log'), /append-only/);
  });

  it("removes workflows' runs that ended long ago, and rooms' old messages", async () => {
    const { admin } = stack;
    const definition = JSON.stringify({ name: 'ask', steps: [{ id: 'ask', approval: 'Go?' }] });
    const workflow = await admin.create('/api/workflows', { definition });
    const start = () => admin.create(`/api/workflows/${workflow.id}/run`, {});
    const [old, recent, open] = [await start(), await start(), await start()];
    for (const { id } of [old, recent])
      await admin.expect(200, 'POST', `/api/workflow-runs/${id}/cancel`);
    const room = await admin.create('/api/rooms', { name: 'Quiet', agent_ids: [] });
    const messages = `/api/rooms/${room.id}/messages`;
    for (const text of ['Old', 'New']) await admin.expect(202, 'POST', messages, { text });
    await stack.sql(
      `UPDATE workflow_runs SET created_at = '2001-01-01';
       UPDATE workflow_runs SET finished_at = '2001-01-01' WHERE id = '${old.id}';
       UPDATE room_messages SET created_at = '2001-01-01' WHERE text = 'Old'`,
    );
    await apply({ workflow_runs_days: 7, room_messages_days: 7 });
    assert.deepEqual(
      (await admin.list('/api/workflow-runs')).map(({ id }) => id),
      [open.id, recent.id],
    );
    assert.equal(await count(`graphs WHERE id = '${old.id}'`), 0);
    assert.deepEqual(
      (await admin.list(messages)).map(({ text }) => text),
      ['New'],
    );
  });

  it('goes on while usage cannot be added up, which is not tried at every tick', async () => {
    await stack.launcher.down('scheduler');
    await stack.sql('ALTER FUNCTION sum_up_usage RENAME TO missing');
    await stack.launcher.up('scheduler');
    await stack.ready();
    const failures = () => stack.logs().split('cannot sweep usage').length - 1;
    await eventually(failures);
    for (let tick = 0; tick < 2; tick++) {
      await stack.sql(
        `INSERT INTO notifications (id, owner_id, text, created_at) VALUES (gen_random_uuid(), $1, 'Old', '2001-01-01')`,
        stack.admin.id,
      );
      await apply({ notifications_days: 30 });
    }
    assert.equal(failures(), 1);
    await stack.sql('ALTER FUNCTION missing RENAME TO sum_up_usage');
  });

  it('audits each change and each removal, and is set from the CLI', async () => {
    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: stack.admin.token });
    assert.equal((await cli.json('retention', 'preview', '--chats-days', '1')).chats, 0);
    const rules = await cli.json(
      'retention',
      'update',
      '--chats-days',
      'null',
      '--audit-days',
      '90',
    );
    assert.deepEqual([rules.chats_days, rules.audit_days, rules.usage_days], [null, 90, 1]);

    const entries = () => stack.admin.list('/api/audit');
    const change = (await entries()).find(({ action }) => action === 'retention update');
    assert.deepEqual(change.details, { chats_days: null, audit_days: 90 });
    const removed = async (kind: string) =>
      (await entries())
        .filter(({ action }) => action === 'retention apply')
        .reduce((total, { details }) => total + (details[kind] ?? 0), 0);
    assert.equal(await removed('chats'), 46);
    await eventually(async () => (await removed('occurrences')) === 2499);
  });
});
