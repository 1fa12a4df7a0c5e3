import assert from 'node:assert/strict';
import { before, describe, it } from 'node:test';
import { stall } from '../fakes/scripts.ts';
import { eventually } from '../support/eventually.ts';
import { newScene, range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { useBrowser, type Tab } from './browser.ts';

const TURNS = 130;
const QUESTIONS = range(TURNS).map((i) => (i === 3 ? 'Where do Quail (nest)?' : `Question ${i}`));

const scroller = (tab: Tab) => tab.page.getByRole('region', { name: 'Messages' });
const below = (tab: Tab) =>
  scroller(tab).evaluate((box) => box.scrollHeight - box.clientHeight - box.scrollTop);

describe('a long chat', () => {
  const stack = useStack();
  const open = useBrowser();
  let scene: Awaited<ReturnType<typeof newScene>>;
  const openChat = (t) => open(t, `${stack.url}/chats/${scene.chat.id}`, { as: stack.admin });

  before(async () => {
    scene = await newScene(stack);
    let last;
    for (const question of QUESTIONS) last = await scene.chat.send(question);
    await scene.chat.ended(last.run_id);
  });

  it('opens at its end, and loads older messages on scroll without a jump', async (t) => {
    const tab = await openChat(t);
    await tab.sees(`You said: Question ${TURNS - 1}`);
    await eventually(async () => (await below(tab)) < 2);
    const loaded = await tab.questions.count();
    assert.ok(loaded < TURNS);

    const oldest = tab.page.getByText((await tab.questions.first().textContent())!, {
      exact: true,
    });
    const top = await oldest.evaluate((element) => {
      element.closest('section')!.scrollTop = 0;
      return element.getBoundingClientRect().top;
    });
    await eventually(async () => (await tab.questions.count()) > loaded);
    assert.ok(Math.abs((await oldest.boundingBox())!.y - top) < 2, 'The message should stay put');

    await eventually(async () => {
      await scroller(tab).evaluate((box) => (box.scrollTop = 0));
      return (await tab.button('Earlier messages').count()) === 0;
    });
    assert.deepEqual(await tab.questions.allTextContents(), QUESTIONS);
  });

  it('goes on loading for a reader who is back at the top as each page comes', async (t) => {
    const tab = await openChat(t);
    await tab.sees(`You said: Question ${TURNS - 1}`);
    await eventually(async () => (await below(tab)) < 2);
    await scroller(tab).evaluate((box) => {
      new MutationObserver(() => (box.scrollTop = 0)).observe(box, { childList: true, subtree: true });
      box.scrollTop = 0;
    });
    await eventually(async () => (await tab.questions.count()) === TURNS, 'every page');
  });

  it('holds still if older messages come while its top is not being drawn', async (t) => {
    const tab = await openChat(t);
    await tab.sees(`You said: Question ${TURNS - 1}`);
    await eventually(
      async () => (await tab.page.locator('.turn-group:not(.measured)').count()) === 0,
    );
    await scroller(tab).evaluate((box) => (box.scrollTop -= 1000));
    await tab.button('Go to the latest message').waitFor();

    for (let page = 0; page < 2; page++) {
      const [loaded, distance] = [await tab.questions.count(), await below(tab)];
      await tab.button('Earlier messages').dispatchEvent('click');
      await eventually(async () => (await tab.questions.count()) > loaded);
      assert.ok(Math.abs((await below(tab)) - distance) < 2, 'The messages should stay put');
    }
  });

  it('is searched from the keyboard, and opens at the message found', async (t) => {
    const tab = await open(t, stack.url, { as: stack.admin });
    await tab.composer.press('Control+k');
    await tab.fill({ 'Words to find': 'no such words' });
    await tab.sees('No message holds');
    await tab.fill({ 'Words to find': 'said quail' });
    await tab.shows(tab.dialog.locator('mark'), ['said', 'Quail']);
    await tab.page.keyboard.press('ArrowDown');
    await tab.page.keyboard.press('Enter');

    const found = tab.replies.getByText('Where do Quail');
    await eventually(async () => {
      const { y } = (await found.boundingBox())!;
      return y > 0 && y < 400;
    });
    await tab.button('Go to the latest message').waitFor();
  });

  it('follows a reply only while the reader is at the bottom', async (t) => {
    const tab = await openChat(t);
    const lines = (word: string) => `${word}\n\n`.repeat(40);
    scene.model.next(stall(lines('early')));
    await tab.send('A long one, please');
    await tab.sees('early');
    await eventually(async () => (await below(tab)) < 2);

    await scroller(tab).evaluate((box) => (box.scrollTop -= 300));
    await tab.button('Go to the latest message').waitFor();
    const top = await scroller(tab).evaluate((box) => box.scrollTop);
    const call = await scene.model.call(TURNS);
    call.say(lines('middle'));
    await tab.sees('middle');
    assert.equal(await scroller(tab).evaluate((box) => box.scrollTop), top);

    await tab.button('Go to the latest message').click();
    call.say(lines('ending'));
    await tab.sees('ending');
    await eventually(async () => (await below(tab)) < 2);
    call.finish();
  });
});
