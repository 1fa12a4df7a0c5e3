import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { say } from '../fakes/scripts.ts';
import { newScene } from '../support/fixtures.ts';
import { skillText, writeFolder } from '../support/skills.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

describe('a skill', () => {
  const stack = useStack();
  const open = useBrowser();

  it('is imported from a folder, completed in the composer, and drafted from a chat', async (t) => {
    const { chat, model } = await newScene(stack, { script: say('Done.') });
    const folder = writeFolder(join(stack.home, 'greet'), {
      'SKILL.md': skillText('greet', 'Say hello twice.'),
      'scripts/greet.sh': '#!/bin/sh\n',
    });
    const tab = await open(t, `${stack.url}/skills`, { as: stack.admin });
    await tab.button('Import').click();
    await tab.field('Folder').setInputFiles(folder);
    await tab.button('Import', tab.dialog).click();
    await tab.sees('Use it for greet.');
    await tab.link(/^Open /).first().click();
    await tab.sees('scripts/greet.sh');

    await tab.page.goto(`/chats/${chat.id}`);
    await tab.composer.fill('/');
    await tab.button(/^\/greet/).waitFor();
    await tab.composer.fill('/gr');
    await tab.composer.press('Tab');
    await tab.send(`${await tab.composer.inputValue()}Ann`);
    await tab.shows(tab.replies, ['Done.']);
    await tab.sees('With the skill greet');
    assert.match(JSON.stringify(model.calls[0].body), /greet Ann.*Say hello twice/);

    model.next(say(skillText('wave')));
    await tab.choose('Chat options', 'Draft a skill');
    await tab.button('Draft', tab.dialog).click();
    await tab.sees('Draft to review');
    await assertAccessible(tab.page);
    await tab.fill({ 'SKILL.md': skillText('wave', 'Wave.', 'Waves back.') });
    await tab.button('Approve').click();
    await tab.seesHeading('Skills');
    await tab.sees('Waves back.');
    assert.equal(await tab.page.getByText('Draft to review').count(), 0);
  });
});
