// The agent loop: its limits, long results, tools that are found, and what it shows of itself.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import OpenAI from 'openai';
import type { Call } from '../fakes/call.ts';
import { callTools, say, stall, type Script } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { newPerson, newScene, range } from '../support/fixtures.ts';
import { holdSecretsList } from '../support/holding.ts';
import { useStack } from '../support/stack.ts';
import {
  agentCreation,
  runTool,
  runTools,
  startTools,
  todo,
  toolResults,
  viaUseTool,
} from '../support/tools.ts';

/** A list whose result is longer than the model is shown. */
const longList = (text: (i: number) => string) => ({
  items: range(100).map((i) => ({ text: text(i) })),
});

describe('the agent loop', () => {
  const stack = useStack({ env: { COVEY_RETRY_MS: '10' } });

  it('runs calls that only read at the same time, and keeps their order', async () => {
    const scene = await newScene(stack);
    const hold = await holdSecretsList(stack);
    const reads = range(3).map((i) => viaUseTool('secrets_list', { limit: i + 1 }));
    const runId = await startTools(scene, ...reads, todo('quick'));
    await hold.holds(3).finally(hold.release);
    await scene.chat.ended(runId);
    const results = await toolResults(scene.chat, runId);
    assert.deepEqual(
      results.map(({ call_id }) => call_id),
      scene.model.calls[0].made.map(({ id }) => id),
    );
    assert.ok(results.every(({ is_error }) => !is_error));
  });

  it('clones a repository, fixes its failing test and reports back, in one run', async () => {
    const scene = await newScene(stack, { owner: await newPerson(stack) });
    const origin = `git init -q origin && cd origin && echo 'sum() { echo $(($1 - $2)); }' > sum.sh &&
      echo '. ./sum.sh; test $(sum 2 2) = 4' > test.sh && git add . && git commit -qm Start`;
    await runTool(scene, 'shell', { command: origin });

    const test = ['shell', { command: 'cd work && sh test.sh' }] as const;
    scene.model.next(
      callTools(['shell', { command: 'git clone -q origin work' }], [...test]),
      callTools(['edit_file', { path: 'work/sum.sh', old_text: '$1 - $2', new_text: '$1 + $2' }]),
      callTools([...test]),
      say('Fixed.'),
    );
    const { run_id } = await scene.chat.send('Fix the test');
    await scene.chat.ended(run_id);
    const messages = (await scene.chat.messages()).filter((message) => message.run_id === run_id);
    const results = messages.filter(({ tool }) => tool === 'shell');
    assert.deepEqual(
      [results.map(({ details }) => details.exit_code), messages.at(-1).text],
      [[0, 1, 0], 'Fixed.'],
    );
  });

  it('takes a list that a model wrote as a string', async () => {
    const items = JSON.stringify([{ text: 'Pack' }]);
    assert.match((await runTool(await newScene(stack), 'write_todos', { items })).text, /Pack/);
  });

  it('stops at the limit on steps, and goes on when asked', async () => {
    const { model, chat } = await newScene(stack, { agent: { max_steps: 3 } });
    model.next(...range(3).map((i) => callTools(todo(`${i}`))));
    const run = await chat.askInVain('Go');
    assert.match(run.error, /limit of 3 steps/);
    assert.equal(run.steps, 3);
    await chat.ask('Go on');
    assert.equal(model.calls[3].prompt.messages.filter(({ role }) => role === 'tool').length, 3);
  });

  it('stops at the limit on time, even in the middle of a reply', async () => {
    const { model, chat } = await newScene(stack, { agent: { max_seconds: 1 } });
    model.next(callTools(todo('a')), stall('Hm'));
    assert.match((await chat.askInVain('Go')).error, /time limit of 1 s/);
  });

  const circles: Record<string, (step: number) => Script> = {
    'the same call': () => callTools(todo('a')),
    'two calls in turn': (step) => callTools(todo(`${step % 2}`)),
    'failing calls': (step) => callTools([`missing_${step}`]),
  };
  for (const [name, script] of Object.entries(circles))
    it(`warns, then stops an agent that keeps making ${name}`, async () => {
      const { model, chat } = await newScene(stack);
      model.script = (call) => script(model.calls.length)(call);
      assert.match((await chat.askInVain('Go')).error, /despite a warning/);
      assert.doesNotMatch(model.calls[1].question, /Warning/);
      assert.match(model.calls.at(-1)!.question, /Warning/);
      assert.ok(model.calls.length <= 10);
    });

  it('does not take many calls in one step for a loop', async () => {
    const results = await runTools(await newScene(stack), ...range(30).map((i) => todo(`${i}`)));
    assert.equal(results.length, 30);
    assert.ok(results.every(({ text }, i) => text.endsWith(`] ${i}`)));
  });

  it('trims a long result, and lets the model and the person read all of it', async () => {
    const scene = await newScene(stack);
    const result = await runTool(
      scene,
      'write_todos',
      longList((i) => `${i}:`.padEnd(400, 'é')),
    );
    const { text: whole } = await stack.admin.request('GET', `/api/messages/${result.id}/text`);
    assert.ok(result.trimmed && Buffer.byteLength(result.text) < 33_000);
    assert.equal(scene.model.calls[1].question, result.text);

    const [, id, start] = /\n\[.* with id (\S+) and offset (\d+)/.exec(result.text)!;
    let read = result.text.slice(0, Number(start));
    for (let offset: string | undefined = start; offset;) {
      const page = await runTool(scene, 'read_output', { id, offset: Number(offset) });
      read += page.text.replace(/\n\[[^\n]*\]$/, '');
      offset = /Go on at offset (\d+)/.exec(page.text)?.[1];
    }
    assert.equal(read, whole);

    const elsewhere = { ...scene, chat: await Chat.create(stack.admin, scene.agent.id) };
    assert.ok((await runTool(elsewhere, 'read_output', { id })).is_error);
  });

  it('never trims a result in the middle of a character (fault 38)', async () => {
    const scene = await newScene(stack);
    for (const shift of range(4)) {
      const pad = (i: number) => (i % 99 ? '' : 'x'.repeat(shift));
      const { text, trimmed } = await runTool(
        scene,
        'write_todos',
        longList((i) => pad(i) + '😀'.repeat(200)),
      );
      assert.ok(trimmed && !text.includes('\uFFFD'));
    }
  });

  it('replaces NUL and lone surrogates in arguments and names (fault 37)', async () => {
    const scene = await newScene(stack);
    const [listed, unknown] = await runTools(scene, todo('a\0b\ud800c'), ['x\0\ud800']);
    assert.match(listed.text, /a\uFFFDb\uFFFDc/);
    assert.ok(unknown.is_error);
    assert.deepEqual(scene.model.refusals, []);
  });

  it('finds tools that are not listed, and calls them through use_tool', async () => {
    const scene = await newScene(stack, { agent: { tools: { wait: 'off' } } });
    const found = await runTool(scene, 'find_tools', { query: 'list agents' });
    assert.match(found.text, /^agents_list: .*\nArguments: \{/m);
    assert.doesNotMatch(found.text, /\bwait\b/);
    assert.ok(!scene.model.calls[0].prompt.tools.some(({ name }) => name === 'agents_list'));

    const [listed, wrong] = await runTools(
      scene,
      viaUseTool('agents_get', { id: scene.agent.id }),
      viaUseTool('agents_get', { id: '../tokens' }),
    );
    assert.equal(listed.tool, 'agents_get');
    assert.equal(JSON.parse(listed.text).name, scene.agent.name);
    assert.match(wrong.text, /Not run/);
  });

  it('does operations as the person, and no more than the person may', async () => {
    const theirs = await newScene(stack);
    const owner = await newPerson(stack);
    const scene = await newScene(stack, { owner, agent: { tools: { agents_create: 'allow' } } });
    const [made, foreign] = await runTools(
      scene,
      agentCreation(scene).use,
      viaUseTool('agents_get', { id: theirs.agent.id }),
    );
    assert.equal(JSON.parse(made.text).owner_id, owner.id);
    assert.ok(foreign.is_error && !foreign.text.includes(theirs.agent.name));
  });

  it("refuses a run's token for an operation that is no tool", async () => {
    const scene = await newScene(stack);
    assert.match((await runTool(scene, 'tokens_create', { name: 'mine' })).text, /no .*tool/i);

    // The catalogue is one guard, so it is made wrong here to show that the service is another.
    await stack.sql(
      `INSERT INTO tools SELECT (jsonb_populate_record(t, '{"name": "tokens_list", "path": "/api/tokens"}')).*
       FROM tools t WHERE name = 'agents_list'`,
    );
    assert.match((await runTool(scene, 'tokens_list')).text, /Only a person/);
    await stack.sql("DELETE FROM tools WHERE name = 'tokens_list'");
  });

  it("shows a run's model calls and tools in order, with their cost", async () => {
    const scene = await newScene(stack);
    const [{ run_id }] = await runTools(scene, todo('a'), ['missing']);
    const steps = await stack.admin.list(`/api/runs/${run_id}/timeline`);
    assert.deepEqual(
      steps.map(({ name, error }) => [name, !!error]),
      [
        ['fake-1', false],
        ['write_todos', false],
        ['missing', true],
        ['fake-1', false],
      ],
    );
    assert.ok(steps[0].usd > 0 && steps[3].input_tokens > steps[0].input_tokens);
    await (await newPerson(stack)).refused(404, 'GET', `/api/runs/${run_id}/timeline`);
  });

  it('gives an OpenAI client the words of every step, streamed or whole, and no calls', async () => {
    const { model, agent } = await newScene(stack);
    const { completions } = new OpenAI({ baseURL: `${stack.url}/v1`, apiKey: stack.admin.token })
      .chat;
    const body = { model: agent.name, messages: [{ role: 'user', content: 'Go' } as const] };
    const step = (call: Call) => {
      call.say('Looking.');
      call.tool(...todo('a'));
    };
    model.next(step, callTools(todo('b')), say('Done.'), step, callTools(todo('b')), say('Done.'));
    for (const ask of [
      () => completions.create(body),
      () => completions.stream(body).finalChatCompletion(),
    ]) {
      const [{ message, finish_reason }] = (await ask()).choices;
      assert.deepEqual([message.content, finish_reason], ['Looking.\n\nDone.', 'stop']);
      assert.ok(!message.tool_calls?.length);
    }
    assert.ok(!model.calls[0].prompt.tools.some(({ name }) => name === 'ask_human'));
  });

  it('ends a run that is cancelled while a tool is at work', async () => {
    const scene = await newScene(stack);
    const hold = await holdSecretsList(stack);
    scene.model.next(callTools(['secrets_list']));
    const { run_id } = await scene.chat.send('Go');
    await hold.holds();
    await scene.chat.cancel(run_id).finally(hold.release);
    await scene.chat.ended(run_id, 'cancelled');
    await scene.chat.ask('Hello');
    assert.ok((await toolResults(scene.chat, run_id)).length <= 1);
    assert.equal(scene.model.calls[1].results.length, 1);
  });
});
