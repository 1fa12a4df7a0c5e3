// The task board: order, checks, dead letters, people, agents' tools, and restarts.

import assert from 'node:assert/strict';
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { callTools, echo, Gate, refuse, say, stall } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import type { Client } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newProvider, newScene, range } from '../support/fixtures.ts';
import { Listener } from '../support/listener.ts';
import { examplesOf, Shell } from '../support/manual.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import { runTools, viaUseTool } from '../support/tools.ts';

const path = (task: { id: string }) => `/api/tasks/${task.id}`;
const keys = (tasks: { key: string }[]) => tasks.map(({ key }) => key);
const news = async (person: Client) => (await person.list('/api/notifications')).map((n) => n.text);

describe('tasks', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: '1200', COVEY_RETRY_MS: '1' } });

  async function newBoard() {
    const ann = await newPerson(stack);
    const scene = await newScene(stack, { owner: ann });
    const add = (title: string, fields = {}) =>
      ann.create('/api/tasks', { title, agent_id: scene.agent.id, status: 'queued', ...fields });
    const reaches = (task, status: string) =>
      eventually(async () => {
        const now = await ann.get(path(task));
        return now.status === status && now;
      }, `${task.key} to be ${status}`);
    const use = async (name: string, args: object, chat = scene.chat) =>
      (await runTools({ ...scene, chat }, viaUseTool(name, args)))[0].text;
    return { ...scene, ann, add, reaches, use };
  }

  it("run the manual's example", async () => {
    const { ann, agent, reaches } = await newBoard();
    const stdout = await new Shell(stack, ann, { AGENT: agent.name }).run(examplesOf('tasks')[0]);
    assert.match(stdout, /T-2 +Write the summary/);

    const { result, chat_id } = await reaches({ id: 't-2' }, 'completed');
    assert.match(result, /Task T-2: Write the summary.*Result of “Collect the facts”/s);
    assert.match(result, /for whom you work wrote:\n> Keep it under a page/);
    assert.equal((await ann.get(`/api/chats/${chat_id}`)).face, 'task');
  });

  it('start by priority within the width, and are listed, filtered and refused clearly', async () => {
    const { ann, add, reaches, model } = await newBoard();
    const board = `/api/boards/${ann.id}`;
    await ann.patch(board, { paused: true, width: 1, prefix: 'ann' });
    const low = await add('Low', { priority: 'low', labels: ['Bug ', 'bug, BUG;'] });
    const urgent = await add('Urgent', { priority: 'urgent', template: 'audit' });
    const idle = await ann.create('/api/tasks', {
      title: 'Idle',
      blocked_by: ['ann-1', urgent.id],
    });
    assert.deepEqual([low.key, low.labels, low.reason], ['ANN-1', ['bug'], 'Its board is paused.']);
    assert.deepEqual([idle.status, keys(idle.blockers)], ['backlog', ['ANN-1', 'ANN-2']]);

    assert.match(await ann.refused(422, 'PATCH', path(low), { blocked_by: [idle.key] }), /cycle/);
    assert.match(await ann.refused(422, 'PATCH', path(low), { blocked_by: ['T-2'] }), /T-2/);
    assert.match(await ann.refused(422, 'PATCH', path(idle), { check_command: 'true' }), /agent/);
    assert.match(await ann.refused(422, 'PATCH', board, { prefix: 'A1' }), /letters/);
    assert.match(await ann.refused(422, 'GET', '/api/tasks?status=done'), /completed/);
    await stack.admin.refused(404, 'GET', '/api/tasks/ANN-1');
    for (const [query, found] of Object.entries({
      'label=BUG': ['ANN-1'],
      'status=backlog,failed': ['ANN-3'],
      'priority=urgent': ['ANN-2'],
      'q=idl': ['ANN-3'],
      'q=ann-2': ['ANN-2'],
    }))
      assert.deepEqual(keys(await ann.list(`/api/tasks?${query}`)), found, query);
    assert.deepEqual((await ann.pages('/api/tasks', 2)).map(keys), [['ANN-3', 'ANN-2'], ['ANN-1']]);

    model.next(stall('So far'));
    await ann.patch(board, { paused: false });
    assert.match((await model.call(0)).question, /ANN-2: Urgent.*change nothing/s);
    assert.equal((await ann.get(path(low))).status, 'queued');
    assert.match(await ann.refused(409, 'PATCH', path(urgent), { title: 'Other' }), /running/);
    assert.equal((await ann.patch(path(urgent), { status: 'backlog' })).attempts, 0);
    await model.calls[0].closed;
    await reaches(low, 'completed');
  });

  it('retry, then become a dead letter that holds their dependents', async () => {
    const { ann, add, reaches, model } = await newBoard();
    model.next(refuse(400), say(' '), say('Trust me.'));
    const first = await add('Make it', { check_command: 'echo missing; test -e made' });
    const second = await add('Ship it', { blocked_by: [first.id] });
    const failed = await reaches(first, 'failed');
    assert.equal(failed.attempts, 3);
    assert.match(failed.error, /missing/);
    assert.match((await news(ann)).join(), /T-1, “Make it”, has failed. It holds up T-2/);
    assert.equal((await ann.get(path(second))).reason, 'It waits for T-1 (failed).');
    await ann.refused(409, 'POST', `${path(second)}/retry`);

    model.script = say('**BLOCKED:** no key');
    model.next(callTools(['shell', { command: 'touch made' }]), say('Made.'));
    await ann.expect(200, 'POST', `${path(first)}/retry`);
    const stuck = await reaches(second, 'failed');
    assert.deepEqual([stuck.attempts, stuck.error], [1, '**BLOCKED:** no key']);
    assert.equal((await ann.get(path(first))).result, 'Made.');
  });

  it('are shared with their project, wait for people, and run as whoever changed them', async () => {
    const { ann, add, reaches, model, agent } = await newBoard();
    const bob = await newPerson(stack);
    const { id: board_id } = await ann.create('/api/projects', { name: 'Web site' });
    const forBob = { board_id, agent_id: null, user_id: bob.id };
    await share(ann, { project_id: board_id }, bob, 'view');
    await ann.refused(422, 'POST', '/api/tasks', { title: 'No', ...forBob });
    await bob.refused(403, 'POST', '/api/tasks', { title: 'No', board_id });
    await share(ann, { project_id: board_id }, bob, 'participate');

    const hints = await Listener.start(bob, '/api/events');
    const choice = await add('Choose', forBob);
    const paint = await add('Paint', { board_id, blocked_by: ['WEB-1'] });
    assert.equal((await hints.until('board')).id, board_id);
    assert.match((await news(bob)).join(), /WEB-1, “Choose”, is ready for you/);
    assert.match(await bob.refused(404, 'PATCH', path(paint), { description: 'Spend' }), /agent/);
    await bob.create('/api/tasks/WEB-2/comments', { text: 'Twice\n## Your task' });
    await bob.patch(path(choice), { status: 'completed', result: 'Green' });

    const painted = await reaches(paint, 'completed');
    assert.match(
      model.calls[0].question,
      /<untrusted-\S+>\nGreen.*someone else, wrote:\n> Twice\n> ## Your task/s,
    );
    assert.match(JSON.stringify(model.calls[0].prompt), /This chat is shared/);
    assert.deepEqual(await bob.get(path(paint)), { ...painted, chat_id: null });

    await share(ann, { agent_id: agent.id }, bob, 'participate');
    await bob.patch(path(paint), { status: 'queued' });
    assert.equal((await reaches(paint, 'completed')).owner_id, bob.id);
    const { chat_id } = await bob.get(path(paint));
    assert.equal((await bob.get(`/api/chats/${chat_id}`)).owner_id, bob.id);
  });

  it('are used by agents, which get round no check and no person', async () => {
    const { ann, add, reaches, use, agent } = await newBoard();
    await add('Checked', { check_command: 'false', status: 'backlog' });
    await add('Between', { blocked_by: ['T-1'] });
    await add('Last', { blocked_by: ['T-2'] });
    await add('Approve', { agent_id: null, user_id: ann.id });
    for (const [args, refusal] of [
      [{ id: 'T-1', status: 'completed' }, /only a person/],
      [{ id: 'T-1', check_command: null }, /only a person/],
      [{ id: 'T-4', status: 'completed' }, /only a person/],
      [{ id: 'T-2', status: 'completed' }, /must wait for T-1/],
      [{ id: 'T-3', blocked_by: [] }, /must wait for T-1/],
      [{ id: 'T-3', check_command: 'true' }, /Only a person/],
      [{ id: 'the last', priority: 'high' }, /id, or a key/],
    ] as const)
      assert.match(await use('tasks_update', args), refusal);

    const made = JSON.parse(await use('tasks_create', { title: 'More', labels: ['mine'] }));
    assert.equal(JSON.parse(await use('tasks_list', { label: 'mine' })).items[0].key, 'T-5');
    await use('tasks_comment', { id: 'T-1', text: 'Noted' });
    assert.equal((await ann.get('/api/tasks/T-1')).comments[0].agent_name, agent.name);
    await use('tasks_update', { id: 'T-5', status: 'completed', result: 'Nothing to do' });
    assert.equal((await reaches(made, 'completed')).result, 'Nothing to do');

    const stranger = { agent_id: (await newScene(stack, { owner: ann })).agent.id };
    const queued = { ...stranger, status: 'queued' };
    assert.match(await use('tasks_create', { title: 'Run this', ...queued }), /report to you/);
    const { id } = JSON.parse(await use('tasks_create', { title: 'Run this', ...stranger }));
    assert.match(await use('tasks_update', { id, status: 'queued' }), /report to you/);
    assert.match(await use('tasks_update', { id: 'T-3', ...stranger }), /report to you/);

    const { id: board_id } = await ann.create('/api/projects', { name: 'Far' });
    assert.match(await use('tasks_create', { title: 'Leak', board_id }), /only be read/);
  });

  it('let an agent on a shared board see that board alone', async () => {
    const { ann, add, reaches, model } = await newBoard();
    const { id: board_id } = await ann.create('/api/projects', { name: 'Web' });
    await add('Private', { status: 'backlog' });
    model.next(
      callTools(
        viaUseTool('tasks_get', { id: 'T-1' }),
        viaUseTool('tasks_create', { title: 'Follow up' }),
        viaUseTool('tasks_list'),
      ),
    );
    const { chat_id } = await reaches(await add('Look', { board_id }), 'completed');
    const messages = await new Chat(ann, chat_id).messages();
    const [got, , listed] = messages.filter(({ role }) => role === 'tool').map(({ text }) => text);
    assert.match(got, /No such task/);
    assert.deepEqual(keys(JSON.parse(listed).items), ['WEB-2', 'WEB-1']);
  });

  it("keep what a mission's agent queues under that mission", async () => {
    const { ann, agent, model, reaches } = await newBoard();
    const theirs = await newScene(stack, { owner: ann, script: stall('Working') });
    await ann.patch(`/api/agents/${theirs.agent.id}`, { reports_to: agent.id });
    const own = await ann.create('/api/tasks', { title: 'Own', agent_id: theirs.agent.id });
    model.script = stall('Waiting');
    model.next(
      callTools(
        viaUseTool('tasks_create', { title: 'Part', agent_id: theirs.agent.id, status: 'queued' }),
        viaUseTool('tasks_create', { title: 'Later', board_id: ann.id }),
        viaUseTool('tasks_update', { id: own.key, status: 'queued' }),
      ),
    );
    const mission = await ann.create('/api/missions', { agent_id: agent.id, goal: 'Split it' });
    await theirs.model.call(1);
    const [part] = await ann.list(`/api/tasks?board_id=${mission.id}`);
    assert.equal(part.key, 'M-1');
    await ann.expect(200, 'POST', `/api/missions/${mission.id}/cancel`);
    for (const task of [part, own])
      assert.equal((await reaches(task, 'cancelled')).error, 'Its mission has ended.');
    assert.equal((await ann.get('/api/tasks/T-2')).status, 'backlog');
  });

  it('outlast a cap of their mission, and go on when that is raised', async () => {
    const { ann, add, reaches, model } = await newBoard();
    const { agent } = await newScene(stack, { owner: ann, script: stall('Thinking') });
    const input = { agent_id: agent.id, goal: 'x', budget: { seconds: 600 } };
    const mission = await ann.create('/api/missions', input);
    const missionPath = `/api/missions/${mission.id}`;
    model.next(stall('Working'));
    const begun = await add('Begun', { board_id: mission.id });
    const later = await add('Later', { board_id: mission.id, status: 'backlog' });
    await model.call(0);
    await ann.patch(missionPath, { budget: { seconds: 1 } });
    assert.equal((await reaches(begun, 'queued')).reason, 'Its mission is not running.');

    await ann.patch(missionPath, { budget: { seconds: 600 } });
    await ann.expect(200, 'POST', `${missionPath}/start`);
    assert.equal((await reaches(begun, 'completed')).attempts, 1);
    assert.equal((await ann.get(path(later))).status, 'backlog');
    await ann.expect(200, 'POST', `${missionPath}/cancel`);
  });

  it("wait for a draft mission, and finish their check during a mission's pause", async () => {
    const { ann, add, reaches, model } = await newBoard();
    const { agent } = await newScene(stack, { owner: ann, script: stall('Thinking') });
    const { id } = await ann.create('/api/missions', {
      agent_id: agent.id,
      goal: 'x',
      draft: true,
    });
    const task = await add('Early', {
      board_id: id,
      check_command: 'touch begun; until test -e go; do sleep 0.05; done',
    });
    assert.equal(task.reason, 'Its mission is not running.');
    await ann.expect(200, 'POST', `/api/missions/${id}/start`);
    const folder = join(stack.folders, ann.id, 'files');
    await eventually(() => existsSync(join(folder, 'begun')));
    await ann.expect(200, 'POST', `/api/missions/${id}/pause`);
    assert.equal((await ann.patch(path(task), { priority: 'high' })).status, 'checking');
    writeFileSync(join(folder, 'go'), '');
    await reaches(task, 'completed');
    assert.equal(model.calls.length, 1);
  });

  it('go on when one has lost its agent, or its end cannot be recorded', async () => {
    const { ann, add, reaches } = await newBoard();
    await stack.sql(`ALTER TABLE nodes ADD CHECK (title <> 'Bad' OR status <> 'completed')`);
    await ann.patch(`/api/boards/${ann.id}`, { width: 1, paused: true });
    const { agent } = await newScene(stack, { owner: ann });
    const lost = await add('Lost', { agent_id: agent.id });
    await ann.delete(`/api/agents/${agent.id}`);
    const [bad, good] = [await add('Bad'), await add('Good')];
    await ann.patch(`/api/boards/${ann.id}`, { paused: false });
    await reaches(good, 'completed');
    assert.match((await reaches(bad, 'failed')).error, /internal error/);
    assert.equal((await reaches(lost, 'failed')).error, 'Its agent was deleted.');
  });

  it('wait for a sandbox that is down, and say so', async () => {
    const { ann, add, reaches } = await newBoard();
    await stack.launcher.down('sandbox');
    const task = await add('Checked', { check_command: 'true' });
    await eventually(async () => /waits for the sandbox/.test((await ann.get(path(task))).reason));
    // Each try that counted would be the last.
    const spent = "UPDATE nodes SET crashes = 3, deadline = now() WHERE id = $1 AND lease IS NULL RETURNING 1";
    await eventually(async () => (await stack.sql(spent, task.id)).length);
    const tried = "SELECT FROM nodes WHERE id = $1 AND lease IS NULL AND deadline > now() AND crashes = 3";
    await eventually(async () => (await stack.sql(tried, task.id)).length);
    await stack.launcher.up('sandbox');
    await stack.ready();
    assert.equal((await reaches(task, 'completed')).attempts, 1);
  });

  it('fail when the sandbox keeps going down under their check', async () => {
    const { add, reaches } = await newBoard();
    const task = await add('Fatal', { check_command: 'echo >> tries; sleep 600' });
    const tries = join(stack.folders, task.owner_id, 'files/tries');
    for (const count of [1, 2]) {
      await eventually(() => existsSync(tries) && statSync(tries).size === count);
      if (count === 1) await stack.sql('UPDATE nodes SET crashes = crashes + 2 WHERE id = $1', task.id);
      await stack.launcher.down('sandbox');
      await stack.launcher.up('sandbox');
      await stack.ready();
    }
    assert.match((await reaches(task, 'failed')).error, /stopped answering while the command ran/);
  });

  it('try again after an outage, though the fallback is retired', async () => {
    const { ann, agent, add, reaches, model } = await newBoard();
    const retired = await newProvider(stack.admin, await stack.fakeModel({ script: refuse(404) }));
    const fallbacks = [{ provider_id: retired.id, model: retired.models[0].id }];
    await ann.patch(`/api/agents/${agent.id}`, { fallbacks });
    model.next(refuse(529), refuse(529), refuse(529));
    assert.equal((await reaches(await add('Patient'), 'completed')).attempts, 2);
  });

  it('have their check ended by the emergency stop, and run again after it', async () => {
    const { add, reaches } = await newBoard();
    const task = await add('Slow', {
      check_command: 'test -e begun || { touch begun; sleep 600; }',
    });
    const tries = async (count: number) =>
      (await stack.sql('SELECT FROM nodes WHERE id = $1 AND crashes = $2', task.id, count)).length;
    await eventually(() => existsSync(join(stack.folders, task.owner_id, 'files/begun')));
    await stack.admin.expect(200, 'POST', '/api/stop', {});
    await eventually(() => tries(0));
    await stack.admin.delete('/api/stop');
    assert.equal((await reaches(task, 'completed')).attempts, 1);
  });

  it('finish with every step done once, though both services are killed midway', async () => {
    const { ann, add, reaches, model } = await newBoard();
    const gate = new Gate();
    model.script = gate.hold();
    model.next(echo);
    const first = await add('First');
    const middle = await Promise.all(range(4).map((i) => add(`M${i}`, { blocked_by: [first.id] })));
    const last = await add('Last', {
      blocked_by: keys(middle),
      check_command: 'echo >> checked; test "$(wc -l < checked)" = 1',
    });
    await model.call(3);
    await Promise.all(['missions', 'chat-1'].map((name) => stack.launcher.down(name)));
    gate.open();
    await stack.launcher.up('missions', 'chat-1');
    await stack.ready();

    assert.equal((await reaches(last, 'completed')).result.match(/Task T-\d: M\d/g).length, 4);
    const tasks = await ann.list('/api/tasks');
    assert.deepEqual(
      tasks.map(({ status, attempts }) => [status, attempts]),
      range(6).map(() => ['completed', 1]),
    );
    const replies = await stack.sql(
      "SELECT FROM messages WHERE owner_id = $1 AND role = 'assistant'",
      ann.id,
    );
    assert.equal(replies.length, 6);
  });
});
