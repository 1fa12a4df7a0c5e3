import { describe, it } from 'node:test';
import { Gate, say } from '../fakes/scripts.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { crew, task } from '../support/waves.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

describe('a mission in waves', () => {
  const stack = useStack();
  const open = useBrowser();

  it('is set up, followed past a checkpoint and its last wave, and ends in DONE', async (t) => {
    const person = await newPerson(stack);
    const tasks = [task('the map'), task('the index'), task('the cover', { after: [1] })];
    const script = crew(tasks, { 'the index': [say('A sloppy index.')] });
    const { model } = await newScene(stack, { owner: person, script });
    const tab = await open(t, `${stack.url}/missions/new`, { as: person });
    await tab.field('Run in waves').check();
    await tab.fill({ Goal: 'Write a field guide', 'Most waves': '2' });
    await tab.field('Checkpoints').check();

    // The first list of waves is from before the plan, and arrives after the last hint.
    const [asked, late] = [new Gate(), new Gate()];
    model.next((call) => asked.opened.then(() => script(call)));
    await tab.page.route(
      '**/waves',
      async (route) => {
        const response = await route.fetch();
        asked.open();
        await late.opened;
        await route.fulfill({ response });
      },
      { times: 1 },
    );
    await tab.button('Start mission').click();
    await eventually(async () => (await person.list('/api/missions'))[0]?.status === 'paused');
    late.open();

    await tab.sees('Wave 1 is over', tab.page.locator('.notice'));
    await tab.sees('It lacks care.', tab.field('Wave 1'));
    await tab.sees('Done when: the cover exists.');
    await assertAccessible(tab.page);
    await tab.button('Resume').click();

    await tab.button('Raise the cap').click();
    await tab.fill({ 'Most waves': '3' });
    await tab.button('Save and resume').click();
    await tab.sees('Wave 3 is over', tab.page.locator('.notice'));
    await tab.button('Resume').click();
    await tab.sees(/^DONE$/);
  });
});
