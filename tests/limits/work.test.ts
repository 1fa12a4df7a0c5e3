// The limits on tasks, plans, workflows, missions, waves and schedules.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { callTools, refuse, say, stall, type Script, type ToolUse } from '../fakes/scripts.ts';
import { ringAlarm } from '../support/alarm.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { commandProcesses } from '../support/sandbox.ts';
import { useStack } from '../support/stack.ts';
import { runTools, viaUseTool } from '../support/tools.ts';
import { crew, task } from '../support/waves.ts';
import { KIB, MIB, trialsOn, whole } from './trials.ts';

const SLOW = { cpuMs: 6000, overCpuMs: 6000 };

const stack = useStack({ env: { COVEY_RETRY_MS: '1' } });
const { holds, get, post } = trialsOn(stack);

const marks = (text: string) => text.match(/Q{9,}/g)?.join('').length ?? 0;

const reaches = (path: string, status: RegExp) =>
  eventually(async () => {
    const record = await get(path);
    return status.test(record.status) && record;
  });

/** Throws the first failure of the calls, which one step makes. */
async function callAll(count: number, use: (i: number) => ToolUse) {
  const scene = await newScene(stack, { owner: await newPerson(stack) });
  const failed = (await runTools(scene, ...range(count).map(use))).find(({ is_error }) => is_error);
  if (failed) throw new Error(failed.text);
}

/** Each run makes a call that starts the next. Throws the first failure. */
async function chain(length: number, use: (agentId: string) => ToolUse) {
  const { agent, chat, model } = await newScene(stack, { owner: await newPerson(stack) });
  let [made, end] = [0, ''];
  model.script = (call) => {
    if (call.results.length) end ||= /Not done.*/.exec(call.question)?.[0] ?? '';
    else if (made++ < length) return call.tool(...use(agent.id));
    else end = 'finished';
    call.say('Done.');
  };
  await chat.send('Go');
  assert.equal(await eventually(() => end), 'finished', end);
}

describe('a limit on tasks', () => {
  async function briefOf(fields: object, prepare?: (path: string) => unknown) {
    const { agent, model } = await newScene(stack, { script: say('Done.') });
    const { id } = await post('/api/tasks', { title: 'a', agent_id: agent.id, ...fields });
    await prepare?.(`/api/tasks/${id}`);
    await stack.admin.patch(`/api/tasks/${id}`, { status: 'queued' });
    return (await model.call(0)).question;
  }

  holds(
    "blockers' results, of uneven lengths",
    [4, 90],
    /Cut at (200000|1999\d\d)\./,
    async (count) => {
      const lengths = [...Array(count).fill(49_000), ...Array(10).fill(100)];
      const blocked_by: string[] = [];
      for (const length of lengths) {
        const { id } = await post('/api/tasks', { title: 'a' });
        await stack.admin.patch(`/api/tasks/${id}`, {
          status: 'completed',
          result: 'Q'.repeat(length),
        });
        blocked_by.push(id);
      }
      const brief = await briefOf({ blocked_by });
      whole(marks(brief), count * 49_000 + 1000, brief.includes('The rest is cut'));
    },
  );

  holds("a brief's comments", [30, 200], /Cut at 30\./, async (count) => {
    const brief = await briefOf({}, async (path) => {
      for (const i of range(count))
        await post(`${path}/comments`, { text: `Note ${i}`.padEnd(4000, '.') });
    });
    assert.match(brief, RegExp(`Note ${count - 1}\\.`));
    whole(brief.match(/Note \d/g)!.length, count, brief.includes('left out'));
  });

  holds('a label', [40, 4000], /40/, (length) =>
    post('/api/tasks', { title: 'a', labels: ['語'.repeat(length)] }),
  );

  holds(
    'those that agents make from one message',
    [200, 500],
    /at most 200 pieces/,
    (count) => callAll(count, (i) => viaUseTool('tasks_create', { title: `${i}` })),
    SLOW,
  );

  holds('agents that set one another going', [8, 80], /8 times in a row/, (length) =>
    chain(length, (agent_id) =>
      viaUseTool('tasks_create', { title: 'a', agent_id, status: 'queued' }),
    ),
  );

  // The gauge cannot follow a service that is killed.
  for (const [outages, status] of [
    [3, 'completed'],
    [4, 'failed'],
  ] as const)
    it(`leaves a task ${status} whose check the sandbox cuts off ${outages} times`, async () => {
      const { agent } = await newScene(stack, { script: say('Done.') });
      const runs = unique('runs');
      const check_command = `echo >>${runs}; [ $(wc -l <${runs}) -gt ${outages} ] || exec sleep 600`;
      const input = { title: 'a', agent_id: agent.id, status: 'queued', max_attempts: 1 };
      const { id } = await post('/api/tasks', { ...input, check_command });
      for (let i = 0; i < outages; i++) {
        await eventually(() => commandProcesses(stack, 'sleep').length);
        await stack.launcher.kill('sandbox');
      }
      assert.equal((await reaches(`/api/tasks/${id}`, /completed|failed/)).status, status);
      await stack.ready();
    });

  holds("a plan's bytes", [256 * KIB, 3 * MIB], /256 KiB/, async (size) => {
    const steps = range(200).map((i) => `- Do ${i}\n`.padEnd(Math.floor(size / 200) - 1, '  a\n'));
    const { items } = await post('/api/plans/preview', { text: steps.join('\n').padEnd(size) });
    whole(items.length, 200);
  });
});

