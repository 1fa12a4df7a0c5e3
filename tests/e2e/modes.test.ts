import assert from 'node:assert/strict';
import { describe, it, type TestContext } from 'node:test';
import { FakeOllama } from '../fakes/ollama.ts';
import { callTools, say, type ToolUse } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { Crew, spawn, waitFor } from '../support/crew.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { Listener } from '../support/listener.ts';
import { addServer, fakeCommand } from '../support/mcp.ts';
import { useStack } from '../support/stack.ts';
import {
  agentCreation,
  decide,
  parked,
  pendingApproval,
  runTool,
  runTools,
  startTools,
  toolResults,
  viaUseTool,
} from '../support/tools.ts';

const stack = useStack();
const write = (path: string): ToolUse => ['write_file', { path, content: 'new' }];

/** A chat in a new project, which a command fills before the chat takes its mode. */
async function inProject(mode: string, command = 'true', options = {}) {
  const made = await newScene(stack, options);
  const project = await stack.admin.create('/api/projects', { name: made.agent.name });
  const chat = await Chat.create(stack.admin, made.agent.id, { project_id: project.id });
  const scene = { ...made, chat, project };
  const setMode = (mode: string) => stack.admin.patch(chat.path, { mode });
  const sh = async (command: string) => (await runTool(scene, 'shell', { command })).text;
  const refuse = async (reason: RegExp, ...calls: ToolUse[]) => {
    const results = await runTools(scene, ...calls);
    assert.equal(results.length, calls.length);
    results.forEach(({ text }, i) => assert.match(text, reason, JSON.stringify(calls[i])));
  };
  if (command !== 'true') await sh(command);
  await setMode(mode);
  return { ...scene, setMode, sh, refuse };
}

