import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { refuse, stall } from '../fakes/scripts.ts';
import { newPerson, newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { Tab, useBrowser } from './browser.ts';

describe('second tabs, double clicks and changes of mind', () => {
  const stack = useStack();
  const open = useBrowser();

  it('saving an agent or a provider keeps what was changed elsewhere', async (t) => {
    const { agent, provider, model } = await newScene(stack);
    const tab = await open(t, `${stack.url}/agents/${agent.id}`, { as: stack.admin });
    await tab.fill({ Description: 'From here' });
    await stack.admin.patch(`/api/agents/${agent.id}`, { instructions: 'From there' });
    await tab.button('Save').click();
    await tab.seesHeading('Agents');
    const { description, instructions } = await stack.admin.get(`/api/agents/${agent.id}`);
    assert.deepEqual([description, instructions], ['From here', 'From there']);

    await tab.page.goto(`/providers/${provider.id}`);
    await tab.page.getByText('More settings').click();
    await tab.fill({ Name: 'From here' });
    await stack.admin.patch(`/api/providers/${provider.id}`, {
      models: [{ id: model.ids[0], context_tokens: 777 }],
    });
    await tab.button('Save').click();
    await tab.seesHeading('Providers');
    const { name, models } = await stack.admin.get(`/api/providers/${provider.id}`);
    assert.deepEqual([name, models[0].context_tokens], ['From here', 777]);
  });

  it('a draft outlasts a message from another tab, and its chat', async (t) => {
    const { chat } = await newScene(stack);
    const tab = await open(t, `${stack.url}/chats/${chat.id}`, { as: stack.admin });
    tab.expectErrors(/status of 404/);
    await tab.composer.fill('Half a thought');
    const other = new Tab(await tab.page.context().newPage());
    await other.page.goto(tab.page.url());
    await other.send('Something else');
    await tab.page.reload();
    assert.equal(await tab.composer.inputValue(), 'Half a thought');

    await stack.admin.delete(chat.path);
    await tab.button('Take your unsent message to a new chat').click();
    await tab.seesHeading('What shall we work on?');
    assert.equal(await tab.composer.inputValue(), 'Half a thought');
  });

  it('a form that is submitted twice at once makes one record', async (t) => {
    const person = await newPerson(stack);
    const tab = await open(t, `${stack.url}/settings`, { as: person });
    await tab.button('New token').click();
    await tab.fill({ Name: 'once' }, tab.dialog);
    await tab.button('Create token').evaluate((button: HTMLElement) => {
      button.click();
      button.click();
    });
    await tab.sees('Copy the token now');
    const tokens = await person.list('/api/tokens');
    assert.equal(tokens.filter(({ name }) => name === 'once').length, 1);
  });

  it('a double click on Stop leaves the next message running', async (t) => {
    const { chat, model } = await newScene(stack);
    model.next(stall('First'), stall('Second'));
    await chat.send('one');
    await chat.send('two');
    const tab = await open(t, `${stack.url}/chats/${chat.id}`, { as: stack.admin });
    await tab.shows(tab.replies, ['First']);
    await tab.button('Stop').click();
    await tab.shows(tab.replies, ['First', 'Second']);
    await tab.page.mouse.down({ clickCount: 2 });
    await tab.page.mouse.up({ clickCount: 2 });
    await tab.send('three');
    model.calls[1].finish();
    await tab.shows(tab.replies, ['First', 'Second', 'You said: three']);
    assert.equal(await tab.page.getByText('Stopped').count(), 1);
  });

  it('a new address drops the models found at the old one', async (t) => {
    const first = await stack.fakeModel({ ids: ['old'] });
    const second = await stack.fakeModel({ ids: ['new'] });
    const tab = await open(t, `${stack.url}/providers/new`, { as: stack.admin });
    tab.expectErrors(/status of 422/);
    await tab.button(/OpenAI-compatible/i).click();
    for (const { baseUrl, key, ids } of [first, second]) {
      await tab.fill({ Address: baseUrl, 'API key (if it needs one)': key });
      await tab.button('Test connection').click();
      await tab.sees(`It works: ${ids[0]} answered`);
      await tab.shows(tab.page.locator('.model-list strong'), ids);
    }
    await tab.fill({ Address: `${second.baseUrl}/chat/completions` });
    await tab.button('Find models').click();
    await tab.sees('Address must end before');
  });

  it('a refused first message leaves no chat, and a failed one can be edited', async (t) => {
    const person = await newPerson(stack);
    const { model, chat } = await newScene(stack, { owner: person });
    await person.delete(chat.path);
    const tab = await open(t, stack.url, { as: person });
    tab.expectErrors(/status of 422/);
    await tab.page.route('**/messages', (route) =>
      route.fulfill({ status: 422, json: { detail: 'text is too long.' } }),
    );
    await tab.composer.fill('Too much');
    await tab.composer.press('Enter');
    await tab.sees('The message is too long.');
    assert.deepEqual(await person.list('/api/chats'), []);

    await tab.page.unrouteAll();
    model.next(refuse(400));
    await tab.send('line\n'.repeat(40));
    await tab.button('Show all').click();
    await tab.button('Edit').click();
    await tab.fill({ 'Edit your message': 'Less' });
    await tab.button('Send in a new branch').click();
    await tab.shows(tab.replies, ['You said: Less']);
  });
});
