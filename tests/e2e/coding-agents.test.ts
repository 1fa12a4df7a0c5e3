import Ajv from 'ajv/dist/2020.js';
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { EXAMPLE_AGENT, newCodingScene, steps } from '../support/coding.ts';
import { Crew, spawn, waitFor } from '../support/crew.ts';
import { eventually } from '../support/eventually.ts';
import { PNG } from '../support/files.ts';
import { newAgent, newPerson, newScene } from '../support/fixtures.ts';
import { ROOT } from '../support/launcher.ts';
import { commandProcesses } from '../support/sandbox.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import { decide, parked, pendingApproval, toolResults, viaUseTool } from '../support/tools.ts';

const stack = useStack({ env: { COVEY_SANDBOX_IDLE_SECONDS: '3' } });

const schema = join(ROOT, 'tests/node_modules/@agentclientprotocol/sdk/schema/schema.json');
const ajv = new Ajv({ strict: false, validateFormats: false });
ajv.addSchema({ $defs: JSON.parse(readFileSync(schema, 'utf8')).$defs }, 'acp');
const SHAPES = {
  initialize: 'InitializeRequest',
  'session/new': 'NewSessionRequest',
  'session/load': 'LoadSessionRequest',
  'session/resume': 'ResumeSessionRequest',
  'session/prompt': 'PromptRequest',
};

/** Sends a message, waits for its run to complete, and gives what it added. */
async function turn(chat: Chat, text: string, fields = {}) {
  const { run_id } = await chat.send(text, fields);
  await chat.ended(run_id);
  return (await chat.messages()).filter((one) => one.run_id === run_id && one.role !== 'user');
}

/** All that the agent's process has been sent, each checked against the protocol's schema. */
async function heardBy(chat: Chat, fields = {}) {
  const heard = JSON.parse((await turn(chat, steps({ reports: true }), fields)).at(-1).text);
  for (const { method, params, result } of heard) {
    const shape = `acp#/$defs/${SHAPES[method] ?? 'RequestPermissionResponse'}`;
    assert.ok(ajv.validate(shape, params ?? result), `${method}: ${ajv.errorsText()}`);
  }
  const prompt = heard.at(-1).params.prompt;
  const told = prompt.map(({ text }) => text).join('\n');
  return { heard, prompt, told, methods: heard.map(({ method }) => method) };
}

const outline = (messages) =>
  messages.map(({ role, text, tool_calls }) =>
    role === 'tool' ? `= ${text}` : [text, tool_calls?.[0].name].filter(Boolean).join(' + '),
  );

const allIdle = () =>
  eventually(() => commandProcesses(stack).length === 0, 'the processes to be stopped');

