import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { callTools, Gate, say, type ToolUse } from '../fakes/scripts.ts';
import { Cli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { parked, pendingApproval, startTools, viaUseTool } from '../support/tools.ts';

const CTRL_C = '\x03';
const CTRL_D = '\x04';
const PROMPT = '\n> ';
const ASKS = { agent: { tools: { write_todos: 'ask' } } };
const QUESTION: ToolUse = ['ask_human', { question: 'Which bird?' }];

const todo = (text: string): ToolUse => ['write_todos', { items: [{ text }] }];

describe('covey with tools', () => {
  const stack = useStack();

  async function scene(options = {}) {
    const made = await newScene(stack, options);
    const covey = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: stack.admin.token });
    return { ...made, covey, run: ['run', 'Go', '--chat', made.chat.id] };
  }

  it('prints only the final reply, and reports calls beside it', async () => {
    const { covey, model, run } = await scene();
    const work = (call) => {
      call.say('Let me see.');
      callTools(todo('Count'), viaUseTool('search_history', { query: 'owl' }))(call);
      call.tool('read_output', '{"id":"a\\u001b[2J\\nb"}');
    };
    model.next(work, say('Done.'), work, say('Done again.'));
    const { stdout, stderr } = await covey.exits(0, run);
    assert.equal(stdout, 'Done.\n');
    assert.match(
      stderr,
      /^• write_todos\n {2}\[ \] Count\n• search_history owl\n• read_output .*\n {2}✗ .+\n$/,
    );

    const report = await covey.exits(0, [...run, '--json', '--quiet']);
    const { text, tools } = JSON.parse(report.stdout);
    assert.deepEqual([text, report.stderr], ['Done again.', '']);
    assert.deepEqual(
      tools.map(({ name, is_error }) => `${name} ${is_error}`),
      ['write_todos false', 'search_history false', 'read_output true'],
    );
    assert.deepEqual(tools[1].arguments, { query: 'owl' });
    assert.match(tools[0].result, /Count/);
  });

  it('works in a project, and shows diffs, exit statuses and files', async () => {
    const { covey, model, agent, chat } = await scene();
    const project = await covey.json('projects', 'create', 'Nest');
    const run = ['run', 'Go', '--agent', agent.name, '--project', 'nest'];
    model.next(
      callTools(
        ['write_file', { content: 'one\ntwo\n', path: 'a.txt' }],
        ['edit_file', { path: 'a.txt', old_text: 'two', new_text: '\x1b[2J' }],
        ['shell', { command: 'true\nexit 3' }],
        ['shell', { command: String.raw`seq 9; printf '1%%\r\e[31mbad\e[0m\r\n'; false` }],
        ['shell', { command: 'sleep 9', timeout_seconds: 1 }],
        viaUseTool('http_request', { method: 'PUT', url: 'nowhere' }),
        ['send_file', { path: 'a.txt' }],
      ),
    );
    const { stdout, stderr } = await covey.exits(0, [...run, '--json']);
    assert.match(stderr, /• edit_file a.txt\n {2}@@.*\n {3}one\n {2}-two\n {2}\+\uFFFD\[2J\n/);
    assert.match(stderr, /• shell true exit 3\n {2}✗ Exit status 3\n/);
    assert.match(stderr, /false\n {2}6\n {2}7\n {2}8\n {2}9\n {2}bad\n {2}✗ Exit status 1\n/);
    assert.match(stderr, /• shell sleep 9\n {2}✗ (?!Exit).+\n• http_request PUT nowhere\n/);
    const [, download] = /a.txt: covey (.*)/.exec(stderr)!;
    assert.equal(await covey.text(...download.split(' ')), 'one\n\x1b[2J\n');
    const { project_id } = await covey.json('chats', 'get', JSON.parse(stdout).chat_id);
    assert.equal(project_id, project.id);

    model.next(callTools(['read_file', { path: 'a.txt' }]), (call) =>
      call.say(call.results[0].text),
    );
    const terminal = covey.atTerminal('chat', ...run.slice(2));
    await terminal.answer(PROMPT, 'Read it\r');
    await terminal.sees('• read_file a.txt');
    await terminal.sees('one');
    await terminal.answer(PROMPT, CTRL_D);
    await terminal.ended;

    await covey.exits(4, [...run.slice(0, -1), 'nowhere']);
    await covey.exits(2, ['run', 'Go', '--chat', chat.id, '--project', 'Nest']);
  });

  it('refuses and declines without a terminal, and tells the agent why', async () => {
    const { covey, model, run } = await scene(ASKS);
    model.next(callTools(todo('Count')), callTools(QUESTION), say('Done.'));
    const { stdout, stderr } = await covey.exits(0, run);
    assert.equal(stdout, 'Done.\n');
    assert.match(stderr, /✗ .*refused[^]*Which bird\?\n.*Declined/);
    assert.match(model.calls[1].results[0].text, /nobody is here to approve/);
    assert.match(model.calls[2].results[0].text, /nobody is here to answer/);
  });

  it('waits for the inbox when told to, and through a timer', async () => {
    const { covey, model, run, chat } = await scene(ASKS);
    const nap = viaUseTool('wait', { seconds: 1, reason: 'For the kettle.' });
    model.next(callTools(todo('Count')), callTools(QUESTION), callTools(nap), say('Done.'));
    const running = covey.start([...run, '--inbox']);
    const [, id] = await eventually(() => /approvals get (\S+)`/.exec(running.stderr));
    await covey.text('approvals', 'decide', id, '--allow');
    await eventually(() => running.stderr.includes('Which bird?'));
    await chat.send('A wren');

    assert.deepEqual([(await running.ended).status, running.stdout], [0, 'Done.\n']);
    assert.match(running.stderr, /\[ \] Count[^]*Waiting until [\d :-]+\. For the kettle\./);
    assert.match(model.calls[2].results[0].text, /A wren/);
  });

  it('fails when another message ends its wait', async () => {
    const { covey, model, run, chat } = await scene(ASKS);
    model.next((call) => (call.say('Not the answer.'), call.tool(...todo('Count'))));
    const running = covey.start([...run, '--inbox']);
    await eventually(() => running.stderr.includes('inbox'));
    await chat.ask('Never mind');
    assert.deepEqual([(await running.ended).status, running.stdout], [1, '']);
  });

  it('asks at a terminal: refuse, once, always, and an answer', async () => {
    const { covey, model, chat } = await scene(ASKS);
    const steps = [todo('a\u202eb'), todo('two'), todo('three'), todo('four'), QUESTION];
    model.next(...steps.map((step) => callTools(step)), say('Done.'));
    const terminal = covey.atTerminal('chat', '--chat', chat.id);
    await terminal.answer(PROMPT, 'Go\r');
    await terminal.sees('Allow the agent to update the to-do list?');
    await terminal.sees('"text": "a\\u202Eb"');
    for (const keys of ['yes, but later', 'n too soon', 'Y', 'a'])
      await terminal.answer(PROMPT, `${keys}\r`);
    await terminal.sees('[ ] four');
    await terminal.sees('Which bird?');
    await terminal.answer(PROMPT, 'A wren\r');
    await terminal.sees('Done.');

    model.next(say('A summary of everything so far.'));
    await terminal.answer(PROMPT, '/compact\r');
    await terminal.sees('I have summarised');
    await terminal.answer(PROMPT, CTRL_D);
    assert.equal((await terminal.ended).status, 0, terminal.stdout);
    assert.match(model.calls[1].results[0].text, /refused, saying: too soon$/);
    assert.match(model.calls[5].results[0].text, /A wren/);
    assert.equal(terminal.stdout.split('Allow the agent to').length - 1, 3);
  });

  it('takes up a waiting run, bears a decision made elsewhere, and stops on Ctrl-C', async () => {
    const made = await scene(ASKS);
    const { covey, chat } = made;
    const runId = await startTools(made, todo('one'), todo('two'));
    const { id } = await pendingApproval(chat, runId);
    const terminal = covey.atTerminal('chat', '--chat', chat.id);
    await terminal.sees('"text": "one"');
    await terminal.sees(PROMPT);
    await covey.text('approvals', 'decide', id, '--no-allow');
    await parked(chat, runId);
    terminal.child.stdin.write('y\r');
    await terminal.sees('already refused');
    await terminal.sees('"text": "two"');
    await terminal.answer(PROMPT, CTRL_C);
    await terminal.sees('Stopped.');
    await chat.ended(runId, 'cancelled');
    await terminal.answer(PROMPT, CTRL_D);
    await terminal.ended;
  });

  it('lets `covey run` ask at a terminal, where what was typed ahead does not count', async () => {
    const { covey, model, run } = await scene(ASKS);
    const gate = new Gate();
    model.next(async (call) => (await gate.opened, call.tool(...todo('Count'))), say('Done.'));
    const terminal = covey.atTerminal(...run);
    await model.call(0);
    terminal.child.stdin.write('always\r');
    await terminal.sees('always');
    gate.open();
    await terminal.answer(PROMPT, 'n\r');
    assert.equal((await terminal.ended).status, 0, terminal.stdout);
    assert.match(model.calls[1].results[0].text, /refused/);
  });

  it('changes single entries of a map, or replaces it with JSON', async () => {
    const { covey, agent } = await scene(ASKS);
    const update = ['agents', 'update', agent.name];
    const after = async (...values: string[]) =>
      (await covey.json(...update, ...values.map((value) => `--tools=${value}`))).tools;
    assert.deepEqual(await after('wait=OFF', 'ask_human=off'), {
      write_todos: 'ask',
      wait: 'off',
      ask_human: 'off',
    });
    assert.deepEqual(await after('wait=', 'ask_human='), { write_todos: 'ask' });
    assert.deepEqual(await after('{}'), {});

    for (const [value, cause] of [
      ['wait', /NAME=VALUE/],
      ['wait=maybe', /not one of allow, ask, off/],
      ['nap=off', /`covey tools list`/],
    ] as const)
      assert.match((await covey.exits(2, [...update, '--tools', value])).stderr, cause);
  });
});