describe('modes', () => {
  it('are told in the message, and leave the start of every prompt alone', async () => {
    const { model, agent } = await newScene(stack);
    const chat = await Chat.create(stack.admin, agent.id);
    assert.equal((await chat.get()).mode, 'general');
    for (const mode of ['general', 'plan', 'plan', 'debug', 'general']) {
      await stack.admin.patch(chat.path, { mode });
      await chat.ask('Hello');
    }
    const told = model.calls.map(({ texts }) => /\[Mode: (\w+)/.exec(texts.at(-1))?.[1]);
    assert.deepEqual(told, [undefined, 'Plan', undefined, 'Debug', 'General']);
    const last = model.calls.at(-1).body;
    for (const { body } of model.calls) {
      assert.deepEqual(body.tools, last.tools);
      assert.deepEqual(body.messages, last.messages.slice(0, body.messages.length));
    }
    assert.equal((await chat.texts())[2], 'Hello');
    assert.match(await stack.admin.refused(422, 'PATCH', chat.path, { mode: 'x' }), /mode/);
  });

  it('let Plan write only where a path really leads under plans/', async () => {
    const { refuse, sh, setMode, ...scene } = await inProject(
      'plan',
      `mkdir src plans; echo old > src/a; ln -s ../src plans/dir; ln -s ../src/a plans/file
       ln -s ../src/none plans/dangling; ln src/a plans/hard`,
    );
    const outside = 'src/a Plans/a plans plans.md plansx/a plans/../a plans/no/../../a plans/dir/b';
    await refuse(/only under plans\//, ...outside.split(' ').slice(0, 4).map(write));
    await refuse(/only under plans\//, ...outside.split(' ').slice(4).map(write));
    await refuse(
      /only under plans\/|link that leads to nothing/,
      write('plans/file'),
      write('plans/dangling'),
      ['edit_file', { path: 'src/a', old_text: 'old', new_text: 'new' }],
    );
    const inside = ['plans/a/b.md', '/project/plans/c.md', 'src/../plans/d.md', 'plans/hard'];
    for (const { is_error, text } of await runTools(scene, ...inside.map(write)))
      assert.equal(is_error, false, text);
    assert.equal(
      await sh('ls . src; cat src/a plans/a/b.md'),
      '.:\nplans\nsrc\n\nsrc:\na\nold\nnew',
    );

    await setMode('build');
    await sh('rm -r plans; ln -s src plans');
    await setMode('plan');
    await refuse(/leads to src\/x.md/, write('plans/x.md'));
  });

  it("mount the project read-only for Plan's shell, and take away its network", async () => {
    const { sh } = await inProject('plan', 'true', { agent: { network: true } });
    const shown = await sh('touch a ~/a /tmp/a; mkdir plans; echo "[$http_proxy]"; ls /tmp');
    assert.equal(shown.match(/Read-only file system/g).length, 3);
    assert.match(shown, /\[\]\na\n$/);
  });

  it("cover operations and servers' tools, whatever the agent allows", async () => {
    const fields = { command: fakeCommand('modern'), trust_hints: true };
    const server = await addServer(stack.admin, fields);
    const tools = {
      [`mcp_${server.name}_*`]: 'allow',
      agents_create: 'allow',
      chats_update: 'allow',
    };
    const { refuse, setMode, ...scene } = await inProject('plan', 'true', { agent: { tools } });
    const creation = agentCreation(scene);
    const escape = viaUseTool('chats_update', { id: scene.chat.id, mode: 'general' });
    const echo = viaUseTool(`mcp_${server.name}_echo`);
    await refuse(/Plan mode does not allow/, creation.use, escape, echo);
    await refuse(/into the backlog/, viaUseTool('tasks_create', { title: 'Go', status: 'queued' }));
    const [task, read, found] = await runTools(
      scene,
      viaUseTool('tasks_create', { title: 'Later' }),
      viaUseTool(`mcp_${server.name}_whoami`),
      ['find_tools', { query: 'create agents' }],
    );
    assert.equal(JSON.parse(task.text).status, 'backlog');
    assert.equal(read.is_error, false, read.text);
    assert.match(found.text, /agents_list/);
    assert.doesNotMatch(found.text, /agents_create/);

    await setMode('build');
    await refuse(/Build mode does not allow setting Covey up|Only a person/, creation.use, escape);
    assert.equal(await creation.count(), 0);
  });

  it('take hold at once for Plan, and otherwise with the next message', async () => {
    const asks = { agent: { tools: { write_file: 'ask' } } };
    const { setMode, ...scene } = await inProject('build', 'true', asks);
    const { chat, model } = scene;
    for (const [next, path, reason] of [
      ['plan', 'a', /only under plans/],
      ['build', 'b', /only under plans/],
    ] as const) {
      const runId = await startTools(scene, write(path));
      const approval = await pendingApproval(chat, runId);
      await setMode(next);
      await decide(chat, approval, { allow: true });
      await chat.ended(runId);
      assert.match((await toolResults(chat, runId))[0].text, reason);
    }

    await setMode('plan');
    const touch: ToolUse = ['shell', { command: 'touch a && echo made' }];
    model.next(callTools(['ask_human', { question: 'Go on?' }]), callTools(touch), say('Done.'));
    const { run_id } = await chat.send('Plan it.');
    await parked(chat, run_id);
    await setMode('build');
    await chat.send('Yes.');
    await chat.ended(run_id);
    assert.equal((await toolResults(chat, run_id))[1].text, 'made\n');
  });

  it('pass to workers and branches', async () => {
    const crew = new Crew();
    const { chat } = await inProject('plan', 'true', { script: crew.script });
    crew.taskOf = (call) => (/## Your task/.test(call.texts[0]) ? 'Look' : 'Lead');
    crew.plan('Lead', spawn({ task: 'Look' }), waitFor());
    crew.plan('Look', write('a'));
    const { run_id, message_id } = await chat.send('Lead');
    await chat.ended(run_id);
    const [worker] = await stack.admin.list(`/api/workers?chat_id=${chat.id}`);
    const results = await new Chat(stack.admin, worker.chat_id).texts();
    assert.match(results[2], /only under plans/);

    crew.plan('Lead');
    const branch = await stack.admin.create(`${chat.path}/branches`, { message_id });
    assert.equal((await new Chat(stack.admin, branch.chat_id).get()).mode, 'plan');
  });

  it('are chosen from the command line', async () => {
    const { agent, model } = await newScene(stack);
    const cli = await newCli();
    const { chat_id } = await cli.json('run', '--agent', agent.id, '--mode', 'Plan', 'Hi');
    await cli.text('run', '--chat', chat_id, '--mode', 'debug', 'Hi');
    assert.match(model.calls[1].texts.join(), /Mode: Plan[^]*Mode: Debug/);
    const { stderr } = await cli.exits(2, ['run', '--chat', chat_id, '--mode', 'x', 'Hi']);
    assert.match(stderr, /general, build, plan or debug/);
  });
});

async function newCli() {
  const { token } = await stack.admin.create('/api/tokens', { name: 'cli' });
  return new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: token });
}

describe('plans', () => {
  const PLAN =
    '# Login\r\n\r\n## Goal\r\n- Fast\r\n\r\n## Steps\r\n- [x] Read\r\n- [ ] Add a form\r\n  with a field\r\n- [ ] Test it\r\n';

  it('become tasks in order, after a preview, and only once', async () => {
    const { project, agent, ...scene } = await inProject('plan');
    const { admin } = stack;
    const source = { project_id: project.id, path: 'plans/login.md' };
    const post = async (verb: string, fields = {}) =>
      (await admin.expect(200, 'POST', `/api/plans/${verb}`, { ...source, ...fields })).items;
    const plans = async () => (await admin.get(`/api/plans?project_id=${project.id}`)).items;
    const tasks = async () => (await admin.list(`/api/tasks?board_id=${project.id}`)).reverse();
    assert.deepEqual(await plans(), []);
    await runTool(scene, 'write_file', { path: source.path, content: `\uFEFF${PLAN}` });
    assert.deepEqual(await plans(), [{ path: source.path }]);

    const steps = await post('preview');
    const seen = steps.map(({ title, done }) => [title, done]);
    assert.deepEqual(seen, [
      ['Read', true],
      ['Add a form with a field', false],
      ['Test it', false],
    ]);
    assert.deepEqual(await tasks(), []);

    await post('import', { only: [steps[1].id], agent_id: agent.id });
    const cli = await newCli();
    for (let i = 0; i < 2; i++)
      assert.match(
        await cli.text('plans', 'import', '--project-id', project.name, '--path', source.path),
        /AGE-2 .*Test it/,
      );
    const [first, second, ...more] = await tasks();
    assert.deepEqual(
      [first.status, first.agent_id, second.blocked_by, more],
      ['backlog', agent.id, [first.id], []],
    );
    assert.match(
      (await admin.get(`/api/tasks/${first.id}`)).description,
      /field[^]*plans\/login.md/,
    );

    const latin1 = Buffer.from('- Caf\xE9', 'latin1');
    await admin.create(`/api/folders/${project.id}/upload?name=old.md`, latin1);
    for (const [status, fields, reason] of [
      [422, { path: 'old.md' }, /not text in UTF-8/],
      [409, { only: ['gone'] }, /may have changed/],
      [422, { path: '/home/agent/.profile' }, /outside/],
      [422, { text: '- a' }, /exactly one/],
      [422, { path: undefined, text: 'Just words.' }, /No steps/],
      [422, { path: undefined, text: '- a\n'.repeat(2000) }, /at most 200 steps/],
      [413, { path: undefined, text: 'a'.repeat(2_600_000) }, /256 KiB/],
    ] as const)
      assert.match(
        await admin.refused(status, 'POST', '/api/plans/import', { ...source, ...fields }),
        reason,
      );
    assert.equal((await tasks()).length, 2);
  });
});

describe('local models', () => {
  async function newServer(t: TestContext) {
    const fake = await FakeOllama.start();
    t.after(() => fake.stop());
    const provider = await stack.admin.create('/api/providers', {
      ...fake.provider,
      name: unique('o'),
    });
    const path = `/api/providers/${provider.id}`;
    const pull = (model: string) => stack.admin.expect(202, 'POST', `${path}/pulls`, { model });
    const until = (model: string, isSo: (pull) => boolean) =>
      eventually(
        async () =>
          (await stack.admin.get(`${path}/pulls`)).items.find(
            (pull) => pull.model === model && isSo(pull),
          ),
        `${model}: ${isSo}`,
      );
    const download = (model: string) =>
      eventually(() => [...fake.downloads].find((download) => download.model === model), model);
    return { fake, provider, path, pull, until, download };
  }

  it('are pulled with progress, listed, and removed unless in use', async (t) => {
    const { fake, provider, path, pull, until, download } = await newServer(t);
    const { admin } = stack;
    const hints = await Listener.start(admin, '/api/events');
    const { id } = await pull(' ollama run tiny ');
    const half = await until('tiny:latest', ({ percent }) => percent === 50);
    assert.deepEqual([half.stage, half.completed_bytes], ['downloading', 2e9]);
    assert.equal((await pull('TINY:latest')).id, id);
    await hints.until('pull');

    // Its copy of the service dies, and the next goes on.
    const cutOff = await download('tiny:latest');
    await stack.sql(
      'UPDATE model_pulls SET lease = gen_random_uuid(), deadline = now() WHERE id = $1',
      id,
    );
    await eventually(() => !fake.downloads.has(cutOff), 'the old download to end');
    (await download('tiny:latest')).finish();
    await until(
      'tiny:latest',
      ({ status, total_bytes }) => status === 'completed' && total_bytes === 4e9 + 1000,
    );
    const model = {
      model: 'tiny:latest',
      bytes: 4e9 + 1000,
      parameters: '8.0B',
      quantization: 'Q4_K_M',
    };
    assert.deepEqual((await admin.get(`${path}/local-models`)).items, [model]);
    const listed = async () => (await admin.get(path)).models.map(({ id }) => id);
    assert.deepEqual(await listed(), ['tiny:latest']);

    const agent = await admin.create('/api/agents', {
      name: unique('a'),
      provider_id: provider.id,
      model: 'tiny',
    });
    const removal = `${path}/local-models?model=tiny`;
    assert.match(await admin.refused(409, 'DELETE', removal), /used by 1 agent/);
    await admin.delete(`/api/agents/${agent.id}`);
    await admin.delete(removal);
    assert.deepEqual([fake.installed.size, await listed()], [0, []]);
    assert.match(await admin.refused(404, 'DELETE', removal), /no model tiny:latest/);
  });

  it('say why a pull failed, and stop one that is cancelled', async (t) => {
    const { fake, provider, path, pull, until, download } = await newServer(t);
    const cli = (await newCli()).start(['providers', 'pull', provider.name, '--model', 'tiny']);
    await Promise.all(['none', 'tiny:8b', 'team/other'].map(pull));
    (await download('tiny:latest')).fail('write blob: no space left on device');
    (await download('tiny:8b')).hangUp();
    await until('none:latest', ({ error }) => /no model with that name/.test(error));
    await until('tiny:8b', ({ error }) => /stopped before the end/.test(error));
    const { status, stderr } = await cli.ended;
    assert.ok(status === 1 && stderr.includes('no space left'), stderr);
    assert.deepEqual((await stack.admin.get(path)).models, []);

    await download('team/other:latest');
    await stack.admin.delete(`${path}/pulls?model=team/other`);
    await eventually(() => fake.downloads.size === 0, 'the download to stop');

    for (const i of range(5)) fake.library.add(`m${i}:latest`);
    await Promise.all(range(4).map((i) => pull(`m${i}`)));
    const refusal = (status: number, model: string) =>
      stack.admin.refused(status, 'POST', `${path}/pulls`, { model });
    assert.match(await refusal(429, 'm4'), /at most 4/);
    assert.match(await refusal(422, 'two words'), /such as/);
  });

  it('get the whole prompt or refuse it, in the context that is set for them', async (t) => {
    const { fake, path } = await newServer(t);
    const provider = await stack.admin.patch(path, { models: [{ id: 'tiny' }] });
    const chat = await Chat.create(stack.admin, (await newAgent(stack.admin, provider)).id);
    const long = 'word '.repeat(4000);
    const { run_id } = await chat.send(long);
    assert.match((await chat.ended(run_id, 'failed')).error, /raise the model's context window/);

    await stack.admin.patch(path, { models: [{ id: 'tiny', context_tokens: 16384 }] });
    await chat.ended((await chat.send(long)).run_id);
    assert.deepEqual(
      fake.heard.map((texts) => texts.at(-1)?.startsWith(long.trim())),
      [true],
    );
  });

  it('are only for who may change the provider, at addresses open to them', async (t) => {
    const { fake, path } = await newServer(t);
    const member = await newPerson(stack);
    await member.refused(403, 'POST', `${path}/pulls`, { model: 'tiny' });
    for (const method of ['GET', 'DELETE'])
      for (const part of ['pulls', 'local-models'])
        await member.refused(
          403,
          method,
          `${path}/${part}${method === 'GET' ? '' : '?model=tiny'}`,
        );
    const own = await member.create('/api/providers', fake.provider);
    await member.refused(403, 'GET', `/api/providers/${own.id}/local-models`);
    await stack.admin.refused(404, 'GET', `/api/providers/${own.id}/pulls`);

    await stack.admin.patch(path, { base_url: `${fake.provider.base_url}/wrong` });
    assert.match(
      await stack.admin.refused(502, 'GET', `${path}/local-models`),
      /not answer as Ollama/,
    );
  });
});
