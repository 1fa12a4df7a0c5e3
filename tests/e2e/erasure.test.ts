// Erasing a person's data.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { Gate } from '../fakes/scripts.ts';
import { useBots } from '../support/bots.ts';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, newPerson, newProvider, unique, type Person } from '../support/fixtures.ts';
import { newLife } from '../support/life.ts';
import { useStack } from '../support/stack.ts';

describe("a person's own data", () => {
  const stack = useStack();
  const newBot = useBots(stack);
  let life: Awaited<ReturnType<typeof newLife>>;

  before(async () => {
    life = await newLife(stack);
  });

  it('is erased, and leaves the team what is theirs', async () => {
    const { marker, ann, bob, bobs, model, project } = life;
    const gate = new Gate();
    model.next(gate.hold());
    const guest = await Chat.create(bob, life.agent.id, {
      project_id: project.id,
    });
    const calls = model.calls.length;
    const { run_id } = await guest.send('In her project');
    await eventually(() => model.calls.length > calls);
    await ann.patch(`/api/projects/${project.id}`, { visibility: 'private' });
    const spent = await stack.admin.get(`/api/usage?user_id=${ann.id}`);
    const folders = [ann.id, project.id].map((id) => join(stack.folders, id));
    assert.ok(folders.every(existsSync));
    await ann.get(`/api/search?q=${marker}`); // has her chats indexed
    const words = `SELECT FROM vocabulary WHERE shelf = shelf_of('chat', $1)`;
    await eventually(async () => (await stack.sql(words, ann.id)).length);

    assert.match(await ann.refused(422, 'POST', '/api/me/erase', { email: ann.email }), /password/);
    await ann.refused(403, 'POST', '/api/me/erase', { password: 'not it' });
    await ann.expect(204, 'POST', '/api/me/erase', { password: ann.password });

    await ann.refused(401, 'GET', '/api/me');
    await ann.browser.refused(401, 'GET', '/api/me');
    await guest.ended(run_id, 'cancelled');
    await stack.sql(`UPDATE discarded_folders SET created_at = '-infinity'`); // skips their wait
    await eventually(() => !folders.some(existsSync), 'her folders to go');
    const dump = await stack.dump();
    const traces = dump
      .split('\n')
      .filter((line) => line.includes(marker) || line.includes(ann.email));
    assert.deepEqual(traces, []);
    assert.ok(!dump.includes(Buffer.from(marker).toString('hex')));
    const naming = dump.split('\nCOPY public.').filter((table) => table.includes(ann.id));
    assert.deepEqual(
      naming.map((table) => table.split(' ')[0]),
      ['audit_log', 'ledger', 'users'],
    );

    assert.deepEqual(await stack.admin.get(`/api/usage?user_id=${ann.id}`), spent);
    const [entry] = await stack.admin.list(`/api/audit?user_id=${ann.id}`);
    assert.deepEqual([entry.action, entry.user_name], ['account erase', 'Erased person']);
    assert.equal(
      (await bob.get(`/api/providers/${life.teamProvider.id}`)).owner_id,
      stack.admin.id,
    );
    assert.equal((await bobs.texts())[0], 'What Bob said');
    await bobs.ask('Still here');
    const restore = await stack.admin.refused(409, 'PATCH', `/api/users/${ann.id}`, {
      active: true,
    });
    assert.match(restore, /erased/);
  });

  it('passes what colleagues have worked in to one of them', async () => {
    const [leaver, watcher, heir] = [await newPerson(stack), await newPerson(stack), await newPerson(stack)];
    const marker = unique('marker');
    const share = (subject: object, user_id: string, access: string) =>
      leaver.expect(204, 'POST', '/api/shares', { ...subject, user_id, access });

    const project_id = (await leaver.create('/api/projects', { name: 'Joint' })).id;
    await share({ project_id }, watcher.id, 'view');
    await share({ project_id }, heir.id, 'participate');
    const task = await heir.create('/api/tasks', { board_id: project_id, title: 'Kept task' });
    await leaver.create(`/api/tasks/${task.id}/comments`, { text: marker });
    await leaver.create('/api/budgets', { scope: 'project', scope_id: project_id, period: 'day', usd: 5 });

    const roomInput = { name: 'Joint', agent_ids: [], user_ids: [heir.id] };
    const room = `/api/rooms/${(await leaver.create('/api/rooms', roomInput)).id}`;
    await leaver.expect(202, 'POST', `${room}/messages`, { text: marker });
    await heir.expect(202, 'POST', `${room}/messages`, { text: 'Kept remark' });

    const agent = await newAgent(stack.admin, life.teamProvider, { visibility: 'team' });
    const chat = await Chat.create(leaver, agent.id);
    await share({ chat_id: chat.id }, watcher.id, 'view');
    await share({ chat_id: chat.id }, heir.id, 'participate');
    const heirs = new Chat(heir, chat.id);
    await heirs.ask('Kept question');
    await chat.ask(marker);
    await leaver.get('/api/search?q=question');
    await eventually(async () => (await stack.sql('SELECT FROM indexed_chats WHERE chat_id = $1', chat.id)).length);

    const write = async (person: Person, name: string, visibility: string) => {
      const definition = `{name: ${name}, steps: [{id: ask, approval: 'Well?'}]}`;
      return `/api/workflows/${(await person.create('/api/workflows', { definition, visibility })).id}`;
    };
    await write(heir, 'read', 'private');
    const [read, unread] = [await write(leaver, 'read', 'team'), await write(leaver, 'unread', 'team')];
    await heir.expect(200, 'POST', `${read}/accept`, { version: 1 });

    await leaver.expect(204, 'POST', '/api/me/erase', { password: leaver.password });
    for (const path of [`/api/projects/${project_id}`, room, chat.path, read])
      assert.equal((await heir.get(path)).owner_id, heir.id, path);
    await heir.refused(404, 'GET', unread);
    const news = await heir.list('/api/notifications');
    assert.equal(news.filter(({ text }) => /is now yours/.test(text)).length, 4);
    assert.equal((await watcher.get(`/api/tasks/${task.id}`)).title, 'Kept task');
    assert.deepEqual(await stack.sql('SELECT owner_id FROM budgets WHERE project_id = $1', project_id), [{ owner_id: heir.id }]);
    assert.deepEqual((await heir.list(`${room}/messages`)).map(({ text }) => text), ['Kept remark']);
    await heir.patch(room, { name: 'Mine' });
    assert.equal((await heir.list('/api/search?q=question'))[0].chat_id, chat.id);
    await heirs.ask('And on it goes');
    await stack.admin.refused(404, 'GET', `/api/projects/${project_id}`);

    const dump = await stack.dump();
    assert.ok(!dump.includes(marker));
    const naming = dump.split('\nCOPY public.').filter((table) => table.includes(leaver.id));
    const tables = naming.map((table) => table.split(' ')[0]).filter((name) => name !== 'discarded_folders');
    assert.deepEqual(tables, ['audit_log', 'ledger', 'users']);
  });

  it('passes nothing to someone who has never logged in', async () => {
    const leaver = await newPerson(stack);
    const email = `${unique('invited')}@example.com`;
    await stack.admin.create('/api/users', { email, name: 'Invited', role: 'member', password: unique('password-') });
    const [{ id }] = await stack.sql('SELECT id FROM users WHERE email = $1', email);
    const project_id = (await leaver.create('/api/projects', { name: 'Unseen' })).id;
    await leaver.expect(204, 'POST', '/api/shares', { project_id, user_id: id, access: 'participate' });

    await leaver.expect(204, 'POST', '/api/me/erase', { password: leaver.password });
    assert.deepEqual(await stack.sql('SELECT FROM projects WHERE id = $1', project_id), []);
    await stack.admin.delete(`/api/users/${id}`);
  });

  it('is erased by an admin only after deactivation, and never the last admin', async () => {
    const { admin } = stack;
    const dan = await newPerson(stack, 'admin');
    const model = await stack.fakeModel();
    const provider = await newProvider(dan, model);
    const agent = await newAgent(admin, provider);
    await dan.patch(`/api/providers/${provider.id}`, { visibility: 'private' });
    const path = `/api/users/${dan.id}`;
    assert.match(await admin.refused(409, 'POST', `${path}/erase`), /Deactivate/);
    await admin.patch(path, { active: false });
    await admin.expect(204, 'POST', `${path}/erase`);
    const { name, status } = await admin.get(path);
    assert.deepEqual([name, status], ['Erased person', 'erased']);
    for (const list of ['/api/users', '/api/people'])
      assert.ok(!(await admin.list(list)).some(({ id }) => id === dan.id), list);
    await admin.expect(204, 'POST', `${path}/erase`);
    assert.match(await admin.refused(409, 'POST', `${path}/reset-link`), /erased/);
    assert.ok(!(await stack.dump()).includes(model.baseUrl));
    await (await Chat.create(admin, agent.id)).askInVain('With her key?');
    assert.equal(model.calls.length, 0);

    const { password } = admin;
    assert.match(await admin.refused(409, 'POST', '/api/me/erase', { password }), /last/);
  });

  it('is erased by an admin if they are a guest, who is then no longer let in', async () => {
    const { admin } = stack;
    const { id, fake, ask, settled } = await newBot('discord');
    const [leaver, stayer] = [fake.person(), fake.person()];
    const connector = `/api/connectors/${id}`;
    await admin.patch(connector, { allow_senders: [leaver, stayer] });
    await ask(fake.dm(leaver), leaver, 'Parting words');
    await ask(fake.dm(stayer), stayer, 'Lasting words');
    await settled();

    const senders = () => admin.list(`/api/identities?connector_id=${id}`);
    const guest = (await senders()).find(({ sender_id }) => sender_id === leaver);
    await admin.expect(204, 'POST', `/api/users/${guest.user_id}/erase`);
    const dump = await stack.dump();
    assert.ok(!dump.includes('Parting words') && dump.includes('Lasting words'));
    assert.ok(!dump.includes(leaver));
    assert.deepEqual((await admin.get(connector)).allow_senders, [stayer]);
    assert.equal((await senders()).length, 1);
    await admin.refused(404, 'GET', `/api/users/${guest.user_id}`);
  });

  it("leaves the team's connector, with its guests' chats, to another admin", async () => {
    const { admin } = stack;
    const { id, fake, ask, link, settled } = await newBot('telegram');
    const [leaver, guest] = [await newPerson(stack, 'admin'), fake.person()];
    const accounts = [fake.person(), fake.person()];
    for (const sender of accounts) await link(leaver, sender);
    await admin.patch(`/api/connectors/${id}`, { allow_senders: [...accounts, guest] });
    await ask(fake.dm(guest), guest, 'Before');
    await settled();
    await stack.sql('UPDATE connectors SET owner_id = $2 WHERE id = $1', id, leaver.id);

    await leaver.expect(204, 'POST', '/api/me/erase', { password: leaver.password });
    const kept = await stack.sql('SELECT owner_id, sealed_credentials FROM connectors WHERE id = $1', id);
    assert.deepEqual(kept, [{ owner_id: admin.id, sealed_credentials: null }]);
    assert.deepEqual((await admin.get(`/api/connectors/${id}`)).allow_senders, [guest]);
    await admin.patch(`/api/connectors/${id}`, { credentials: fake.input.credentials });
    await ask(fake.dm(guest), guest, 'After');
    assert.equal((await stack.sql('SELECT FROM chats WHERE connector_id = $1', id)).length, 1);
  });

  it("takes a member's connector along", async () => {
    const member = await newPerson(stack);
    const agent = await newAgent(member, life.teamProvider);
    const { id } = await member.create('/api/connectors', { kind: 'discord', agent_id: agent.id });
    await member.expect(204, 'POST', '/api/me/erase', { password: member.password });
    assert.deepEqual(await stack.sql('SELECT FROM connectors WHERE id = $1', id), []);
  });

  it('is erased on their email address if they have no password', async () => {
    const eve = await newPerson(stack, 'viewer');
    await stack.sql('UPDATE users SET password_hash = NULL WHERE id = $1', eve.id);
    await eve.refused(422, 'POST', '/api/me/erase', {
      email: stack.admin.email,
    });
    await eve.expect(204, 'POST', '/api/me/erase', {
      email: eve.email.toUpperCase(),
    });
    await eve.refused(401, 'GET', '/api/me');
  });
});
