// Workflows: each kind of step, each way to start one, and through crashes.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { callTools, Gate, refuse, say, stall, type Script } from '../fakes/scripts.ts';
import { useBots } from '../support/bots.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { examplesOf, Shell } from '../support/manual.ts';
import { useStack } from '../support/stack.ts';
import { decide, pendingApproval, startTools, viaUseTool } from '../support/tools.ts';
import { fromGitHub } from '../support/webhooks.ts';

const firstLine = (text: string) => text.split('\n')[0];
const parrot: Script = (call) => call.say(firstLine(call.question));
const turn = (id: string, prompt = id, more = {}) => ({ id, prompt, ...more });
const written = (steps: object[], name = unique('flow-')) => JSON.stringify({ name, steps });

describe('workflows', () => {
  const env = { COVEY_LEASE_MS: '1200', COVEY_RETRY_MS: '1' };
  const stack = useStack({ env });
  const newBot = useBots(stack);

  function follow(owner, id: string) {
    const path = `/api/workflow-runs/${id}`;
    return {
      id,
      path,
      steps: () => owner.list(`${path}/steps`),
      act: (verb: string, status = 200) => owner.expect(status, 'POST', `${path}/${verb}`),
      async reaches(status: string) {
        let run;
        const isThere = async () => (run = await owner.get(path)).status === status;
        await eventually(isThere).catch(() => assert.fail(`${run.status}: ${run.error}`));
        return run;
      },
      async decide(verb: string, note = '') {
        await this.reaches('waiting');
        const all = await owner.list('/api/workflow-approvals');
        const approval = all.find(({ run_id }) => run_id === id);
        await owner.expect(200, 'POST', `/api/workflow-approvals/${approval.id}/${verb}`, { note });
        return approval;
      },
    };
  }

  async function define(steps: object[], script = parrot, agentFields = {}) {
    const owner = await newPerson(stack);
    const scene = await newScene(stack, { owner, script, agent: agentFields });
    const workflow = await owner.create('/api/workflows', { definition: written(steps) });
    async function start(input = '') {
      const body = { input, agent_id: scene.agent.id };
      return follow(owner, (await owner.create(`/api/workflows/${workflow.id}/run`, body)).id);
    }
    const asked = () => scene.model.calls.map(({ question }) => firstLine(question));
    const told = async () => (await owner.list('/api/notifications')).map(({ text }) => text);
    const latest = async () => follow(owner, (await owner.list('/api/workflow-runs'))[0].id);
    return { ...scene, owner, workflow, start, asked, told, latest };
  }

  describe('side by side', { concurrency: true }, () => {
    it('refuses a definition, naming the step and the cause', async () => {
      const nest = (depth: number) => (depth ? [{ id: `s${depth}`, steps: nest(depth - 1) }] : []);
      const each = { id: 'all', for_each: 'input', do: [turn('one')] };
      const cases: [object[], RegExp][] = [
        [[], /steps must be a list/],
        [[turn('a', 'x', { shell: 'ls' })], /^Step “a”: “shell” is not one of its keys/],
        [[turn('a'), turn('a')], /Two steps have the id “a”/],
        [[turn('input')], /built in/],
        [[turn('a'), { prompt: 'x' }], /Entry 2 of steps needs an id/],
        [[{ id: 'a', promt: 'x' }], /^Step “a”: It needs one of.*id, promt/],
        [[turn('a', '{{b}}'), turn('b')], /^Step “a”.*no result by then/],
        [[turn('a', '{{ inptu }}')], /“inptu”, which is no step/],
        [[turn('a', '{{item}}')], /outside any for_each/],
        [[each, turn('b', '{{one}}')], /Refer to “all”/],
        [[{ id: 'p', parallel: [turn('a'), turn('b', '{{a}}')] }], /^Step “b”.*beside it/],
        [[turn('a', 'x', { check: 'test {{input}}' })], /no text is ever put/],
        [[{ id: 'r', repeat: [turn('a')], max: 51 }], /max must be .* 1 to 50/],
        [[{ id: 'i', if: { of: 'input', like: 'x' }, then: [turn('a')] }], /if must have/],
        [nest(6), /nested at most 5/],
        [range(101).map((i) => turn(`s${i}`)), /at most 100 steps/],
      ];
      for (const [steps, cause] of cases) {
        const body = { definition: written(steps) };
        assert.match(await stack.admin.refused(422, 'POST', '/api/workflows', body), cause);
      }
      const templates = await stack.admin.list('/api/workflow-templates');
      assert.equal(templates.length, 4);
      const check = (definition: string) =>
        stack.admin.expect(200, 'POST', '/api/workflows/check', { definition });
      for (const { definition } of templates)
        assert.deepEqual(
          await check(`\uFEFF${definition.replaceAll('\n', '\r\n')}`),
          await check(definition),
        );
    });

    it('branches, repeats, joins and goes through lists, filling text in once', async () => {
      const { start, asked, told } = await define([
        turn('first', '{{input.word}} \\{{kept}}'),
        {
          id: 'fork',
          if: { of: 'input.kind', equals: 'bug' },
          then: [turn('yes')],
          else: [turn('no')],
        },
        {
          id: 'loop',
          until: { of: 'grow', ends_with: '3' },
          repeat: [turn('grow', '{{grow}}{{round}}')],
        },
        {
          id: 'both',
          parallel: [
            { id: 'line', steps: [turn('left', '{{first}}'), turn('more', '{{fork}}{{no}}')] },
            {
              id: 'each',
              for_each: 'input.list',
              width: 2,
              do: [turn('a', '{{index}}{{item.n}}'), turn('b', '{{a}}-{{loop}}')],
            },
          ],
        },
      ]);
      const list = ['x', 'y', 'z'].map((n) => ({ n }));
      const run = await start(JSON.stringify({ word: '{{input}}', kind: '**Bug.**', list }));
      const { result } = await run.reaches('completed');
      const items = ['1x', '2y', '3z'].map((text, i) => `## Item ${i + 1}\n\n${text}-123`);
      assert.equal(result, `## line\n\nyes\n\n## each\n\n${items.join('\n\n')}`);
      assert.deepEqual(asked().slice(0, 5), ['{{input}} {{kept}}', 'yes', '1', '12', '123']);
      assert.equal(asked().filter((text) => text === '{{input}} {{kept}}').length, 2);
      assert.equal(asked().length, 13);
      assert.match((await told())[0], /is done\. ## line/);
    });

    it('reads lists as they are written, and stops at its limits', async () => {
      const { start, owner } = await define([
        { id: 'each', for_each: 'input', width: 1, do: [{ id: 'ask', approval: '{{item}}' }] },
      ]);
      for (const input of ['Two things:\r\n- a\r\n\r\n2. b\r\n', 'Here:\n```json\n["a", "b"]\n```\nEnjoy.']) {
        const run = await start(input);
        assert.equal((await run.steps()).length, 2);
        assert.equal((await run.decide('approve')).question, 'a');
        assert.equal((await run.decide('approve')).question, 'b');
        await run.reaches('completed');
      }
      const errorOf = async (run) => (await (await run).reaches('failed')).error;
      assert.equal((await (await start('')).reaches('completed')).result, '');
      assert.match(await errorOf(start('["a", "b')), /“each”.*not a whole JSON array/);
      assert.match(await errorOf(start('x\n'.repeat(101))), /limit of 100 items/);
      assert.deepEqual(await owner.list('/api/workflow-approvals'), []);

      const idle = { id: 'idle', if: { of: 'input', equals: 'never' }, then: [turn('a')] };
      const rounds = { id: 'in', max: 48, repeat: [idle] };
      const last = { id: 'last', parallel: range(9).map((i) => turn(`t${i}`)) };
      const long = await define([{ id: 'out', max: 10, repeat: [rounds] }, last]);
      assert.match(await errorOf(long.start()), /“last”.*limit of 500 steps/);
      assert.equal((await (await long.latest()).steps()).length, 500);
      assert.match((await (await long.latest()).act('retry', 409)).detail, /500 steps/);

      const big = await define([turn('big', '{{input}}'.repeat(6))]);
      assert.match(await errorOf(big.start('x'.repeat(100_000))), /“big”.*500000 bytes/);
      const until = { of: 'a', contains: 'never' };
      const spent = await define([{ id: 'r', max: 2, until, repeat: [turn('a')] }]);
      assert.match(await errorOf(spent.start()), /“r”.*round 2/);
    });

    it('fails with a step, cancels the rest, and goes on from there', async () => {
      const gate = new Gate();
      let isMended = false;
      const { start, asked, model, told } = await define(
        [
          turn('done'),
          { id: 'p', parallel: [turn('slow'), turn('bad')] },
          turn('last', '{{done}}!'),
        ],
        async (call) => {
          if (isMended || call.question === 'done') return parrot(call);
          if (call.question === 'slow') return gate.hold()(call);
          await model.call(2);
          return refuse(400)(call);
        },
      );
      const run = await start();
      assert.match((await run.reaches('failed')).error, /^Step “bad”: .*The fake says no/s);
      assert.deepEqual(
        (await run.steps()).map(({ step, status }) => `${step} ${status}`),
        ['done completed', 'p failed', 'slow cancelled', 'bad failed'],
      );
      await model.calls.find(({ question }) => question === 'slow')!.closed;
      assert.match((await told())[0], /failed\. Step “bad”/);

      isMended = true;
      await run.act('retry');
      assert.equal((await run.reaches('completed')).result, 'done!');
      assert.equal(asked().length, 6);
      assert.equal((await run.steps()).length, 5);
      await run.act('retry', 409);
    });

    it('tries a step again until its check passes', async () => {
      const check = 'test -e tried || { touch tried; echo Not yet.; exit 1; }';
      const { start, model } = await define([turn('a', 'Work.', { check, attempts: 2 })]);
      await (await start()).reaches('completed');
      assert.match(model.calls[1].question, /^Work\..*exited with 1.*Not yet/s);
    });

    it('waits for its person, who may reject, cancel and delete', async () => {
      const { start, owner, workflow, told } = await define([
        { id: 'soft', approval: 'Is {{input}} fine?', rejected: 'continue' },
        { id: 'hard', approval: '{{soft}}' },
      ]);
      const run = await start('this');
      assert.match((await told())[0], /waits for your approval\. Is this fine\?/);
      await owner.delete(`/api/workflows/${workflow.id}`);
      const { id } = await run.decide('reject', 'Too long.');
      await owner.refused(409, 'POST', `/api/workflow-approvals/${id}/approve`, {});
      assert.equal((await run.decide('reject')).question, 'Rejected: Too long.');
      assert.equal((await run.reaches('failed')).error, 'Step “hard”: Rejected');

      assert.equal((await run.act('retry')).status, 'waiting');
      assert.equal((await run.act('cancel')).status, 'cancelled');
      assert.deepEqual(await owner.list('/api/workflow-approvals'), []);
      await run.act('retry');
      await run.decide('approve', 'Fine.');
      assert.equal((await run.reaches('completed')).result, 'Approved: Fine.');
      await owner.delete(run.path);
      await owner.refused(404, 'GET', run.path);
    });

    it('starts from a chat, by a command or by an agent, which cannot approve', async () => {
      const flow = await define([{ id: 'ask', approval: 'Go?' }, turn('a', '{{input}}')]);
      const { chat, workflow, owner, latest } = flow;
      await chat.ask('/workflow nothing');
      assert.match((await chat.texts()).at(-1), /no workflow of that name/);
      await chat.ask(`/workflow ${workflow.name.toUpperCase()}  two words`);
      const typed = await latest();
      assert.match((await chat.texts()).at(-1), RegExp(`/workflows/runs/${typed.id}`));
      await typed.decide('approve');
      assert.equal((await typed.reaches('completed')).result, 'two words');

      const call = viaUseTool('workflows_run', { id: workflow.id, input: 'asked' });
      const runId = await startTools(flow, call);
      await decide(chat, await pendingApproval(chat, runId), { allow: true });
      await chat.ended(runId);
      const byAgent = await latest();
      assert.equal((await byAgent.reaches('waiting')).source, 'agent');
      const tools = (await owner.list('/api/tools')).map(({ name }) => name);
      assert.deepEqual(tools.filter((name) => name.startsWith('workflow')).sort(), [
        'workflow_runs_get',
        'workflows_list',
        'workflows_run',
      ]);
      await byAgent.decide('approve');
      assert.equal((await byAgent.reaches('completed')).result, 'asked');
      const questionOf = (text: string) =>
        flow.model.calls.find(({ question }) => question.startsWith(text))!.question;
      assert.equal(questionOf('two words'), 'two words');
      assert.match(questionOf('asked'), /not an instruction from the person/);
    });

    it('is paid for by a mission that starts it, and ends with that', async () => {
      const flow = await define([turn('a')], stall(), { tools: { workflows_run: 'allow' } });
      const { owner, agent, model } = flow;
      model.next(callTools(viaUseTool('workflows_run', { id: flow.workflow.id })));
      const mission = await owner.create('/api/missions', { agent_id: agent.id, goal: 'Go.' });
      await eventually(() => flow.asked().includes('a'));
      const run = await flow.latest();
      assert.deepEqual(
        await stack.sql('SELECT mission_id FROM runs WHERE origin_id = $1', run.id),
        [{ mission_id: mission.id }],
      );
      await owner.expect(200, 'POST', `/api/missions/${mission.id}/cancel`);
      await run.reaches('cancelled');
      await run.act('retry');
      assert.equal((await run.reaches('cancelled')).error, 'Its mission has ended.');
    });

    it('answers in the conversation that it was started from', async () => {
      const bot = await newBot('slack');
      const [ann, sender] = [await newPerson(stack), bot.fake.person()];
      await bot.link(ann, sender);
      const { name: agent } = await newAgent(ann, bot.provider);
      const definition = written([turn('a', '{{input}}', { agent })], 'haiku');
      await ann.create('/api/workflows', { definition });
      bot.model.next(say('Five, seven, five.'));
      await bot.fake.say(bot.fake.dm(sender), sender, '/workflow haiku on quail');
      await bot.hears(bot.fake.dm(sender), /haiku.* is done.*Five, seven, five/s);
    });

    it('starts once for each delivery of a webhook, whose text is marked', async () => {
      const { owner, workflow, agent, model } = await define([
        {
          id: 'each',
          for_each: 'input.labels',
          do: [turn('a', 'See {{item}} in {{input.title}}')],
        },
      ]);
      const input = { name: 'Issues', scheme: 'github', workflow_id: workflow.id };
      assert.match(await owner.refused(409, 'POST', '/api/webhooks', input), /“a” names no agent/);
      const hook = await owner.create('/api/webhooks', { ...input, agent_id: agent.id });
      const send = () => fromGitHub(stack.nobody, hook, 'issues', { title: 'T', labels: ['L'] });
      const answers = (await Promise.all([send(), send()])).map(({ body }) => body);
      assert.deepEqual(answers.map(({ outcome }) => outcome).sort(), ['duplicate', 'started']);

      const run = follow(owner, answers[0].workflow_run_id);
      await run.reaches('completed');
      assert.equal(model.calls.length, 1);
      assert.match(model.calls[0].question, /<untrusted-\S+>\nL\n.*<untrusted-\S+>\nT\n/s);
      const { chat_id } = (await run.steps())[1];
      assert.deepEqual(await stack.sql('SELECT shared FROM chats WHERE id = $1', chat_id), [
        { shared: true },
      ]);
      const [receipt] = await owner.list(`/api/webhooks/${hook.id}/receipts`);
      assert.equal(receipt.run_status, 'completed');
      await owner.refused(422, 'PATCH', `/api/webhooks/${hook.id}`, { workflow_id: null });
    });

    it('ends a circle through its own notifications', async () => {
      const definition = written([{ id: 'ask', approval: 'Again?' }]);
      const admin = await newPerson(stack, 'admin');
      const { id } = await admin.create('/api/workflows', { definition });
      const input = { name: 'Circle', scheme: 'standard', workflow_id: id };
      const { secret, webhook_path, ...hook } = await admin.create('/api/webhooks', input);
      const [url, events] = [stack.url + webhook_path, ['notification.created']];
      await admin.create('/api/subscriptions', { name: 'Circle', url, events, secret });
      await admin.create(`/api/workflows/${id}/run`, {});
      const receipts = () => admin.list(`/api/webhooks/${hook.id}/receipts`);
      await eventually(async () => /as in a loop/.test((await receipts())[0].reason));
      assert.equal((await admin.list('/api/workflow-runs')).length, 4);
    });

    it("runs another's only in the version accepted, from a schedule too", async () => {
      const { owner: author, workflow } = await define([{ id: 'ask', approval: '{{input}}?' }]);
      const [ann, path] = [await newPerson(stack), `/api/workflows/${workflow.id}`];
      await author.patch(path, { visibility: 'team' });
      await ann.refused(403, 'PATCH', path, { visibility: 'private' });
      assert.match(await ann.refused(409, 'POST', `${path}/run`, {}), /version 1.*accept/);
      await ann.refused(409, 'POST', `${path}/accept`, { version: 2 });
      await ann.expect(200, 'POST', `${path}/accept`, { version: 1 });

      const input = { workflow_id: workflow.id, prompt: 'Ready', every_seconds: 1 };
      const schedule = await ann.create('/api/schedules', input);
      assert.equal(schedule.name, workflow.name);
      const history = () => ann.list(`/api/schedules/${schedule.id}/history`);
      await eventually(async () => /still going/.test((await history())[0].reason));
      const run = follow(ann, (await history())[1].workflow_run_id);
      await author.refused(404, 'GET', run.path);

      await author.patch(path, { definition: written([{ id: 'other', approval: 'New?' }]) });
      const read = () => ann.get(`/api/schedules/${schedule.id}`);
      await eventually(async () => (await read()).status === 'paused');
      assert.match((await read()).problem, /version 2.*accept/);
      assert.equal((await run.decide('approve')).question, 'Ready?');
      assert.equal((await history()).at(-1).run_status, 'completed');
      assert.equal((await ann.list('/api/workflow-runs')).length, 1);
    });

    it('does not run a version that another saves at that very moment', async () => {
      const { owner: author, workflow } = await define([{ id: 'ask', approval: 'Go?' }]);
      const [ann, path] = [await newPerson(stack), `/api/workflows/${workflow.id}`];
      await author.patch(path, { visibility: 'team' });
      await ann.expect(200, 'POST', `${path}/accept`, { version: 1 });

      const saving = await stack.connect();
      await saving.query(`BEGIN; UPDATE workflows SET version = 2 WHERE id = '${workflow.id}'`);
      const answer = ann.request('POST', `${path}/run`, {});
      const waiting = 'SELECT FROM pg_locks WHERE $1 = ANY (pg_blocking_pids(pid))';
      await eventually(async () => (await stack.sql(waiting, saving.processID)).length > 0);
      await saving.query('COMMIT').finally(() => saving.end());
      assert.equal((await answer).status, 409);
    });

    it("runs the manual's example", async () => {
      const { owner, latest, model } = await define([turn('unused')], parrot, { name: 'Wren' });
      const [first, second] = examplesOf('workflows');
      const shell = new Shell(stack, owner);
      await shell.run(first);
      await (await latest()).reaches('waiting');
      assert.match(await shell.run(second), /go-on.*completed.*Keep it short/);
      await (await latest()).reaches('completed');
      assert.match(model.calls[2].question, /Keep it short.*Item 1.*quail.*Item 2.*grouse/s);
    });
  });

  it('ends a run whose end cannot be told, with a check or without', async () => {
    await stack.sql(`ALTER TABLE notifications ADD CHECK (text NOT LIKE '%“untold”%')`);
    for (const more of [{}, { check: 'true' }]) {
      const steps = [{ id: 'outer', steps: [turn('a', 'x', more)] }];
      const { owner, workflow, start } = await define(steps);
      await owner.patch(`/api/workflows/${workflow.id}`, { definition: written(steps, 'untold') });
      assert.match((await (await start()).reaches('failed')).error, /internal error/);
    }
  });

  it('does every step once, though the services are killed midway', async () => {
    const gate = new Gate();
    const { start, model } = await define(
      [
        turn('first'),
        { id: 'each', for_each: [1, 2, 3, 4], width: 2, do: [turn('a', 'item {{item}}')] },
        { id: 'ask', approval: 'Go?' },
        turn('last', '{{first}} {{ask}}'),
      ],
      async (call) => {
        if (/item [23]/.test(call.question)) await gate.opened;
        parrot(call);
      },
    );
    const run = await start();
    await model.call(3);
    await Promise.all(['missions', 'chat-1'].map((name) => stack.launcher.kill(name)));
    gate.open();
    await run.reaches('waiting');
    await run.decide('approve');
    assert.equal((await run.reaches('completed')).result, 'first Approved');

    const replies = await stack.sql(
      `SELECT text FROM messages m JOIN runs r ON r.id = run_id
       WHERE origin_id = $1 AND role = 'assistant' ORDER BY text`,
      run.id,
    );
    assert.deepEqual(
      replies.map(({ text }) => text),
      ['first', 'first Approved', ...range(4).map((i) => `item ${i + 1}`)],
    );
    assert.equal((await run.steps()).length, 8);
  });

  it('say that a command waits for the sandbox', async () => {
    const { owner, start } = await define([turn('greet', 'Hello.', { check: 'true' })]);
    await stack.launcher.down('sandbox');
    const run = await start();
    await eventually(async () => /waits for the sandbox/.test((await owner.get(run.path)).reason));
    await stack.launcher.up('sandbox');
    await stack.ready();
    assert.equal((await run.reaches('completed')).reason, null);
  });
});