describe('a limit on a workflow', () => {
  async function start(steps: object[], input = '', script: Script = say('Done.')) {
    const { agent, model } = await newScene(stack, { script });
    const definition = JSON.stringify({ name: unique('a'), steps });
    const { id } = await post('/api/workflows', { definition });
    const run = await post(`/api/workflows/${id}/run`, { input, agent_id: agent.id });
    return { model, path: `/api/workflow-runs/${run.id}` };
  }

  async function finish(...args: Parameters<typeof start>) {
    const { model, path } = await start(...args);
    const { error, result } = await reaches(path, /completed|failed/);
    if (error) throw new Error(error);
    return { model, result };
  }

  const turn = { id: 'turn', prompt: 'Go' };
  const idle = { id: 'idle', if: { of: 'input', equals: 'never' }, then: [turn] };
  const forEach = (step: object, width = 4) => [
    { id: 'each', for_each: 'input', width, do: [step] },
  ];

  holds(
    'the steps that a run reaches',
    [499, 4151],
    /limit of 500 steps/,
    // The list is one step, and each of its 83 items is one more than its rounds.
    (count) => {
      const rounds = { id: 'rounds', max: (count - 1) / 83 - 1, repeat: [idle] };
      return finish(forEach(rounds), 'a\n'.repeat(83));
    },
    SLOW,
  );

  holds('rounds', [50, 5000], /50/, (max) => finish([{ id: 'r', max, repeat: [idle] }]));
  holds('items', [100, 50_000], /100 items/, (count) => finish(forEach(idle), 'a\n'.repeat(count)));

  holds('attempts', [5, 500], /\b5\b/, async (attempts) => {
    const { model, path } = await start([{ ...turn, attempts, check: 'false' }]);
    await reaches(path, /failed/);
    whole(model.calls.length, attempts);
  });

  holds('turns at once', [8, 80], /Cut at 8\./, async (count) => {
    const parallel = range(count).map((i) => ({ ...turn, id: `t${i}` }));
    const { model, path } = await start([{ id: 'all', parallel }], '', stall());
    await model.call(7);
    const steps = await stack.admin.list(`${path}/steps`);
    await post(`${path}/cancel`);
    whole(steps.filter(({ chat_id }) => chat_id).length, count);
  });

  holds('a prompt that is filled in', [5, 5000], /500000 bytes/, async (count) => {
    const { model } = await finish(
      [{ ...turn, prompt: '{{input}}'.repeat(count) }],
      'Q'.repeat(100_000),
    );
    whole(marks(model.calls[0].question), count * 100_000);
  });

  holds('joined results', [5, 50], /Joined.*500000 bytes/, async (count) => {
    const { result } = await finish(forEach(turn), 'a\n'.repeat(count), say('Q'.repeat(99_900)));
    whole(marks(result), count * 99_900);
  });
});

