// A newcomer's first conversation, in Chromium, and a tool call, with the real model at LIVE_URL.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useBrowser, type Tab } from '../browser/browser.ts';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';
import { toolResults } from '../support/tools.ts';

const { LIVE_URL, LIVE_MODEL, LIVE_KEY = '' } = process.env;
assert.ok(LIVE_URL, 'Set LIVE_URL to an OpenAI-compatible server, up to /chat/completions.');

/** A model on a small CPU is slow. */
const REPLY_MS = 300_000;

/** Easy enough for the smallest instruct models. The last needs the chat's history. */
const TURNS = [
  { ask: 'My dog is called Biscuit. What is the capital of France?', expect: /Paris/ },
  { ask: 'Describe the ocean in three sentences.', expect: /ocean|sea|water/i },
  { ask: 'What is my dog called?', expect: /Biscuit/ },
];

/** Only running the command can give its answer. */
const TASK =
  'Run this shell command and tell me the number that it prints: shuf -i 100000-999999 -n 1';

/** A real model chooses its own addresses, and a test must reach none. */
const WEB_TOOLS = ['web_fetch', 'web_search', 'http_request'];

const ADMIN = { Name: 'Admin', Email: 'admin@example.com', Password: 'a long password' };

async function setUp(tab: Tab, address: string) {
  await tab.fill(ADMIN);
  await tab.button('Create account').click();

  await tab.button('OpenAI-compatible').click();
  await tab.fill({ Address: address, 'API key (if it needs one)': LIVE_KEY });
  if (LIVE_MODEL) {
    await tab.fill({ 'Model to add': LIVE_MODEL });
    await tab.button('Add').click();
  }
  await tab.button('Test connection').click();
  const outcome = tab.page.getByText('It works').or(tab.page.getByRole('alert'));
  assert.match(await outcome.first().innerText({ timeout: REPLY_MS }), /It works/);

  await tab.button('Continue').click();
  await tab.button('Start chatting').click();
}

/** Gives the reply, and in how many different states the page showed it while it grew. */
async function converse(tab: Tab, text: string, turn: number) {
  await tab.send(text);
  const article = tab.page.locator('article.turn').nth(turn);
  const growing = article.locator('[aria-busy=true] .markdown');
  const ended = tab.button(/^(Copy reply|Retry)$/, article);

  const states = new Set<string>();
  const hasEnded = async () => {
    for (const state of await growing.allInnerTexts()) states.add(state);
    return ended.isVisible();
  };
  await eventually(hasEnded, 'the reply to end', REPLY_MS);
  assert.doesNotMatch(await article.innerText(), /The reply failed/);
  return { reply: await tab.replies.nth(turn).innerText(), states: states.size };
}

describe('a real model', () => {
  const stack = useStack({ admin: false });
  const open = useBrowser();

  /** Turns off the chosen tools of the wizard's agent, and no others. */
  async function turnOff(isOff: (name: string) => boolean) {
    const admin = await stack.nobody.logIn(ADMIN.Email, ADMIN.Password);
    const agent = await eventually(async () => (await admin.list('/api/agents'))[0]);
    const names = (await admin.list('/api/tools'))
      .map(({ name }) => name)
      .filter(isOff);
    const tools = Object.fromEntries(names.map((name) => [name, 'off']));
    assert.deepEqual((await admin.patch(`/api/agents/${agent.id}`, { tools })).tools, tools);
    return { admin, agent };
  }

  it('is connected in the wizard, streams its replies and remembers the chat', async (t) => {
    const tab = await open(t, stack.setupLink!);
    await setUp(tab, LIVE_URL);
    // The smallest models reach for a tool whatever they are asked.
    await turnOff(() => true);

    const answers = [];
    for (const [turn, { ask, expect }] of TURNS.entries()) {
      const answer = await converse(tab, ask, turn);
      t.diagnostic(`You: ${ask}`);
      t.diagnostic(`Model (seen in ${answer.states} states): ${answer.reply}`);
      assert.match(answer.reply, expect);
      answers.push(answer);
    }
    assert.ok(
      answers.some(({ states }) => states > 1),
      'A reply should appear piece by piece',
    );

    await tab.page.reload();
    const replies = answers.map(({ reply }) => reply);
    await tab.shows(tab.replies, replies);
  });

  it('runs a command and reports what it printed', async (t) => {
    const { admin, agent } = await turnOff((name) => WEB_TOOLS.includes(name));
    const chat = await Chat.create(admin, agent.id);
    const { run_id } = await chat.send(TASK);
    await chat.ended(run_id, 'completed', REPLY_MS).finally(async () => {
      for (const { role, text, tool_calls } of await chat.messages())
        t.diagnostic(`${role}: ${text}${tool_calls ? JSON.stringify(tool_calls) : ''}`);
    });

    const printed = (await toolResults(chat, run_id)).findLast(({ tool }) => tool === 'shell');
    const number = /\d{6}/.exec(printed?.text)?.[0];
    assert.ok(number, 'The model should have run the command');
    assert.ok((await chat.texts()).at(-1).replaceAll(',', '').includes(number));
  });
});
