// A newcomer's first conversation, in Chromium, with the real model at LIVE_URL.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useBrowser, type Tab } from '../browser/browser.ts';
import { eventually } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';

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

/** The answer can only come from running the command: its number is made up as it runs. */
const TASK =
  'Use the shell tool to run this command: shuf -i 100000-999999 -n 1\nThen tell me the number.';

async function setUp(tab: Tab, address: string) {
  await tab.fill({ Name: 'Admin', Email: 'admin@example.com', Password: 'a long password' });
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

  it('is connected in the wizard, streams, remembers the chat and uses a tool', async (t) => {
    const tab = await open(t, stack.setupLink!);
    await setUp(tab, LIVE_URL);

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

    await converse(tab, TASK, TURNS.length);
    const call = tab.page.locator('.call').last();
    assert.ok(
      await call.isVisible(),
      `No tool was called: ${await tab.replies.last().innerText()}`,
    );
    await call.locator('summary').first().click();
    const output = await call.locator('.output').last().innerText();
    const reply = await tab.replies.last().innerText();
    t.diagnostic(`You: ${TASK}`);
    t.diagnostic(`Tool: ${await call.innerText()}`);
    t.diagnostic(`Model: ${reply}`);
    assert.ok(reply.replaceAll(',', '').includes(/\d{6}/.exec(output)?.[0] ?? 'a number'), output);
  });
});
