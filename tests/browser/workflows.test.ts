import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { Gate, say } from '../fakes/scripts.ts';
import { newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

describe('workflows', () => {
  const stack = useStack();
  const open = useBrowser();

  it('are written from a template, drawn as they run, and approved in the inbox', async (test) => {
    const { model } = await newScene(stack);
    const gate = new Gate();
    model.next(say('A draft.'), gate.hold('', 'PASS'), say('The last word.'));
    const tab = await open(test, `${stack.url}/workflows/new`, { as: stack.admin });
    tab.expectErrors(/status of 422/);

    const template = await tab.field('Definition').inputValue();
    await tab.fill({ Definition: template.replace('{{review}}', '{{reveiw}}') });
    await tab.sees(/^Step “draft”: It refers to “reveiw”/);
    const buffer = Buffer.from(`\ufeff${template.replaceAll('\n', '\r\n')}`, 'utf16le');
    await tab.page.locator('[type=file]').setInputFiles({ name: 'a.yaml', mimeType: '', buffer });
    await tab.sees('Until review starts with “PASS”');
    await tab.button('Create workflow').click();
    await tab.fill({ Input: 'A launch note' });
    await tab.button('Run').click();

    await tab.button('review Running').waitFor();
    gate.open();
    await tab.button('sign-off Needs your approval').waitFor();
    await assertAccessible(tab.page);
    await tab.link(/^Inbox/).click();
    await tab.seesHeading('Inbox');
    await tab.sees('waits for your approval');
    await tab.link(/^Inbox\D*1\D*$/).waitFor();
    await tab.fill({ Note: 'Shorter.' });
    await tab.button('Approve').click();
    assert.match((await model.call(2)).question, /Approved: Shorter\..*A draft\./s);

    await tab.page.goBack();
    await tab.button('final Completed').waitFor();
    await tab.sees('Result');

    await tab.link('Open its chat').first().click();
    await tab.link('Open its run').click();
    await tab.sees('Result');
    tab.expectErrors(/status of 404/);
    const id = tab.page.url().split('/').at(-1);
    await stack.admin.expect(204, 'DELETE', `/api/workflow-runs/${id}`);
    await tab.seesHeading('No such run');
  });
});
