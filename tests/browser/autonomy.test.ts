import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Call } from '../fakes/call.ts';
import { callTools, Gate, say, stall } from '../fakes/scripts.ts';
import { newPerson, newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { PHONE, useBrowser } from './browser.ts';

describe('work that agents do on their own', { concurrency: true }, () => {
  const stack = useStack();
  const open = useBrowser();

  it('is a mission named for its template, whose page takes the price that holds it up', async (t) => {
    const provider = { models: [{ id: 'unlisted' }] };
    const { model, agent } = await newScene(stack, { provider, ids: ['unlisted'] });
    model.next((call: Call) => call.tool('mission_complete', { text: 'They pass.' }));
    const tab = await open(t, `${stack.url}/missions/new`, { as: stack.admin });
    await tab.field('Make the tests pass').check();
    await tab.field('Agent').selectOption(agent.id);
    await tab.fill({ 'Check command': 'true' });
    await tab.button('Start mission').click();
    await tab.seesHeading('Make the tests pass');
    await tab.button('Set prices').click();
    await tab.fill({ 'Input price': '1', 'Output price': '2' });
    await tab.button('Save').click();
    await tab.sees('Its check agreed.');
  });

  it('is a mission, followed live from a template past its cap to its report', async (t) => {
    const person = await newPerson(stack);
    const { model } = await newScene(stack, { owner: person, script: say('Onward.') });
    const gate = new Gate();
    model.next(async (call: Call) => {
      await gate.opened;
      call.tool('mission_milestone', { text: 'Found <b>three</b> sources.' });
    });
    const tab = await open(t, `${stack.url}/missions`, { as: person });
    await tab.sees('No missions yet');
    await tab.link('New mission').click();
    await tab.field('Research a question').check();
    await tab.button('Start mission').click();
    await tab.sees('Replace [question] with your own words');
    await tab.fill({ Goal: 'Why do quail flock?', 'Success criteria': '', 'Most turns': '1' });
    await tab.field('Save as a draft').check();
    await assertAccessible(tab.page);
    await tab.button('Save draft').click();

    await tab.button('Start').click();
    await tab.button('Pause').waitFor();
    gate.open();
    await tab.sees('It has had all its turns.');
    await tab.shows(tab.page.locator('p.milestone-text'), [
      'Ended. It has had all its turns.',
      'Found <b>three</b> sources.',
      'Started.',
    ]);
    await tab.page.locator('[aria-label=Turns][aria-valuetext="1 of 1"]').waitFor();
    await tab.page.getByRole('img', { name: /^Cost rose to/ }).waitFor();
    await tab.sees('Milestones', tab.page.locator('.markdown strong'));
    await assertAccessible(tab.page);

    await tab.link('Open its chat').click();
    const banner = tab.page.getByRole('region', { name: 'Mission' });
    await tab.button('Raise the cap', banner).click();
    await tab.fill({ 'Most turns': '2' });
    model.next(callTools(['mission_complete', { text: 'For safety.' }]));
    await tab.button('Save and resume').click();
    await tab.sees('Completed', banner);
  });

  it('is a goal typed in a chat, whose bar stays when the mission is cancelled', async (t) => {
    const person = await newPerson(stack);
    const { chat } = await newScene(stack, { owner: person, script: stall('Working.') });
    const tab = await open(t, `${stack.url}/chats/${chat.id}`, { as: person });
    await tab.composer.fill('/g');
    await tab.button(/^\/goal/).click();
    await tab.send(`${await tab.composer.inputValue()}Count the birds`);
    const banner = tab.page.getByRole('region', { name: 'Mission' });
    await tab.link('Count the birds', banner).click();
    await tab.button('Cancel mission').click();
    await tab.button('End mission').click();
    await tab.link('Open its chat').click();
    await tab.sees('Cancelled', banner);
  });

  it('is a schedule, built without cron in the zone of the browser, and run now', async (t) => {
    const person = await newPerson(stack);
    await newScene(stack, { owner: person });
    const options = { as: person, timezoneId: 'Asia/Tokyo', ...PHONE };
    const tab = await open(t, `${stack.url}/schedules/new`, options);
    tab.expectErrors(/status of 422 .*preview/);
    await tab.field('Runs').selectOption('weekly');
    await tab.fill({ Prompt: 'Sum up the week', At: '17:30' });
    for (const day of ['Mon', 'Tue', 'Wed', 'Thu']) await tab.field(day).uncheck();
    await tab.sees('At 17:30 on Friday (Asia/Tokyo)');
    assert.equal((await person.get('/api/me')).time_zone, 'Asia/Tokyo');
    await tab.field('Time zone').selectOption('UTC');
    await tab.sees(/^Fri, .* 5:30\sPM UTC$/, tab.field('Next runs'));
    await assertAccessible(tab.page);
    await tab.button('Create schedule').click();

    await tab.button('Pause').click();
    await tab.button('Resume').waitFor();
    await tab.button('Run now').click();
    await tab.sees('Done', tab.field('History'));
    await assertAccessible(tab.page);

    await tab.link('Edit').click();
    assert.equal(await tab.field('Fri').isChecked(), true);
    await tab.field('Runs').selectOption('cron');
    assert.equal(await tab.field('Cron').inputValue(), '30 17 * * fri');
    await tab.fill({ Cron: '61 * * * *' });
    await tab.sees(/minute/i, tab.page.getByRole('alert'));
    await tab.field('Runs').selectOption('interval');
    await tab.button('Save').click();
    await tab.seesHeading('Sum up the week');
    await tab.sees('Every hour');
  });
});
