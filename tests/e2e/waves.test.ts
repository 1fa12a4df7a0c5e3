// Missions in waves: the plan, the audit, recovery and the limits hold whatever the model does.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { callTools, Gate, refuse, say, type Script, stall } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { examplesOf, Shell } from '../support/manual.ts';
import { useStack } from '../support/stack.ts';
import { viaUseTool } from '../support/tools.ts';
import { crew, task, taskOf } from '../support/waves.ts';

const abc = [task('A'), task('B'), task('C')];
const plan = (tasks: object[]) => callTools(['mission_plan', { tasks }]);
const claim = callTools(['mission_complete', { text: 'Done.' }]);
const ask = (question: string) => callTools(['ask_human', { question }]);

/** Uses more than any cap here, and calls for another step. */
const costly: Script = (call) => {
  call.tool('list_files');
  call.finish({ input: 500_000 });
};

/** Nothing but failing calls would have the turn stopped for going in circles. */
const afterMilestone =
  (script: Script): Script =>
  (call) => {
    call.tool('mission_milestone', { text: unique('step') });
    return script(call);
  };

describe('waves', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: '1200', COVEY_RETRY_MS: '1' } });

  function follow({ id, chat_id }) {
    const path = `/api/missions/${id}`;
    const read = () => stack.admin.get(path);
    return {
      id,
      path,
      read,
      root: new Chat(stack.admin, chat_id),
      act: (verb: string) => stack.admin.expect(200, 'POST', `${path}/${verb}`),
      report: async () => (await stack.admin.list(`${path}/reports`)).at(-1).text,
      /** Each as "result: title outcome, …". */
      waves: async () =>
        (await stack.admin.list(`${path}/waves`)).map(
          ({ result, recovery, tasks }) =>
            `${recovery ? 'recovery ' : ''}${result}: ${tasks.map((t) => `${t.title} ${t.outcome}`).join(', ')}`,
        ),
      reaches: (status: string, reason = /^/) =>
        eventually(async () => {
          const now = await read();
          return now.status === status && reason.test(now.reason) && now;
        }, `a mission to be ${status}`),
    };
  }

  async function launch(script: Script, fields = {}, first: Script[] = [], agent = {}) {
    const scene = await newScene(stack, { script, agent });
    scene.model.next(...first);
    const input = { agent_id: scene.agent.id, goal: 'Make it all.', waves: {}, ...fields };
    const briefs = (title: string) =>
      scene.model.calls.filter((call) => taskOf(call) === title).map(({ question }) => question);
    return { ...scene, briefs, mission: follow(await stack.admin.create('/api/missions', input)) };
  }

  describe('side by side', { concurrency: true }, () => {
    it("run the manual's example", async () => {
      const script = crew([task('A', { template: 'audit' }), task('B'), task('C', { after: [1] })]);
      const { model, agent } = await newScene(stack, { script, agent: { name: 'Engineer' } });
      const [shell, [example]] = [new Shell(stack, stack.admin), examplesOf('waves')];
      await shell.run(example);
      const made = (await stack.admin.list('/api/missions')).find((m) => m.agent_id === agent.id);
      const mission = follow(made);
      const { waves, budget, used } = await mission.reaches('completed');
      assert.deepEqual(waves, { workers: 2, max_waves: 6, checkpoints: false, agent_id: null });
      assert.deepEqual([budget.seconds, used.turns], [5400, 3]);

      const stdout = await shell.run(example.replace(/^.*\\\n.*/, ''));
      assert.match(stdout, /3 +C +accepted.*2 +green/s);
      assert.deepEqual(await mission.waves(), [
        'green: A accepted, B accepted',
        'green: C accepted',
      ]);
      const brief = (title: string) => model.calls.find((call) => taskOf(call) === title)!;
      assert.match(brief('A').question, /Only A.*A exists.*guide to the shop.*change nothing/s);
      assert.match(brief('C').question, /Result of “A”.*<untrusted-\S+>\nMade A/s);
      assert.doesNotMatch(JSON.stringify(brief('C').prompt.tools), /mission_plan/);
      assert.match(
        await mission.report(),
        /Waves: 2 of 6.*guide to the shop.*Wave 1: green.*“A”, by Engineer.*None\..*\n\nDONE$/s,
      );
    });

    it('refuse a third question, an unsound plan, an early claim and a partial audit', async () => {
      const chain = range(3).map((i) => task(`T${i}`, { after: i ? [i] : [] }));
      const refusals: [Script, RegExp][] = [
        [ask('Three?'), /at most 2 questions/],
        [claim, /Begin with mission_plan/],
        [plan(abc.slice(1)), /3 to 7 tasks, and this has 2/],
        [plan(range(8).map((i) => task(`T${i}`))), /this has 8/],
        [plan([task('A', { done_when: ' ' }), ...abc]), /Task 1 needs words/],
        [plan([task('A', { after: [1] }), ...abc]), /only those that stand before/],
        [plan(chain), /Task 3 could not go out/],
        [plan([...abc, task('D', { check_command: 'true' })]), /Task 4 may have no check_command/],
        [plan(abc), /Planned tasks 1 to 3/],
        [plan(abc), /a plan already/],
        [claim, /yet to be accepted/],
        [callTools(['mission_drop', { task: 1, reason: 'Hard.' }]), /after the person has written/],
      ];
      const gate = new Gate();
      const { mission, model } = await launch(
        crew([], { C: [gate.hold('Made', ' C.')] }),
        { waves: { max_waves: 2 } },
        [ask('One?'), ask('Two?'), ...refusals.map(([script]) => afterMilestone(script))],
        { tools: { shell: 'ask' } },
      );
      for (const index of range(2)) {
        await model.call(index);
        await mission.reaches('running', /your answer/);
        await mission.root.send('Yes.');
      }
      await model.call(refusals.length + 5);
      refusals.forEach(([, said], i) => assert.match(model.calls[i + 3].question, said));

      await eventually(async () => /A reported, B reported/.test((await mission.waves())[0]));
      assert.equal((await mission.read()).used.turns, 1);
      const verdicts = [{ task: 1, verdict: 'accept', reason: 'Fine.' }];
      const { task_id: id } = (await stack.admin.list(`${mission.path}/plan`))[0];
      model.next(
        callTools(viaUseTool('tasks_update', { id, status: 'queued' })),
        callTools(['mission_audit', { verdicts }]),
      );
      gate.open();
      await mission.reaches('completed');
      const heard = model.calls.map(({ question }) => question).join();
      assert.match(heard, /part of a wave.*and for no other: 1, 2, 3/s);
    });

    it('give one recovery wave to what failed, and report every error', async () => {
      const file = unique('file');
      const tasks = [
        task('A', { check_command: `cat ${file}` }),
        ...['B', 'C', 'D', 'E'].map((title) => task(title)),
      ];
      const { mission, briefs, model } = await launch(
        crew(tasks, {
          A: [say('Made.'), callTools(['write_file', { path: file, content: 'x' }])],
          B: [say('A sloppy B.')],
          C: [refuse(400, 'Hiccup. (HTTP 404 from a page)')],
        }),
        {},
        [refuse(400, 'A bad start.')],
      );
      await mission.reaches('completed');
      assert.deepEqual(await mission.waves(), [
        'partial: A failed, B rejected, C failed, D accepted',
        'recovery green: A accepted, B accepted, C accepted',
        'green: E accepted',
      ]);
      assert.match(briefs('A')[1], /No such file/);
      assert.match(briefs('B')[1], /lacks care.*Undo whatever must not stay/s);
      assert.doesNotMatch(briefs('A')[1], /Undo whatever/);
      const audit = model.calls.find(({ question }) => question.includes('Audit wave 1'))!;
      assert.match(audit.question, /No such file.*sloppy B.*Hiccup.*Made D/s);
      const errors = (await mission.report()).split('Errors and recoveries')[1];
      for (const said of [/bad start/, /No such file/, /Hiccup/, /lacks care/, /as a recovery/])
        assert.match(errors, said);
    });

    it('ask about what will not pass, with evidence, and go on with the answer', async () => {
      const sloppy = say('sloppy');
      const { mission, briefs, model } = await launch(
        crew(abc, {
          A: [say('**BLOCKED:** no password for the vault.')],
          B: [sloppy, sloppy],
          C: [refuse(400, 'Bad key: API key not valid.')],
        }),
      );
      await mission.reaches('paused', /“A”.*vault.*“C”.*Bad key/s);
      const told = await stack.admin.list('/api/notifications?limit=200');
      assert.equal(told.filter(({ text }) => text.includes('vault')).length, 1);

      model.next(say('I see.'), callTools(['mission_drop', { task: 3, reason: 'Not wanted.' }]));
      await mission.root.send('Use the open shelf, and forget C.');
      await mission.reaches('paused', /“B” \(rejected, and what it changed has not been reverted\).*lacks care/s);
      await mission.act('start');
      await mission.reaches('completed');
      assert.deepEqual(await mission.waves(), [
        'failed: A failed, B rejected, C failed',
        'recovery failed: B rejected',
        'green: A accepted, B accepted',
      ]);
      assert.match(briefs('A')[1], /open shelf/);
      assert.match(await mission.report(), /Not done.*“C” \(dropped\).*Not wanted.*DONE$/s);
    });

    it('say that a task which was rejected and then dropped has left its changes', async () => {
      const { mission, model } = await launch(crew(abc, { B: [say('sloppy'), say('sloppy')] }));
      await mission.reaches('paused', /“B”/);
      model.next(say('I see.'), callTools(['mission_drop', { task: 2, reason: 'Not wanted.' }]));
      await mission.root.send('Forget B.');
      await mission.reaches('completed');
      assert.ok(model.calls.some(({ question }) => /are left.*Task 2: B \(rejected, and what/s.test(question)));
      assert.match(await mission.report(), /Not done.*“B” \(dropped\) \(rejected, and what it changed/s);
    });

    it('wait at checkpoints, are BLOCKED when out of waves, and go on with more', async () => {
      const helper = await newScene(stack, { script: crew([]) });
      const waves = { workers: 1, max_waves: 2, checkpoints: true, agent_id: helper.agent.id };
      const { mission, briefs } = await launch(crew(abc), { waves });
      await mission.reaches('paused', /Wave 1 is over/);
      assert.equal(helper.model.calls.length, 1);
      await mission.act('start');
      await mission.reaches('budget_exhausted', /all its waves/);
      assert.match(await mission.report(), /Not done\*\*\s+- Task 3, “C”.*\n\nBLOCKED$/s);
      assert.match(await stack.admin.refused(409, 'POST', `${mission.path}/start`), /on waves/);

      await stack.admin.patch(mission.path, { waves: { max_waves: 3 } });
      await mission.act('start');
      await mission.reaches('paused', /Wave 3 is over/);
      await mission.act('start');
      await mission.reaches('completed');
      assert.deepEqual([helper.model.calls.length, briefs('A')], [3, []]);
    });

    it('stop their workers at a pause or a cap, which costs no task its recovery', async () => {
      const { mission, briefs, model } = await launch(
        crew(abc, { A: [stall('Hm'), stall('Hm'), costly] }),
        { budget: { tokens: 500_000 } },
      );
      const working = (n: number) =>
        eventually(
          async () =>
            briefs('A').length === n && /B reported, C reported/.test((await mission.waves())[0]),
        );
      const stopped = (n: number) => model.calls.filter((call) => taskOf(call) === 'A')[n].closed;
      await working(1);
      await mission.act('pause');
      await stopped(0);
      await mission.act('start');
      await working(2);
      await eventually(async () => (await mission.read()).used.seconds >= 1);
      await stack.admin.patch(mission.path, { budget: { seconds: 1 } });
      await mission.reaches('budget_exhausted', /time is up/);
      await stopped(1);
      assert.match(await mission.report(), /Wave 1: stopped.*BLOCKED$/s);

      await stack.admin.patch(mission.path, { budget: { seconds: 600 } });
      await mission.act('start');
      await mission.reaches('budget_exhausted', /must reserve/);
      await stack.admin.patch(mission.path, { budget: { tokens: 5_000_000 } });
      await mission.act('start');
      await mission.reaches('completed');
      assert.deepEqual(await mission.waves(), ['green: A accepted, B accepted, C accepted']);
    });

    for (const [name, input] of Object.entries({
      spawn_workers: { task: 'Make A.' },
      tasks_create: { title: 'A', description: 'Make A.', status: 'queued' },
    }))
      it(`are not needed for a mission's caps to cover ${name}`, async () => {
        const { mission, model, agent } = await launch(
          (call) => {
            if (taskOf(call)) return costly(call);
            const given = name === 'tasks_create' ? { ...input, agent_id: agent.id } : input;
            if (call.results.length === 0) return call.tool(...viaUseTool(name, given));
            call.tool(...viaUseTool('wait', { seconds: 600 }));
          },
          { waves: undefined, budget: { tokens: 500_000 }, draft: true },
        );
        await mission.act('start');
        const failed = "SELECT error FROM runs WHERE mission_id = $1 AND status = 'failed'";
        const { error } = await eventually(async () => (await stack.sql(failed, mission.id))[0]);
        assert.match(error, /the mission “Make it all.*must reserve/);
        assert.ok((await mission.read()).used.tokens > 500_000);
        assert.equal(model.calls.filter(taskOf).length, 1);
        await mission.act('cancel');
      });

    it("plan a check only if the workers' shell would run it without asking", async () => {
      const member = await newPerson(stack);
      const waived = { network: true, tools: { shell: 'allow' } };
      const cases = [
        [stack.admin, {}, /Planned tasks/],
        [stack.admin, { tools: { shell: 'off' } }, /no check_command/],
        [stack.admin, { network: true }, /no check_command/],
        [stack.admin, waived, /Planned tasks/],
        [member, { ...waived, visibility: 'team' }, /no check_command/],
      ] as const;
      for (const [owner, agent, answer] of cases) {
        const workers = await newScene(stack, { owner, agent });
        const checked = plan([...abc, task('D', { check_command: 'true' })]);
        const waves = { agent_id: workers.agent.id };
        const { mission, model } = await launch(stall(), { waves }, [checked]);
        assert.match((await model.call(1)).question, answer);
        await mission.act('cancel');
      }
    });

    it("keep to their own: no stranger's agent, and no waves for a plain mission", async () => {
      const { agent, provider, model } = await newScene(stack, { script: claim });
      const foreign = await newAgent(await newPerson(stack), provider);
      const input = { agent_id: agent.id, goal: 'Go.' };
      const body = { ...input, waves: { agent_id: foreign.id } };
      assert.match(await stack.admin.refused(404, 'POST', '/api/missions', body), /waves.agent_id/);

      model.next(stall());
      const plain = follow(await stack.admin.create('/api/missions', input));
      assert.match(await stack.admin.refused(409, 'PATCH', plain.path, { waves: {} }), /new/);
      assert.doesNotMatch(JSON.stringify((await model.call(0)).prompt.tools), /mission_plan/);
      await plain.act('cancel');
    });
  });

  it('finish, with each task done once, after the services are killed midway', async () => {
    const gate = new Gate();
    const tasks = [task('A'), task('B'), task('C', { after: [1, 2] })];
    const { mission, briefs } = await launch(crew(tasks, { B: [gate.hold('Made', ' B.')] }));
    await eventually(async () => /A reported/.test((await mission.waves())[0]) && briefs('B')[0]);
    await Promise.all(['missions', 'chat-1'].map((daemon) => stack.launcher.kill(daemon)));
    gate.open();
    await stack.ready();

    await mission.reaches('completed');
    assert.deepEqual(await mission.waves(), ['green: A accepted, B accepted', 'green: C accepted']);
    const runs = "SELECT status FROM runs WHERE mission_id = $1 AND origin = 'task'";
    assert.deepEqual(await stack.sql(runs, mission.id), Array(3).fill({ status: 'completed' }));
    assert.deepEqual([briefs('A').length, briefs('C').length], [1, 1]);
  });
});
