import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Call } from '../fakes/call.ts';
import { Gate } from '../fakes/scripts.ts';
import { newPerson, newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

describe('a swarm', { concurrency: true }, () => {
  const stack = useStack();
  const open = useBrowser();

  it('is declared past the gate, and its messages are watched as they move', async (t) => {
    const person = await newPerson(stack);
    const { model } = await newScene(stack, { owner: person });
    const gate = new Gate();
    model.next(
      (call: Call) => call.say('@writer: Say <b>hello</b>\n@nobody: Lost\n@gateway: Begun'),
      (call: Call) => gate.opened.then(() => call.say('Done.')),
      (call: Call) => gate.opened.then(() => call.say('Done.')),
    );
    const tab = await open(t, `${stack.url}/swarms`, { as: person });
    tab.expectErrors(/status of 422/);
    await tab.sees('No swarms yet');
    await tab.link('New swarm').click();
    await tab.field('Write YAML or JSON').check();
    const example = await tab.field('Declaration').inputValue();
    await tab.fill({ Declaration: example.replace('reply_to', 'extra_rw_binds') });
    await tab.button('Start swarm').click();
    await tab.sees(/Not started\. agents\[1\].*extra_rw_binds/);
    const file = { name: 'desk.yaml', mimeType: 'text/yaml', buffer: Buffer.from(example) };
    await tab.page.locator('[type=file]').setInputFiles(file);
    await tab.page.waitForFunction(() =>
      document.querySelector('textarea')?.value.includes('reply_to'),
    );
    await tab.button('Start swarm').click();

    await tab.button('writer Idle').waitFor();
    await tab.fill({ Message: 'Greet me.' });
    await tab.button('Send').click();
    await tab.button('writer Running').waitFor();
    await tab.page.locator('.diagram-edge.active .diagram-pulse').waitFor({ state: 'attached' });
    await tab.page.locator('.diagram-edge.dashed').waitFor({ state: 'attached' });
    await tab.sees('Say <b>hello</b>');
    await tab.sees('Invalid route');
    await assertAccessible(tab.page);
    gate.open();
    await tab.sees('Object · {"from":"writer","text":"Done."}');
    await tab.link('Chat of writer').click();
    await tab.shows(tab.replies, ['Done.']);
  });

  it('is made with the form, changed as it runs, scaled to 100 and deleted', async (t) => {
    const person = await newPerson(stack);
    await newScene(stack, { owner: person });
    const tab = await open(t, `${stack.url}/swarms/new`, { as: person });
    const submit = async (button: string) => {
      await tab.button(button, tab.dialog).click();
      await tab.dialog.waitFor({ state: 'detached' });
    };
    await tab.fill({ Name: 'pair' });
    await tab.button('Start swarm').click();

    await tab.button('Scale a group').click();
    await tab.field('Group').selectOption('writer');
    await tab.fill({ Agents: '99' });
    await submit('Scale');
    await tab.button('writer × 99 Idle').waitFor();
    await tab.button('Add a member').click();
    await tab.fill({ Name: 'tally' });
    await tab.field('Kind').selectOption('metrics');
    await submit('Add');
    await tab.button('Add an edge').click();
    await submit('Add');
    await tab.sees('100 agents and 100 edges');

    await tab.fill({ 'Find a member': 'r_77' });
    await tab.button('Details of writer_77').click();
    await tab.button('Remove the edge from planner to writer_77').click();
    await tab.sees('100 agents and 99 edges');
    await tab.button('Remove member').click();
    await submit('Remove');
    await tab.sees('5. Remove agent');
    assert.equal(JSON.parse(String(await tab.download('Save a snapshot'))).agents.length, 99);

    // A change made elsewhere arrives by itself.
    await person.expect(200, 'POST', `/api${new URL(tab.page.url()).pathname}/pause`);
    await tab.button('Resume').click();
    await tab.button('Pause').waitFor();
    await tab.button('Rehearse a copy').click();
    await tab.seesHeading('pair (rehearsal)');
    tab.expectErrors(/status of 404/);
    await tab.button('Delete pair (rehearsal)').click();
    await submit('Delete');
    await tab.shows(tab.page.locator('.record strong'), ['pair']);
  });
});
