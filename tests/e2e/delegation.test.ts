// Workers: sent, waited for, handed back and cancelled, within limits and through crashes.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Call } from '../fakes/call.ts';
import { refuse, say } from '../fakes/scripts.ts';
import { useBots } from '../support/bots.ts';
import { Chat } from '../support/chat.ts';
import { Crew, spawn, waitFor } from '../support/crew.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, newPerson, newScene, range } from '../support/fixtures.ts';
import { examplesOf, Shell } from '../support/manual.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import { decide, parked, pendingApproval, toolResults, viaUseTool } from '../support/tools.ts';

describe('delegation', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: '1200', COVEY_WORKER_DEPTH: '2' } });
  const newBot = useBots(stack);

  async function newCrew(agent = {}) {
    const [owner, crew] = [await newPerson(stack), new Crew()];
    const scene = await newScene(stack, { owner, agent, script: crew.script });
    const workers = async () => (await owner.pages('/api/workers')).flat().reverse();
    return {
      ...scene,
      owner,
      crew,
      workers,
      start: async (text: string) => (await scene.chat.send(text)).run_id,
      async results(runId: string) {
        await scene.chat.ended(runId);
        return (await toolResults(scene.chat, runId)).map(({ text }) => text);
      },
      reach: (...statuses: string[]) =>
        eventually(async () => {
          assert.deepEqual(
            (await workers()).map(({ status }) => status),
            statuses,
          );
          return true;
        }),
    };
  }

  describe('side by side', { concurrency: true }, () => {
    it('runs a fleet within its width, and waits for the first, some and all', async () => {
      const { crew, chat, start, results, reach, model, owner, workers } = await newCrew({
        max_workers: 2,
      });
      const [a, b, c] = ['a', 'b', 'c'].map((task) => crew.hold(task));
      const fleet = [
        { task: 'a' },
        { task: 'b', template: 'audit' },
        { task: 'c', context: 'Own.' },
      ];
      crew.plan(
        'go',
        spawn({ context: 'Shared.', workers: fleet }),
        waitFor({ count: 1 }),
        waitFor({ timeout_seconds: 1, numbers: [1, 3] }),
        viaUseTool('list_workers'),
        waitFor(),
        waitFor(),
      );
      const run = await start('go');
      const { waiting_for, notice } = await parked(chat, run);
      assert.deepEqual([waiting_for, notice], ['workers', 'Waiting for 1 of 3 workers.']);
      await reach('running', 'running', 'queued');
      b.open();
      await eventually(async () => (await toolResults(chat, run)).length === 4);
      a.open();
      c.open();

      const [sent, first, late, list, rest, none] = await results(run);
      assert.match(sent, /^Sent workers 1 to 3/);
      assert.match(first, /“a”: running.*“b”: completed.*<untrusted-\S+>\nDid b.*“c”: running/s);
      assert.match(late, /^The time is up.*“a”: running.*“c”: running/s);
      assert.match(list, /Worker 2, “b”: completed/);
      assert.match(rest, /Did a.*Did c/s);
      assert.doesNotMatch(rest, /Did b/);
      assert.match(none, /every worker's result already/);

      const brief = (task: string) =>
        model.calls.find((call) => crew.taskOf(call) === task)!.question;
      assert.match(brief('a'), /Shared\..*working beside you/s);
      assert.match(brief('b'), /Shared\..*change nothing/s);
      assert.doesNotMatch(brief('c'), /Shared\./);
      assert.equal((await owner.list('/api/chats')).length, 1);
      const [worker] = await workers();
      assert.equal((await owner.list(`/api/workers?run_id=${run}`)).length, 3);
      assert.deepEqual(await owner.list('/api/workers?open=true'), []);
      await stack.admin.refused(404, 'GET', `/api/workers/${worker.id}`);
      await chat.client.delete(chat.path);
      await eventually(
        async () => (await owner.request('GET', `/api/chats/${worker.chat_id}`)).status === 404,
      );
    });

    it('reports what ended before the wait, failures too, and cuts only crowded results', async () => {
      const { crew, start, results, reach } = await newCrew();
      crew.plan('bad', refuse(400, 'No can do.'));
      crew.plan('stuck', say('BLOCKED: no key.'));
      for (const task of ['long', 'longer'])
        crew.plan(task, (call) => call.say('é'.repeat(12_000)));
      const workers = ['bad', 'long', 'longer', 'stuck'].map((task) => ({ task }));
      const late = async (call: Call) => {
        await reach('failed', 'completed', 'completed', 'failed');
        call.tool(...waitFor());
      };
      crew.plan(
        'go',
        spawn({ workers }),
        late,
        waitFor({ numbers: [2] }),
        waitFor({ numbers: [9] }),
      );
      const [, all, one, stranger] = await results(await start('go'));
      assert.match(all, /“bad”: failed.*No can do.*Cut short.*Cut short/s);
      assert.match(all, /“stuck”: failed\.\n.*\n<untrusted-\S+>\nBLOCKED: no key/);
      assert.ok(one.includes('é'.repeat(12_000)));
      assert.match(stranger, /no worker 9/);
    });

    it('cancels through every level, and hands back nothing then', async () => {
      const { crew, chat, start, reach, workers, owner } = await newCrew();
      crew.hold('leaf');
      crew.plan('middle', spawn({ task: 'leaf' }), waitFor());
      crew.plan('go', spawn({ task: 'middle' }), waitFor());
      const run = await start('go');
      await reach('running', 'running');
      await chat.cancel(run);
      await reach('cancelled', 'cancelled');
      const [middle, leaf] = await workers();
      assert.deepEqual([leaf.level, leaf.sender_chat_id], [2, middle.chat_id]);

      const cancel = async (call: Call) => {
        await reach('cancelled', 'cancelled', 'running', 'running');
        call.tool(...viaUseTool('cancel_workers'));
      };
      crew.plan('again', spawn({ task: 'middle' }), cancel);
      await chat.ended(await start('again'));
      await reach(...range(4).map(() => 'cancelled'));
      const open = 'SELECT FROM runs WHERE owner_id = $1 AND (finished_at IS NULL OR origin = $2)';
      assert.deepEqual(await stack.sql(open, owner.id, 'results'), []);
    });

    it('keeps to its limits, and sends all of a fleet or none', async () => {
      const { crew, chat, start, results, owner, workers } = await newCrew({ max_workers: 1 });
      crew.plan('deep', spawn({ task: 'deep' }), waitFor());
      await results(await start('deep'));
      const [, second, ...more] = await workers();
      assert.deepEqual(more, []);
      assert.match((await new Chat(owner, second.chat_id).texts()).join(), /at most 2 deep/);

      crew.hold('slow');
      const fleet = (size: number) => ({
        chat_id: chat.id,
        task: 'slow',
        workers: range(size).map(() => ({})),
      });
      const refused = (status: number, input: object) =>
        owner.refused(status, 'POST', '/api/workers', input);
      assert.match(await refused(422, fleet(51)), /50/);
      const gap = { chat_id: chat.id, workers: [{ task: 'slow' }, { task: ' ' }] };
      assert.match(await refused(422, gap), /Worker 2 of 2 has no task/);
      assert.equal((await workers()).length, 2);
      for (let sent = 0; sent < 200; sent += 50) await owner.create('/api/workers', fleet(50));
      assert.match(await refused(429, fleet(1)), /at most 200/);
      await owner.delete(chat.path);
    });

    it('sends only along a reporting line, which only its owner draws', async () => {
      const { crew, start, results, owner, provider, agent, workers, chat } = await newCrew({
        visibility: 'private',
        tools: { shell: 'off' },
      });
      const team = { reports_to: agent.id, visibility: 'team', tools: { write_file: 'ask' } };
      const report = await newAgent(owner, provider, team);
      const other = await newAgent(owner, provider);
      const lead = (status: number, id: string, reports_to: string, who = owner) =>
        who.refused(status, 'PATCH', `/api/agents/${id}`, { reports_to });
      assert.match(await lead(422, agent.id, report.id), /cycle/);
      assert.match(await lead(422, agent.id, agent.id), /cycle/);
      const outsider = await newAgent(stack.admin, provider);
      assert.match(await lead(422, outsider.id, report.id, stack.admin), /your own/);
      await lead(404, outsider.id, agent.id, stack.admin);
      assert.equal((await stack.admin.get(`/api/agents/${report.id}`)).reports_to, null);
      assert.equal(
        (await owner.patch(`/api/agents/${report.id}`, { max_workers: 2 })).reports_to,
        agent.id,
      );

      crew.plan('write', ['write_file', { path: 'note', content: 'From below.' }]);
      crew.plan(
        'go',
        viaUseTool('agents_update', { id: other.id, reports_to: agent.id }),
        spawn({ task: 'x', agent: other.name }),
        viaUseTool('list_workers'),
        spawn({ task: 'write', agent: report.name.toUpperCase() }),
        waitFor(),
        ['read_file', { path: 'note' }],
      );
      const run = await start('go');
      await decide(chat, await pendingApproval(chat, run), { allow: true });
      await eventually(async () => (await workers())[0]?.waiting_for === 'approval');
      await decide(chat, (await owner.list('/api/approvals?status=pending'))[0], { allow: true });
      const [drawn, stranger, list, , , note] = await results(run);
      assert.match(drawn, /Only a person/);
      assert.match(stranger, /no agent called .* that reports to you/);
      assert.ok(list.includes(report.name) && !list.includes(other.name));
      assert.match(note, /From below/);
    });

    it("lends a shared chat's folder for as long as the person takes part", async () => {
      const { crew, chat, owner } = await newCrew({ visibility: 'team' });
      const ann = await newPerson(stack);
      await share(owner, { chat_id: chat.id }, ann, 'participate');
      crew.plan('write', ['write_file', { path: 'note', content: 'For all.' }]);
      crew.plan('go', spawn({ task: 'write' }), waitFor(), ['read_file', { path: 'note' }]);
      const hers = new Chat(ann, chat.id);
      const { run_id } = await hers.send('go');
      await hers.ended(run_id);
      assert.match((await toolResults(hers, run_id))[2].text, /For all/);
      assert.deepEqual(await owner.list(`/api/workers?chat_id=${chat.id}`), []);

      const [worker] = await ann.list('/api/workers');
      await share(owner, { chat_id: chat.id }, ann, 'none');
      const left = new Chat(ann, worker.chat_id);
      const late = await left.ended((await left.send('write')).run_id, 'cancelled');
      assert.match(late.notice, /whose folder it uses/);
    });

    it('hands results back once when nobody waits, and not into a chat shared since', async () => {
      const { crew, chat, start, owner, reach } = await newCrew();
      const [slow, secret] = [crew.hold('slow'), crew.hold('secret')];
      crew.plan('go', spawn({ workers: [{ task: 'quick' }, { task: 'slow' }] }), waitFor());
      const run = await start('go');
      await parked(chat, run);
      await chat.ask('Something else.');
      slow.open();
      const handed = async () => (await chat.messages()).filter((m) => m.origin === 'results');
      const turn = await eventually(async () => (await handed())[0]);
      assert.match(turn.text, /Did quick.*Did slow/s);
      await chat.ended(turn.run_id);

      await owner.create('/api/workers', { chat_id: chat.id, task: 'secret' });
      await share(owner, { chat_id: chat.id }, 'team', 'view');
      secret.open();
      await reach('completed', 'completed', 'completed');
      assert.match((await owner.list('/api/notifications'))[0].text, /finished “secret”/);
      crew.plan('peek', waitFor({ numbers: [3] }));
      await chat.ended(await start('peek'));
      assert.doesNotMatch((await chat.texts()).join(), /Did secret/);
      assert.equal((await handed()).length, 1);
    });

    it('stops an agent that answers every result with another worker, and says so', async () => {
      const { model, start, owner, workers } = await newCrew();
      model.script = (call) =>
        call.question.includes('## Your task') || call.prompt.messages.at(-1)!.role !== 'user'
          ? call.say('Done.')
          : call.tool(...spawn({ task: 'more' }));
      await start('go');
      const told = await eventually(async () => (await owner.list('/api/notifications'))[0]);
      assert.match(told.text, /8 times in a row.*a worker/);
      assert.equal((await workers()).length, 8);
    });

    it("stays under a mission's caps, and ends with it", async () => {
      const { crew, agent, owner, reach, model } = await newCrew();
      crew.hold('slow');
      const fleet = spawn({ workers: [{ task: 'quick' }, { task: 'slow' }] });
      model.next((call: Call) => {
        call.tool(...fleet);
        call.tool(...waitFor());
      });
      const { id } = await owner.create('/api/missions', { agent_id: agent.id, goal: 'Go.' });
      await reach('completed', 'running');
      const paid = await stack.sql('SELECT FROM ledger WHERE mission_id = $1', id);
      assert.equal(paid.length, 2);
      await owner.expect(200, 'POST', `/api/missions/${id}/cancel`);
      await reach('completed', 'cancelled');
    });

    it('answers in the conversation that asked, and gives a guest no workers', async () => {
      const [bot, crew] = [await newBot('slack'), new Crew()];
      const [ann, sender] = [await newPerson(stack), bot.fake.person()];
      await bot.link(ann, sender);
      await share(stack.admin, { agent_id: bot.agent.id }, ann, 'participate');
      const slow = crew.hold('slow');
      crew.plan('go', spawn({ task: 'slow' }));
      bot.model.next(...range(4).map(() => crew.script));
      const dm = bot.fake.dm(sender);
      await bot.fake.say(dm, sender, 'go');
      await bot.hears(dm, /Did go/);
      slow.open();
      await bot.hears(dm, /They are back/);
      assert.ok(!bot.fake.shown(dm).some(({ text }) => /Did slow/.test(text)));

      const guest = bot.fake.person();
      bot.model.next(crew.script, (call: Call) => call.say(call.results[0].text));
      await bot.fake.say(bot.fake.dm(guest), guest, 'go');
      await bot.hears(bot.fake.dm(guest), /turned off/);
    });

    it("runs the manual's example", async () => {
      const fields = { name: 'Assistant', visibility: 'private' };
      const { owner, crew, workers, provider, agent } = await newCrew(fields);
      crew.hold('Describe the partridge.');
      const shell = new Shell(stack, owner);
      const stdout = await shell.run(examplesOf('delegation')[0]);
      assert.match(stdout, /Assistant +running +Describe the partridge/);
      assert.equal((await workers())[1].status, 'cancelled');

      const report = await newAgent(owner, provider, { name: 'Writer' });
      await shell.run('covey agents update Writer --reports-to Assistant');
      assert.equal((await owner.get(`/api/agents/${report.id}`)).reports_to, agent.id);
    });
  });

  it('does every step once though both services and Redis are killed', async () => {
    const { crew, chat, start, results, reach, owner } = await newCrew({ max_workers: 2 });
    const gate = crew.hold('b');
    crew.plan('c', spawn({ task: 'b' }), waitFor());
    crew.plan('go', spawn({ workers: ['a', 'b', 'c', 'd'].map((task) => ({ task })) }), waitFor());
    const run = await start('go');
    await reach('completed', 'running', 'running', 'queued', 'running');
    const waiting = "SELECT FROM runs WHERE owner_id = $1 AND waiting_for = 'workers'";
    await eventually(async () => (await stack.sql(waiting, owner.id)).length === 2);
    await Promise.all(['missions', 'chat-1', 'redis'].map((name) => stack.launcher.kill(name)));
    gate.open();
    await stack.ready();

    assert.match((await results(run))[1], /Did a.*Did b.*Did c.*Did d/s);
    await reach(...range(5).map(() => 'completed'));
    const said = await stack.sql(
      "SELECT text FROM messages WHERE owner_id = $1 AND role = 'assistant' AND text <> '' ORDER BY 1",
      owner.id,
    );
    assert.deepEqual(
      said.map(({ text }) => text),
      ['a', 'b', 'b', 'c', 'd', 'go'].map((task) => `Did ${task}`),
    );

    // A wait that is met with no announcement is found by the sweep.
    crew.hold('never');
    crew.plan('again', spawn({ task: 'never' }), waitFor());
    const again = await start('again');
    await parked(chat, again);
    await stack.sql('UPDATE worker_waits SET wanted = 0 WHERE run_id = $1', again);
    await chat.ended(again);
  });
});
