import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

const ACCOUNT = { Name: 'Admin', Email: 'admin@example.com', Password: 'a long password' };

describe('a newcomer', () => {
  const stack = useStack({ admin: false, env: { OPENAI_API_KEY: 'sk-never-sent' } });
  const open = useBrowser();

  it('is sent to the one-time link, and a wrong one is refused', async (t) => {
    const tab = await open(t, stack.url);
    tab.expectErrors(/status of 40\d .*\/api\/setup/);
    await tab.seesHeading('Covey is not set up yet');

    await tab.page.goto('/setup#not-the-token');
    await tab.fill(ACCOUNT);
    await tab.button('Create account').click();
    await tab.sees(/link/, tab.page.getByRole('alert'));
  });

  it('goes from the link to a conversation, reloading on the way', async (t) => {
    const model = await stack.fakeModel({ format: 'responses', ids: ['fake-1', 'fake-2'] });
    const tab = await open(t, stack.setupLink!);
    const { page } = tab;
    await tab.fill(ACCOUNT);
    await assertAccessible(page);
    await tab.button('Create account').click();

    await tab.seesHeading('Connect a model');
    assert.equal(page.url(), `${stack.url}/setup`, 'The token should leave the address');
    await page.reload();
    await tab.sees('The replies are fixed');
    await assertAccessible(page);
    await tab.button(/OPENAI_API_KEY/).click();
    assert.ok(await tab.field('Use the key in OPENAI_API_KEY').isChecked());
    await page.getByText('More settings').click();
    // That key is for OpenAI's address alone, so the form now asks for one.
    await tab.fill({ Address: model.baseUrl, 'API key': model.key });
    const remove = tab.button(/^Remove /);
    while (await remove.count()) await remove.first().click();
    await tab.button('Find models').click();
    await tab.sees('Found 2 models');
    await tab.button('Test connection').click();
    await tab.sees('It works: fake-1 answered');
    await assertAccessible(page);
    await tab.button('Continue').click();

    await tab.seesHeading('Choose your first agents');
    await page.reload();
    const personality = tab.field(/personality/);
    assert.notEqual(await personality.inputValue(), '', 'A personality should be suggested');
    await personality.fill('Speaks like a lighthouse keeper.');
    await page.getByRole('checkbox').nth(1).check();
    await assertAccessible(page);
    await tab.button('Start chatting').click();

    await tab.send('Hello there');
    await tab.shows(tab.replies, ['You said: Hello there']);
    await tab.seesHeading('Hello there');
    assert.match(model.calls.at(-1)!.prompt.system, /lighthouse keeper/);

    await tab.link('Agents').click();
    await tab.link('Edit').nth(1).waitFor();
    await page.goto(stack.setupLink!);
    await tab.seesHeading('What shall we work on?');
  });
});
