// The web app under a load: a chat of 5,000 messages while a reply streams, and a file of 1.9 MB.

import assert from 'node:assert/strict';
import type { Page } from 'playwright-core';
import { launchBrowser, openTab, type Tab } from '../browser/browser.ts';
import type { FakeModel } from '../fakes/model.ts';
import { drip } from '../fakes/scripts.ts';
import { newScene, range, unique } from '../support/fixtures.ts';
import { Writer } from './markdown.ts';
import { median, millisecondsOf } from './meters.ts';
import { type, watchPage } from './page-meters.ts';
import type { Rig } from './rig.ts';
import type { Row, Workload } from './workload.ts';

const TURNS = 2500;
const FILE_BYTES = 1_900_000;
const PATIENCE_MS = 300_000;
const TYPED = 'and what about the other ones';

/** Playwright's own waits would search the whole page each time, on the thread that is measured. */
const until = (page: Page, condition: string) =>
  page.evaluate(`(async () => {
    const deadline = performance.now() + ${PATIENCE_MS};
    while (!(${condition})) {
      if (performance.now() > deadline) throw new Error(${JSON.stringify(`Never true: ${condition}`)});
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  })()`);

async function withTab<T>({ stack }: Rig, work: (tab: Tab) => Promise<T>) {
  const browser = await launchBrowser();
  try {
    const options = { as: stack.admin, reducedMotion: 'no-preference' } as const;
    const tab = await openTab(browser, `${stack.url}/favicon.svg`, options);
    const figures = await work(tab);
    tab.assertNoErrors();
    return figures;
  } finally {
    await browser.close();
  }
}

/** The model is shown none of it, since only the browser's work is measured. */
async function fill({ stack }: Rig, chatId: string, writer: Writer) {
  await stack.sql(
    `WITH t AS (SELECT gen_random_uuid() AS run, n * 4 AS turn, question, reply
       FROM unnest($3::text[], $4::text[]) WITH ORDINALITY u (question, reply, n)),
     c AS (UPDATE chats SET version = (SELECT max(turn) + 3 FROM t) WHERE id = $1),
     r AS (INSERT INTO runs (id, chat_id, owner_id, turn, version, status, started_at, finished_at)
       SELECT run, $1, $2, turn, turn + 3, 'completed', now(), now() FROM t)
     INSERT INTO messages (id, chat_id, owner_id, run_id, turn, version, role, text)
     SELECT gen_random_uuid(), $1, $2, run, turn, turn + place, role::message_role, text
     FROM t, LATERAL (VALUES (1, 'user', question), (2, 'assistant', reply)) m (place, role, text)`,
    chatId,
    stack.admin.id,
    range(TURNS).map(() => writer.question()),
    range(TURNS).map(() => writer.reply()),
  );
}

const streamRows = (loaded: string): Row[] => [
  { label: `A reply streams, with ${loaded}: main thread`, unit: ' ms/s' },
  { label: 'Its longest task, if 50 ms or more', unit: ' ms' },
  { label: 'From a key in the composer to its paint', unit: ' ms' },
];

/** Sends a message, and types the next while 16 characters of the reply come every 20 ms. */
async function stream({ page }: Tab, model: FakeModel, writer: Writer) {
  const last = unique('end');
  const text = [writer.reply(), writer.codeBlock(0, 60), writer.reply()].join('\n\n');
  model.next(drip([...text.match(/.{1,16}/gs)!, `\n\n${last}`], 20));
  await page.evaluate(`document.querySelector('.chat-foot textarea').select()`);
  await page.keyboard.insertText('Go on.');
  const latest = `document.querySelector('.turns').lastElementChild.lastElementChild`;
  const { seconds, busyMs, longestMs, keys } = await watchPage(page, async () => {
    await page.keyboard.press('Enter');
    await until(page, `document.activeElement.value === ''`);
    await type(page, TYPED);
    await model.calls.at(-1)!.closed;
    await until(page, `${latest}.querySelector('[aria-busy=false]')?.textContent.includes('${last}')`);
  });
  assert.equal(await page.evaluate('document.activeElement.value'), TYPED);
  return [busyMs / seconds, longestMs, median(keys)];
}

/** Goes to the top again whenever a page has come, until there is none, and then back down. */
async function scrollThrough(page: Page) {
  const scroller = `document.querySelector('.transcript-scroller')`;
  await until(page, `(${scroller}.scrollTop = ${scroller}.scrollTop ? 0 : 1, !document.querySelector('.turns-older'))`);
  await page.evaluate(`${scroller}.scrollTop = ${scroller}.scrollHeight`);
  await until(page, `document.querySelector('.transcript-scroller.stuck')`);
}

async function longChat(rig: Rig) {
  const writer = new Writer();
  const { model, chat } = await newScene(rig.stack);
  await fill(rig, chat.id, writer);
  return withTab(rig, async (tab) => {
    const { page } = tab;
    const openMs = await millisecondsOf(async () => {
      await page.goto(`/chats/${chat.id}`);
      await until(page, `document.querySelector('.turn.latest .markdown')`);
    });
    await until(page, `document.querySelector('.code-block code span')`);
    const withOnePage = await stream(tab, model, writer);
    const scrolling = await watchPage(page, () => scrollThrough(page));
    assert.equal(await page.evaluate(`document.querySelectorAll('.turn').length`), TURNS + 1);
    const withAll = await stream(tab, model, writer);
    return [openMs, ...withOnePage, scrolling.seconds, scrolling.busyMs / 100, scrolling.longestMs, ...withAll];
  });
}

async function longFile(rig: Rig) {
  const { id } = await rig.api.json('/api/projects', { name: unique('project') });
  const code = new Writer().code.join('\n');
  const text = code.repeat(Math.ceil(FILE_BYTES / code.length)).slice(0, FILE_BYTES);
  await rig.api.json(`/api/folders/${id}/upload?name=long.ts`, Buffer.from(text));
  return withTab(rig, async (tab) => {
    const { page } = tab;
    await page.goto(`/projects/${id}`);
    const file = page.getByText('long.ts');
    await file.waitFor();
    const openMs = await millisecondsOf(async () => {
      await file.click();
      await page.locator('.cm-line span').first().waitFor();
    });
    const { busyMs, keys } = await watchPage(page, () => type(page, TYPED));
    assert.ok((await page.locator('.cm-line').first().innerText()).startsWith(TYPED));
    return [openMs, median(keys), busyMs / keys.length];
  });
}

export const browsingWorkloads: Workload[] = [
  {
    name: 'transcript',
    rounds: 1,
    rows: [
      { label: 'Open a chat of 5,000 messages, with an empty cache', unit: ' ms' },
      ...streamRows('the latest page'),
      { label: 'Scroll back through all 100 pages', unit: ' s' },
      { label: 'Main thread for each page', unit: ' ms' },
      { label: 'Its longest task, if 50 ms or more', unit: ' ms' },
      ...streamRows('all 5,000 loaded'),
    ],
    measure: longChat,
  },
  {
    name: 'editor',
    rounds: 1,
    rows: [
      { label: 'Open 1.9 MB of code in the editor', unit: ' ms' },
      { label: 'From a key there to its paint', unit: ' ms' },
      { label: 'Main thread for each key', unit: ' ms' },
    ],
    measure: longFile,
  },
];
