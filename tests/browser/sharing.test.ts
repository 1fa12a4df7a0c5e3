import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { callTools, Gate, say } from '../fakes/scripts.ts';
import { newPerson, newScene, type Person } from '../support/fixtures.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import { todo } from '../support/tools.ts';
import { assertAccessible } from './axe.ts';
import { PHONE, type Tab, useBrowser } from './browser.ts';

const nameOf = async (person: Person): Promise<string> => (await person.get('/api/me')).name;

async function shareWith(tab: Tab, who: string, access: string) {
  await tab.field('With').selectOption(who);
  await tab.field('Access').selectOption(access);
  await tab.button('Share', tab.dialog).click();
}

describe('sharing', () => {
  const stack = useStack();
  const open = useBrowser();

  it('someone who may only look at an agent can still set up their own', async (t) => {
    const newcomer = await newPerson(stack);
    const { agent } = await newScene(stack);
    await share(stack.admin, { agent_id: agent.id }, newcomer, 'view');
    const tab = await open(t, stack.url, { as: newcomer });
    await tab.link('Get set up').click();
    await tab.button('Start chatting').click();
    await tab.composer.waitFor();
  });

  it('a chat is shared to view, then to take part, then no longer', async (t) => {
    const guest = await newPerson(stack);
    const [hostName, guestName] = await Promise.all([nameOf(stack.admin), nameOf(guest)]);
    const { chat, model, agent } = await newScene(stack, {
      agent: { tools: { write_todos: 'ask' } },
    });
    await chat.ask('Plans');
    const host = await open(t, `${stack.url}/chats/${chat.id}`, { as: stack.admin });
    const tab = await open(t, `${stack.url}/inbox`, { as: guest });
    await tab.sees('Nothing waits for you');

    await host.button('Share Plans').click();
    await host.sees('uses nobody’s secrets', host.dialog);
    await shareWith(host, guest.id, 'view');
    await tab.link('Inbox 1').waitFor();
    await tab.link('Plans', tab.page.getByRole('group', { name: 'Shared with you' })).waitFor();
    await assertAccessible(host.page);
    await assertAccessible(tab.page);
    await tab.button('Mark all as read').click();
    await tab.link('Inbox').waitFor();
    await tab.link(/shared the chat “Plans”/).click();
    await tab.sees('You can read this chat, but not write in it.');
    await tab.sees(agent.name, tab.page.locator('.chat-header'));
    await tab.shows(tab.page.locator('.sender'), [hostName]);
    assert.equal(await tab.composer.count(), 0);
    assert.equal(await tab.button(/branch|Chat options|^Agent|^Share/).count(), 0);
    await assertAccessible(tab.page);

    await host.field(`Access of ${guestName}`).selectOption('participate');
    await host.button('Close').click();
    const gate = new Gate();
    model.next(gate.hold(), callTools(todo('Pack')), say('Packed.'));
    await chat.send('Slowly');
    await tab.composer.fill('Pack');
    await tab.button('Queue').waitFor();
    assert.equal(await tab.button(/^(Stop|Send now)$/).count(), 0);
    gate.open();
    await tab.send('Pack');
    await host.sees(`Waiting for ${guestName}’s approval.`);
    await host.shows(host.page.locator('.sender'), [guestName]);
    assert.equal(await host.button('Allow once').count(), 0);
    await assertAccessible(host.page);
    await tab.button('Always in this chat').click();
    await host.sees('Packed.');
    await tab.choose('Chat options', 'Stop always allowing it to update the to-do list');
    await tab.button('Chat options').waitFor({ state: 'detached' });

    tab.expectErrors(/status of 404/);
    await host.button('Share Plans').click();
    await host.button(`Stop sharing with ${guestName}`).click();
    await tab.seesHeading('This chat is not here');
    await tab.link('Plans').waitFor({ state: 'detached' });
  });

  it('an agent and a project shared to view can be read and left, not changed', async (t) => {
    const guest = await newPerson(stack);
    const { agent } = await newScene(stack, { agent: { instructions: 'Count <b>birds</b>.' } });
    const project = await stack.admin.create('/api/projects', { name: 'Garden' });
    const chat = await stack.admin.create('/api/chats', {
      agent_id: agent.id,
      project_id: project.id,
    });
    const host = await open(t, `${stack.url}/chats/${chat.id}`, { as: stack.admin, ...PHONE });
    host.expectErrors(/status of 409/);
    await host.button('Share Untitled chat').click();
    await shareWith(host, guest.id, 'view');
    await host.sees('Share the project with them first.', host.dialog);
    for (const [path, name] of [
      ['/projects', 'Garden'],
      ['/agents', agent.name],
    ]) {
      await host.page.goto(path);
      await host.button(`Share ${name}`).click();
      await shareWith(host, guest.id, 'view');
      await host.button(/^Stop sharing/).waitFor();
    }
    await assertAccessible(host.page);

    const tab = await open(t, stack.url, { as: guest });
    await tab.seesHeading('No agents to talk to yet');
    await tab.link('Agents').click();
    await tab.sees('View only');
    await tab.shows(tab.page.locator('main .record a'), ['View']);
    await assertAccessible(tab.page);
    await tab.link('View').click();
    await tab.sees('Count <b>birds</b>.');
    assert.equal(await tab.page.locator('main').locator('input, textarea').count(), 0);
    await assertAccessible(tab.page);

    await tab.link('Projects').click();
    await tab.sees('Garden');
    assert.equal(await tab.button(/^(Edit|Delete)/).count(), 0);
    await assertAccessible(tab.page);
    await tab.button('Who has Garden').click();
    await tab.button('Leave').click();
    await tab.sees('No projects yet');
  });

  it('a link shows a stranger the chat as it stood, until it is revoked', async (t) => {
    const { chat } = await newScene(stack);
    await chat.ask('Some **news**');
    const host = await open(t, `${stack.url}/chats/${chat.id}`, { as: stack.admin });
    await host.button(/^Share /).click();
    await host.button('Create link').click();
    await host.button('Copy link').click();
    await assertAccessible(host.page);
    const link = await host.page.evaluate(() => navigator.clipboard.readText());
    await chat.ask('Later');

    const stranger = await open(t, link, PHONE);
    await stranger.shows(stranger.replies, ['You said: Some news']);
    await stranger.shows(stranger.questions, ['Some **news**']);
    await assertAccessible(stranger.page);

    await host.button('Revoke').click();
    await host.button('Revoke').waitFor({ state: 'detached' });
    stranger.expectErrors(/status of 404/);
    await stranger.page.reload();
    await stranger.seesHeading('This link does not work');
  });
});
