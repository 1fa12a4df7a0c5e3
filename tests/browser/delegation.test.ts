import { describe, it } from 'node:test';
import { Crew, spawn, waitFor } from '../support/crew.ts';
import { newAgent, newPerson, newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

describe('delegation in the browser', () => {
  const stack = useStack();
  const open = useBrowser();

  it('draws a reporting line, and follows workers in the chat and on the org chart', async (t) => {
    const [owner, crew] = [await newPerson(stack), new Crew()];
    const scene = { owner, script: crew.script, agent: { name: 'Editor' } };
    const { provider, chat } = await newScene(stack, scene);
    const writer = await newAgent(owner, provider, { name: 'Writer' });
    const quail = crew.hold('Describe the <b>quail</b>');
    crew.hold('Describe the grouse');
    const workers = [
      { task: 'Describe the <b>quail</b>', agent: 'Writer' },
      { task: 'Describe the grouse' },
    ];
    crew.plan('Write a guide', spawn({ workers }), waitFor());

    const tab = await open(t, `${stack.url}/agents/${writer.id}`, { as: owner });
    await tab.field('Reports to').selectOption('Editor');
    await tab.button('Save').click();
    await tab.seesHeading('Agents');

    await tab.page.goto(`${stack.url}/chats/${chat.id}`);
    await tab.send('Write a guide');
    await tab.sees('Waiting for 2 workers.');
    const statuses = tab.page.locator('.workers .badge');
    await tab.shows(statuses, ['Running', 'Running']);
    await tab.link('Describe the <b>quail</b>').click();
    await tab.link('Open the chat that sent it').waitFor();

    await tab.page.goto(`${stack.url}/org-chart`);
    await tab.link('Writer 1 running').waitFor();
    await tab.page.getByText('May send Editor, Writer.').waitFor({ state: 'attached' });
    await assertAccessible(tab.page);
    quail.open();
    await tab.link('Writer').waitFor();
    await tab.button('Cancel “Describe the grouse”').click();
    await tab.shows(statuses, ['Cancelled', 'Completed']);

    await tab.page.goto(`${stack.url}/chats/${chat.id}`);
    await tab.choose('Chat options', 'Workers');
    await tab.fill({ Task: 'Describe the owl' }, tab.dialog);
    await tab.field('Agent', tab.dialog).selectOption('Writer');
    await tab.button('Send worker').click();
    await tab.sees('Writer: Did Describe the owl', tab.dialog);
  });
});
