import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { callTools, say, type ToolUse } from '../fakes/scripts.ts';
import { eventually } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { PHONE } from './browser.ts';
import { useChats } from './scene.ts';

const plan = (text: string, status = 'doing'): ToolUse => [
  'write_todos',
  { items: [{ text, status }] },
];
const hidden = (name: string, args: object): ToolUse => ['use_tool', { name, arguments: args }];
const ASKS = { agent: { tools: { write_todos: 'ask' } } };

describe('an agent at work', () => {
  const stack = useStack();
  const openChat = useChats(stack);

  it('shows its steps in order with calls folded, its to-do list, and a timeline', async (t) => {
    const { tab, page, model } = await openChat(t);
    model.next(
      (call) => {
        call.say('First a plan.');
        callTools(plan('Look <b>around</b>'), ['read_output', { id: 'nothing' }])(call);
      },
      callTools(plan('Look <b>around</b>', 'done')),
      say('All done.'),
    );
    await tab.send('Work');
    await tab.shows(tab.replies, ['First a plan.', 'All done.']);
    await page.reload();
    await tab.shows(page.locator('.call strong'), [
      'Update the to-do list',
      'Read output',
      'Update the to-do list',
    ]);
    await tab.shows(page.locator('.call .badge'), ['Failed']);
    await tab.shows(page.locator('.todos .done'), ['Look <b>around</b>']);
    assert.equal(await page.locator('.output').count(), 0);
    await page.getByText('Read output').click();
    await tab.sees('Copy the id from the note', page.locator('.output'));

    await tab.button('Timeline').click();
    await tab.sees(/3 model calls · 3 tool calls · .* · \$0\.\d+/, tab.dialog);
    assert.equal(await tab.dialog.locator('rect').count(), 6);
    await assertAccessible(page);
  });

  it('asks with the exact arguments, and is refused, allowed once, then always', async (t) => {
    const { tab, page, model } = await openChat(t, ASKS);
    const steps = ['one\u202e', 'two', 'three', 'four'].map((text) => callTools(plan(text)));
    model.next(...steps, say('Through.'));
    await tab.send('Work');
    const approval = page.getByRole('group', { name: 'Approval' });
    await tab.sees('"text": "one\\u{202e}"', approval);
    await tab.link('Inbox 1').waitFor();
    await assertAccessible(page);
    await tab.button('Refuse').click();
    await tab.fill({ Reason: 'Too soon' });
    await tab.button('Refuse', tab.dialog).click();
    assert.match((await model.call(1)).rawBody, /Too soon/);

    await tab.sees('"two"', approval);
    await tab.button('Allow once').click();
    await tab.sees('"three"', approval);
    await tab.button('Always in this chat').click();
    await tab.shows(tab.replies, ['Through.']);
    await tab.link('Inbox').waitFor();
    await tab.shows(page.locator('.call .badge:not(.bad)'), ['Refused']);

    await tab.button('Chat options').click();
    await assertAccessible(page);
    await page.getByRole('menuitem', { name: 'Stop always allowing it to update the to-do list' }).click();
    model.next(callTools(plan('five')));
    await tab.send('Again');
    await tab.sees('Sending a message skips the call');
    await tab.send('Never mind');
    await tab.shows(page.locator('.call .badge:not(.bad)'), ['Refused', 'Skipped']);
  });

  it('asks in plain words, with names for ids and the exact call at hand', async (t) => {
    const { tab, page, model, agent, provider } = await openChat(t);
    const change = { id: agent.id, provider_id: provider.id, max_steps: 5 };
    model.next(callTools(hidden('agents_update', change)));
    await tab.send('Work');
    const approval = page.getByRole('group', { name: 'Approval' });
    await tab.sees('Allow the agent to change an agent?', approval);
    await tab.shows(approval.locator('dt:visible'), ['Which', 'Provider', 'Max steps']);
    await tab.shows(approval.locator('dd:visible'), [agent.name, provider.name, '5']);
    await tab.shows(page.locator('.call strong'), ['Update agent']);
    await approval.getByText('The exact call').click();
    await tab.sees('agents_update', approval);
    await tab.sees(`"id": "${agent.id}"`, approval);
    await tab.button('Stop').click();
    await approval.waitFor({ state: 'detached' });
  });

  it('says how commands ended, and shows the output of one that runs', async (t) => {
    const { tab, page, model } = await openChat(t);
    const command = String.raw`printf '1%%\r\e[32mok\e[0m\n'; sleep 2; echo more; sleep 60`;
    model.next(
      callTools(
        ['shell', { command: 'true', background: true }],
        ['shell', { command: 'sleep 9', timeout_seconds: 1 }],
        ['shell', { command }],
      ),
      say('Unreached.'),
    );
    await tab.send('Work');
    await page.locator('.call summary').nth(2).click();
    const output = page.locator('.output.live');
    await tab.sees(/^ok\s+more\s*$/, output);
    await tab.button('Stop').click();
    await tab.shows(page.locator('.call .badge'), ['Background', 'Limit reached', 'Stopped']);
    await tab.sees('Output before it stopped');
    await tab.sees('more', output);
  });

  it('names the method of a request, and says that a message skips it', async (t) => {
    const { tab, page, model } = await openChat(t, { agent: { tools: { http_request: 'ask' } } });
    model.next(callTools(hidden('http_request', { method: 'PUT', url: 'nowhere' })));
    await tab.send('Work');
    await tab.shows(page.locator('.call summary code'), ['PUT nowhere']);
    await tab.sees('Sending a message skips the call');
    await tab.send('Never mind');
    await tab.shows(page.locator('.call .badge'), ['Skipped']);
  });

  it('says when a request has expired, and when a call was stopped', async (t) => {
    const { tab, page, model, chat } = await openChat(t, ASKS);
    model.next(callTools(plan('one')), callTools(plan('two')));
    await tab.send('Work');
    await tab.button('Allow once').waitFor();
    await stack.sql('UPDATE runs SET deadline = now() WHERE chat_id = $1', chat.id);
    await tab.sees('the request for approval expired');
    await tab.sees('"two"');
    await tab.button('Stop').click();
    await tab.sees('the person stopped the run');
    await tab.shows(page.locator('.call .badge'), ['Expired', 'Stopped']);
  });

  it('has questions answered in the chat and the inbox, and a wait ended', async (t) => {
    const { tab, page, model } = await openChat(t, {}, PHONE);
    model.next(
      callTools(['ask_human', { question: 'Which colour?' }]),
      callTools(['ask_human', { question: 'Which size?' }]),
      callTools(hidden('wait', { seconds: 3600, reason: 'Paint is drying' })),
    );
    const write = async (text: string) => {
      await tab.composer.fill(text);
      await tab.button('Send').click();
      await eventually(async () => (await tab.composer.inputValue()) === '');
    };
    await write('Paint');
    await tab.sees('Waiting for your answer');
    await write('Green');
    await tab.shows(tab.replies, ['Which colour?', 'Which size?']);

    await tab.button('Open menu').tap();
    await tab.link('Inbox 1').tap();
    await tab.fill({ 'Your answer': 'Large' });
    await assertAccessible(page);
    await tab.button('Answer').tap();
    await tab.sees(/Goes on by itself.*Paint is drying/);
    await tab.link('Paint').tap();
    await tab.sees('A message from you ends the wait');
    await write('Enough');
    await tab.shows(tab.questions, ['Paint', 'Green', 'Large', 'Enough']);
    await tab.sees('You said: Enough');
  });

  it('is summarised on request, and a summary that fails is marked', async (t) => {
    const { tab, page, model, chat } = await openChat(t);
    await chat.ask('Remember the blue door');
    const summarise = async (summary: string) => {
      model.next(say(summary));
      await tab.button(/^Context/).click();
      await tab.button('Summarise now').click();
    };
    await summarise('Short');
    await tab.sees('The summary was empty');
    await summarise('They spoke of a door that is blue.');
    await page.getByText('Earlier messages were summarised').click();
    await tab.sees('They spoke of a door that is blue.');
    await tab.shows(tab.questions, ['Remember the blue door']);
  });

  it('has its tools, network and limits set on its page', async (t) => {
    const { tab, page, agent } = await openChat(t);
    const path = `/api/agents/${agent.id}`;
    await page.goto(`/agents/${agent.id}`);
    await tab.field('Let its commands use the internet').check();
    await stack.admin.patch(path, { tools: { wait: 'off' } });
    await page.getByText('Tools', { exact: true }).click();
    await tab.field('Ask', tab.field('write_todos')).check();
    await tab.field('Let it open any address without asking').check();
    await page.getByText('Expert settings').click();
    await tab.fill({ 'Most steps': '12' });
    await tab.button('Save').click();
    await eventually(() => page.url().endsWith('/agents'));
    const { tools, network, max_steps } = await stack.admin.get(path);
    assert.deepEqual(tools, { wait: 'off', write_todos: 'ask', web_fetch: 'allow' });
    assert.deepEqual([network, max_steps], [true, 12]);
  });
});