describe('a limit on a mission', () => {
  const claim = callTools(['mission_complete', { text: 'Done.' }]);
  const milestone = (i: number): ToolUse => ['mission_milestone', { text: `Reached ${i}` }];

  /** Takes these steps and then claims to be done. Throws why it stopped, if it did. */
  async function complete(steps: Script[], script = claim, fields = {}) {
    const { agent, model } = await newScene(stack, {
      script: (call) => (steps.shift() ?? script)(call),
    });
    const { id } = await post('/api/missions', { agent_id: agent.id, goal: 'Go', ...fields });
    const { status, reason } = await reaches(
      `/api/missions/${id}`,
      /completed|paused|exhausted|failed/,
    );
    assert.equal(status, 'completed', `After ${model.calls.length} calls: ${reason}`);
    const [report] = await stack.admin.list(`/api/missions/${id}/reports`);
    return { model, report: report.text };
  }

  const once: Script = (call) => (call.results.length ? call.say('Done.') : claim(call));

  holds('idle turns', [7, 70], /After 8 calls.*without doing anything/, (count) =>
    complete(Array(count).fill(say('Hm.')), once),
  );

  holds('failed turns', [4, 40], /After 5 calls/, (count) =>
    complete(Array(count).fill(refuse(400)), once),
  );

  holds(
    'turns, by default',
    [50, 500],
    /After 100 calls.*turns/,
    (count) =>
      complete(
        range(count - 1).flatMap((i) => [callTools(milestone(i)), say('On.')]),
        once,
      ),
    SLOW,
  );

  holds("a report's milestones", [20, 200], /Cut at 20\./, async (count) => {
    const { report } = await complete([callTools(...range(count).map(milestone)), claim], once);
    assert.match(report, RegExp(`Reached ${count - 1}\n`));
    whole(report.match(/Reached/g).length, count, report.includes('Earlier ones'));
  });

  holds("a wave's result", [12_000, 1_200_000], /Cut at 12000\./, async (length) => {
    const script = crew(
      ['A', 'B', 'C'].map((title) => task(title)),
      { A: [say('Q'.repeat(length))] },
    );
    const { model } = await complete([], script, { waves: {} });
    const { question } = model.calls.find(({ question }) => question.includes('Audit wave 1'))!;
    whole(marks(question), length, question.includes('The rest is cut'));
  });

  holds("a plan's tasks", [7, 700], /this has 700/, async (count) => {
    const script = crew(range(count).map((i) => task(`T${i}`)));
    const { model, agent } = await newScene(stack, {
      script: (call) => (call.results.length ? call.closed : script(call)),
    });
    const { id } = await post('/api/missions', {
      agent_id: agent.id,
      goal: 'Go',
      waves: { workers: 7 },
    });
    const { question } = await model.call(1);
    await post(`/api/missions/${id}/cancel`);
    assert.doesNotMatch(question, /this has/, question);
  });
});

describe('a limit on schedules', () => {
  holds("a schedule's queued runs", [10, 50], /Cut at 10\./, async (count) => {
    const { agent } = await newScene(stack, { script: stall() });
    const input = { agent_id: agent.id, prompt: 'Go', every_seconds: 3600, overlap: 'queue' };
    const { id } = await post('/api/schedules', input);
    const history = () => stack.admin.list(`/api/schedules/${id}/history`);
    for (const i of range(count)) {
      await stack.sql(
        `UPDATE schedules SET starts_at = starts_at - interval '1 h', next_at = next_at - interval '1 h',
         due_at = due_at - interval '1 h' WHERE id = $1`,
        id,
      );
      await ringAlarm(stack);
      await eventually(async () => (await history()).reduce((sum, row) => sum + row.count, 0) > i);
    }
    const rows = await history();
    await stack.admin.delete(`/api/schedules/${id}`);
    whole(
      rows.filter(({ run_id }) => run_id).length,
      count,
      rows.some(({ outcome }) => outcome === 'skipped'),
    );
  });

  holds(
    'reminders that wait',
    [100, 500],
    /at most 100 reminders/,
    (count) => callAll(count, (i) => ['remind', { text: `${i}`, in_seconds: 9000 + i }]),
    SLOW,
  );

  holds('a chain of reminders', [8, 80], /8 times in a row/, (length) =>
    chain(length, () => ['remind', { text: 'Again', in_seconds: 1 }]),
  );
});
