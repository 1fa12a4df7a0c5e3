import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { callTools, say, type ToolUse } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { Crew, spawn, waitFor } from '../support/crew.ts';
import { newScene } from '../support/fixtures.ts';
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