describe('a coding agent', () => {
  it('takes a turn as the SDK’s example, whose question outlasts the chat service', async () => {
    const { chat } = await newCodingScene(stack, { source: EXAMPLE_AGENT });
    const listener = await chat.listen();
    const { run_id } = await chat.send('Hello');
    await listener.until('delta', run_id);
    await stack.launcher.restart('chat-1');

    const approval = await pendingApproval(chat, run_id);
    assert.equal(approval.tool, 'coding_edit');
    assert.equal(approval.arguments.path, '/home/user/project/config.json');
    await stack.launcher.kill('chat-1');
    await eventually(() => stack.admin.get('/api/chats'));
    await decide(chat, approval, { allow: true });
    await chat.ended(run_id);
    const expected = [
      /^Hello$/,
      /^I'll help .*situation\. \+ coding_read$/,
      /^= # My Project/,
      /^ Now I understand .* \+ coding_edit$/,
      /^= .*Configuration updated/,
      /^ Perfect! /,
    ];
    const lines = outline(await chat.messages());
    assert.equal(lines.length, expected.length, lines.join('\n'));
    expected.forEach((pattern, i) => assert.match(lines[i], pattern));
  });

  it('has thoughts, plans, diffs and calls side by side stored as a history that a model takes', async () => {
    const { chat } = await newCodingScene(stack);
    const call = (id: string, fields = {}) => ({
      update: { sessionUpdate: 'tool_call', toolCallId: id, title: id, kind: 'read', ...fields },
    });
    const end = (id: string, fields = {}) =>
      call(id, {
        sessionUpdate: 'tool_call_update',
        status: 'completed',
        rawOutput: id,
        ...fields,
      });
    const entries = [{ content: 'Look', status: 'in_progress', priority: 'high' }];
    const content = [{ type: 'diff', path: '/project/a', oldText: 'x\ny\n', newText: 'x\nz\n' }];
    const running = { status: 'in_progress' };
    const messages = await turn(
      chat,
      steps(
        { think: 'Hm.' },
        { update: { sessionUpdate: 'plan', entries } },
        ...[call('a', running), call('b', running), end('b'), end('a'), call('slow', running)],
        { say: 'Meanwhile' },
        ...[end('slow'), call('edit'), end('edit', { kind: 'edit', content })],
        { sh: 'seq 20000' },
        { say: 'All ' },
        { say: 'done.' },
      ),
    );
    assert.deepEqual(outline(messages).slice(0, -2), [
      ...['write_todos', '= Done.', 'coding_read', '= a', 'coding_read', '= b', 'coding_read'],
      '= It is still running, and is shown again when it has ended.',
      ...['Meanwhile + coding_read', '= slow', 'coding_edit', '= edit', 'coding_execute'],
    ]);
    assert.equal(messages[0].reasoning, 'Hm.');
    assert.deepEqual(messages[1].details.todos, [{ text: 'Look', status: 'doing' }]);
    assert.equal(messages[11].details.diff, '--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n x\n-y\n+z\n');
    assert.ok(messages.at(-2).trimmed);
    assert.equal(messages.at(-1).text, 'All done.');

    const { agent } = await newScene(stack, { format: 'anthropic' });
    await stack.admin.patch(chat.path, { agent_id: agent.id });
    await chat.ask('And you?');
  });

  it('asks as our approvals do: refused, allowed for always, or settled by a policy', async () => {
    const { chat, agent, file } = await newCodingScene(stack);
    const touch = (name: string) => ({ sh: `touch ${name}`, asks: true });
    const { run_id } = await chat.send(steps(touch('a'), touch('b'), touch('c')));
    await decide(chat, await pendingApproval(chat, run_id), { allow: false, reason: 'Not a' });
    const second = await pendingApproval(chat, run_id);
    assert.deepEqual(second.arguments, { command: 'touch b', title: 'A command' });
    await decide(chat, second, { allow: true, always: true });
    await chat.ended(run_id);
    assert.match((await toolResults(chat, run_id))[0].text, /refused, saying: Not a/);

    await stack.admin.patch(`/api/agents/${agent.id}`, {
      tools: { shell: 'off', coding_edit: 'allow' },
    });
    await turn(chat, steps(touch('d'), { ...touch('e'), kind: 'edit' }));
    const made = [...'abcde'].filter((name) => existsSync(file(name)));
    assert.deepEqual(made, ['b', 'c', 'e']);
    const { heard } = await heardBy(chat);
    const chosen = new Set(heard.flatMap(({ result }) => result?.outcome.optionId ?? []));
    assert.deepEqual([...chosen], ['reject_once', 'allow_once']);
  });

  it('goes on in its session, loads it after idling, or else has the chat retold', async () => {
    const loading = await newCodingScene(stack, { provider: { command: ['agent.mjs', 'loads'] } });
    const forgetting = await newCodingScene(stack, { agent: { instructions: 'Be terse.' } });
    const resuming = await newCodingScene(stack, {
      provider: { command: ['agent.mjs', 'resumes'] },
    });
    await turn(resuming.chat, steps());
    await turn(forgetting.chat, steps({ say: 'Plums' }));
    await turn(loading.chat, steps({ say: 'Plums' }));
    const image = await stack.admin.upload('dot.png', PNG);
    const live = await heardBy(loading.chat, { attachment_ids: [image.id] });
    assert.deepEqual(live.methods.slice(1), ['session/new', 'session/prompt', 'session/prompt']);
    assert.doesNotMatch(live.told, /Plums/);
    assert.equal(live.prompt[1].data, PNG.toString('base64'));

    await allIdle();
    const loaded = await heardBy(loading.chat);
    assert.deepEqual(loaded.methods, ['initialize', 'session/load', 'session/prompt']);
    assert.doesNotMatch(loaded.told, /Plums/);
    assert.equal((await heardBy(resuming.chat)).methods[1], 'session/resume');
    const retold = await heardBy(forgetting.chat);
    assert.match(retold.told, /Be terse\..*<assistant>\nPlums\n<\/assistant>/s);

    const home = join(stack.folders, loading.project.id, 'sessions', loading.chat.id);
    assert.ok(existsSync(home));
    await stack.admin.delete(loading.chat.path);
    await eventually(() => !existsSync(home), 'its home to go with the chat');
  });

  it('gives each person in a shared chat a home of their own, which an erasure clears', async () => {
    const provider = { command: ['agent.mjs', 'loads'] };
    const { chat, project, agent } = await newCodingScene(stack, { provider });
    const member = await newPerson(stack);
    await share(stack.admin, { project_id: project.id }, member, 'participate');
    await share(stack.admin, { agent_id: agent.id }, member, 'participate');
    await share(stack.admin, { chat_id: chat.id }, member, 'participate');
    await turn(chat, steps({ sh: 'echo mine > ~/note' }, { say: 'Noted' }));

    const theirs = new Chat(member, chat.id);
    const [, found] = await turn(theirs, steps({ sh: 'find /home /project -name note; echo end' }));
    assert.equal(found.text, 'end\n');
    await turn(theirs, steps({ say: 'Pears' }));
    const { told } = await heardBy(chat);
    assert.match(told, /Pears/);
    assert.doesNotMatch(told, /Noted/);

    await member.expect(204, 'POST', '/api/me/erase', { password: member.password });
    const homes = join(stack.folders, project.id, 'sessions', chat.id);
    await eventually(() => !existsSync(homes), 'the sessions that heard them to go');
    const afresh = await heardBy(chat);
    assert.ok(afresh.methods.includes('session/new'));
    assert.match(afresh.told, /Noted/);
  });

  it('has its edits undone, sees the project read-only in Plan, and has no network', async () => {
    const { chat, file } = await newCodingScene(stack);
    const [{ run_id }, proxy] = await turn(chat, steps({ sh: 'echo 1 > a; echo "<$http_proxy>"' }));
    assert.equal(proxy.text, '<>\n');
    assert.ok(existsSync(file('a')));
    await stack.admin.expect(200, 'POST', `/api/runs/${run_id}/undo`, {});
    assert.ok(!existsSync(file('a')));

    const update = {
      sessionUpdate: 'tool_call',
      toolCallId: 'a',
      kind: 'execute',
      status: 'in_progress',
    };
    const beside = await chat.send(steps({ update }, { sh: 'touch c', asks: true }));
    await decide(chat, await pendingApproval(chat, beside.run_id), { allow: true });
    await chat.ended(beside.run_id);
    const undo = `/api/runs/${beside.run_id}/undo`;
    assert.match(await stack.admin.refused(409, 'POST', undo, {}), /not all .* were recorded/);

    const working = await chat.send(steps({ say: 'Working' }, { hangs: true }));
    await (await chat.listen()).untilText(working.run_id, 'Working');
    await stack.admin.patch(chat.path, { mode: 'plan' });
    assert.match((await chat.ended(working.run_id, 'failed')).error, /mode .* changed/);

    const planned = await turn(
      chat,
      steps({ sh: 'touch b' }, { sh: 'true', kind: 'edit', asks: 1 }),
    );
    assert.match(planned[1].text, /Read-only file system/);
    assert.match(planned[3].text, /Plan mode does not allow/);
  });

  it('is cancelled, with all that it started, by a stop or by a message that overtakes it', async () => {
    const { chat, file } = await newCodingScene(stack);
    const listener = await chat.listen();
    const background = { sh: 'sleep 100 > /dev/null 2>&1 &' };
    const { run_id } = await chat.send(steps(background, { say: 'So far' }, { hangs: true }));
    await listener.untilText(run_id, 'So far');
    await chat.cancel(run_id);
    await eventually(() => existsSync(file('cancelled')), 'the agent to hear of it');
    await eventually(() => commandProcesses(stack, 'sleep').length === 0, 'its command to end');
    await eventually(async () => (await chat.run(run_id)).partial_text === 'So far', 'its words');

    await parked(chat, (await chat.send(steps({ sh: 'touch a', asks: true }))).run_id);
    assert.deepEqual(outline(await turn(chat, steps({ say: 'Next' }))), ['Next']);
    assert.ok(!existsSync(file('a')));
  });

  it('says why a turn ended badly', async () => {
    const { chat, agent, provider } = await newCodingScene(stack);
    const failure = async (...list: object[]) => (await chat.askInVain(steps(...list))).error;
    assert.ok((await turn(chat, steps({ say: 'Cut' }, { stop: 'max_tokens' })))[0].truncated);
    assert.match(await failure({ stop: 'refusal' }), /refused to go on/);
    assert.match(await failure({ stop: 'max_turn_requests' }), /its own limit of steps/);
    const fail = { code: -32000, message: 'Log in' };
    assert.match(await failure({ fail }), /did not accept its provider's key or login: Log in/);
    const open = { sessionUpdate: 'tool_call', toolCallId: 'a', status: 'in_progress' };
    const flood = { update: { sessionUpdate: 'plan' }, times: 1001 };
    assert.match(await failure({ update: open }, flood), /faster than can be stored/);
    assert.match(await failure({ exit: 3 }), /exited with code 3\..*Out of ideas/s);
    await stack.admin.patch(`/api/agents/${agent.id}`, { max_steps: 1 });
    assert.match(await failure({ sh: 'true' }, { hangs: true }), /limit of 1 steps/);
    await stack.admin.patch(`/api/providers/${provider.id}`, { command: ['no-such-program'] });
    assert.match(await failure(), /cannot run no-such-program/);

    const refusal = (fields: object) =>
      stack.admin.refused(422, 'POST', '/api/providers', { kind: 'scripted', ...fields });
    assert.match(await refusal({ coding_agent: 'custom' }), /command is required/);
    assert.match(await refusal({ command: ['x'] }), /coding_agent is required/);
    assert.match(await refusal({ kind: 'subscription' }), /coding_agent is required/);
  });

  it('is not begun again after the sandbox has restarted', async () => {
    const { chat, file } = await newCodingScene(stack);
    const { run_id } = await chat.send(steps({ sh: 'echo 1 >> a' }, { sh: 'touch b', asks: true }));
    const approval = await pendingApproval(chat, run_id);
    await stack.launcher.restart('sandbox');
    await decide(chat, approval, { allow: true });
    assert.match((await chat.ended(run_id, 'failed')).error, /cut off, as .* sandbox restarts/);
    assert.equal(readFileSync(file('a'), 'utf8'), '1\n');
    assert.ok(!existsSync(file('b')));
    assert.match((await heardBy(chat)).told, /echo 1 >> a.*outcome unknown/s);
  });

  it('uses a subscription only for its owner, alone, and under no budget', async () => {
    const login = { kind: 'subscription', api_key: 'the-token-of-a-login' };
    const { chat, agent, project, provider } = await newCodingScene(stack, { provider: login });
    const failure = async (who = chat) => (await who.askInVain('Hello')).error;
    assert.equal(provider.visibility, 'private');
    await stack.admin.refused(422, 'PATCH', `/api/providers/${provider.id}`, {
      visibility: 'team',
    });
    assert.match(await failure(), /Turn on the agent's network/);
    await stack.admin.patch(`/api/agents/${agent.id}`, { network: true });
    const [{ run_id }, shown] = await turn(chat, steps({ sh: 'echo $COVEY_LOGIN' }));
    assert.equal(shown.text, '[secret login]\n');
    assert.ok((await chat.run(run_id)).unpriced);
    const asking = await chat.send(steps({ sh: `echo ${login.api_key}`, asks: true }));
    const approval = await pendingApproval(chat, asking.run_id);
    assert.equal(approval.arguments.command, 'echo [secret login]');
    await decide(chat, approval, { allow: true });
    await chat.ended(asking.run_id);
    const plan = { sessionUpdate: 'plan', entries: [{ content: login.api_key }] };
    const [, planned] = await turn(chat, steps({ update: plan }));
    assert.equal(planned.details.todos[0].text, '[secret login]');

    const member = await newPerson(stack);
    await share(stack.admin, { agent_id: agent.id }, member, 'participate');
    assert.match(await failure(await Chat.create(member, agent.id)), /someone else's subscription/);
    for (const [scope, scope_id] of [['team'], ['project', project.id], ['agent', agent.id]]) {
      const budget = await stack.admin.create('/api/budgets', {
        scope,
        scope_id,
        period: 'day',
        usd: 5,
      });
      assert.match(await failure(), /cannot be metered, .* daily budget of \$5/);
      await stack.admin.delete(`/api/budgets/${budget.id}`);
    }
    await share(stack.admin, { project_id: project.id }, member, 'participate');
    assert.match(await failure(), /not used in a shared chat or project/);
  });

  it('works for an agent that delegates to it, and is shown by the CLI', async () => {
    const { project, provider, file, chat: direct } = await newCodingScene(stack);
    const crew = new Crew();
    const { agent: boss } = await newScene(stack, { script: crew.script });
    const coder = await newAgent(stack.admin, provider, { reports_to: boss.id });
    const task = steps({ sh: 'echo built > a' }, { say: 'It is built.' });
    crew.plan(
      'Build it',
      viaUseTool('list_workers'),
      spawn({ agent: coder.name, task }),
      waitFor(),
    );
    const chat = await Chat.create(stack.admin, boss.id, { project_id: project.id });
    const results = (await turn(chat, 'Build it')).filter(({ role }) => role === 'tool');
    assert.match(results[0].text, new RegExp(`“${coder.name}” \\(a coding agent`));
    assert.match(results[2].text, /It is built\./);
    assert.equal(readFileSync(file('a'), 'utf8'), 'built\n');

    const { token } = await stack.admin.create('/api/tokens', { name: 'cli' });
    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: token });
    const said = await cli.exits(0, ['run', '--chat', direct.id, task]);
    assert.match(said.stdout, /It is built\./);
    assert.match(said.stderr, /coding_execute echo built > a/);
  });

  it('does a task, and speaks as a member of a swarm', async () => {
    const { project, agent, file } = await newCodingScene(stack);
    const task = await stack.admin.create('/api/tasks', {
      board_id: project.id,
      title: 'Build',
      description: steps({ sh: 'touch built' }, { say: 'It is built.' }),
      agent_id: agent.id,
      status: 'queued',
    });
    const result = async () => (await stack.admin.get(`/api/tasks/${task.id}`)).result;
    assert.equal(await eventually(result, 'the task to be done'), 'It is built.');
    assert.ok(existsSync(file('built')));

    const swarm = await stack.admin.create('/api/swarms', {
      name: 'pair',
      project_id: project.id,
      agents: ['a', 'b'].map((name) => ({ name, agent_id: agent.id })),
      topology: [['a', 'b']],
    });
    const path = `/api/swarms/${swarm.id}/messages`;
    const text = steps({ sh: 'swarm-msg send b first' }, { say: '@b: second' });
    await stack.admin.create(path, { to: 'a', text });
    const sent = async () => (await stack.admin.list(path)).filter(({ to }) => to === 'b');
    await eventually(async () => (await sent()).length === 2, 'both messages');
    assert.deepEqual((await sent()).map(({ text }) => text).sort(), ['first', 'second']);
  });
});
