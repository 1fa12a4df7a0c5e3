import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { answerTo } from '../fakes/scripts.ts';
import { FakeSlack, type SlackPlace } from '../fakes/slack.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { PHONE, useBrowser, type Tab } from './browser.ts';

// Each test goes on with the connector that the first one made.
describe('connectors', () => {
  const stack = useStack();
  const open = useBrowser();
  let slack: FakeSlack;
  let path: string;

  before(
    async () => (slack = await FakeSlack.start({ transport: 'connection', rateLimits: false })),
  );
  after(() => slack.close());

  const hears = (place: SlackPlace, text: string) =>
    eventually(() => slack.shown(place).find((shown) => shown.text.includes(text)), text);
  const row = (tab: Tab, text: string) => tab.page.locator('.record', { hasText: text });

  it('are set up from their steps, with a check that names a wrong token', async (test) => {
    await newScene(stack, { agent: { name: 'Wren' } });
    const { credentials, api_base } = slack.input;
    const tab = await open(test, `${stack.url}/connectors`, { as: stack.admin });
    await tab.sees('Slack, Discord or Telegram');
    await tab.button('Add connector').click();
    await tab.field('Slack').check();
    await tab.page.getByText('More settings').click();
    await tab.fill({ 'API address': api_base });
    await assertAccessible(tab.page);
    await tab.button('Continue').click();

    await tab.button('Copy the text of step 1').click();
    path = new URL(tab.page.url()).pathname;
    assert.equal((await stack.admin.get(`/api${path}`)).api_base, api_base);
    const manifest = JSON.parse(await tab.page.evaluate(() => navigator.clipboard.readText()));
    assert.equal(manifest.settings.socket_mode_enabled, true);

    await tab.fill({ 'Bot token': 'xoxb-mistyped', 'App token': slack.space.appToken });
    await tab.button('Save and check').click();
    await tab.sees('Credentials.', tab.page.locator('.findings .wrong'));
    await tab.fill({ 'Bot token': ` ${credentials.bot_token} ` });
    await tab.button('Save and check').click();
    await tab.sees('Connected as');
    await tab.shows(tab.page.locator('.findings .wrong strong'), ['People.']);
    await assertAccessible(tab.page);
  });

  it('let a guest in, show a reply that failed, and send it again', async (test) => {
    const gus = slack.person('<b>Gus</b>');
    await slack.say(slack.dm(gus), gus, 'Hello');
    await hears(slack.dm(gus), 'pairing code');
    const tab = await open(test, stack.url + path, { as: stack.admin });
    await tab.button('Let in as a guest', row(tab, '<b>Gus</b>')).click();
    await tab.button('Let in').click();
    await tab.button('Remove').waitFor();

    const thread = slack.group();
    slack.api.next('chat.postMessage', { error: 'is_archived' });
    await slack.say(thread, gus, 'Herons');
    await tab.link('Open chat', row(tab, 'Failed')).waitFor();
    await tab.link('Herons').waitFor();
    await assertAccessible(tab.page);
    await tab.link('Herons').click();
    for (const text of ['From Slack', '<b>Gus</b> (guest)', 'Not delivered.']) await tab.sees(text);
    await assertAccessible(tab.page);
    await tab.button('Send again').click();
    await hears(thread, 'Herons');
    await tab.page.getByText(/delivered/).waitFor({ state: 'detached' });

    await tab.page.goto(path);
    await tab.button('Remove').click();
    await tab.button('Remove', tab.dialog).click();
    await tab.sees('Not let in');
    assert.deepEqual((await stack.admin.get(`/api${path}`)).allow_senders, []);

    await tab.button('Erase').click();
    await tab.button('Erase', tab.dialog).click();
    await tab.page.getByText('Not let in').waitFor({ state: 'detached' });
  });

  it("link a member's account only once they have seen whose code it is", async (test) => {
    const member = await newPerson(stack);
    const ada = slack.person('Ada');
    const dm = slack.dm(ada);
    await slack.say(dm, ada, 'Hello');
    const [, code] = /`([\w-]+)`/.exec((await hears(dm, 'pairing code')).text)!;

    const tab = await open(test, `${stack.url}/pair#${code}`, PHONE);
    await tab.logIn(member);
    await tab.sees(`sent this code to Ada on Slack, whose id there is ${ada}`);
    await tab.sees('whoever runs the bot, will be able to act as you');
    await assertAccessible(tab.page);
    assert.deepEqual(await member.list('/api/identities'), []);

    await tab.link('Cancel').click();
    await tab.link('Enter a code').click();
    tab.expectErrors(/status of 404 .*inspect/);
    await tab.fill({ 'Pairing code': 'AAAA-AAAA-AAAA' });
    await tab.button('Continue').click();
    await tab.sees('It lasts an hour');
    await tab.fill({ 'Pairing code': code.toLowerCase() });
    await tab.button('Continue').click();
    await tab.button('This is me: link it').click();
    await tab.button('Unlink', row(tab, 'Ada')).waitFor();
    await slack.say(dm, ada, 'Egrets');
    await hears(dm, answerTo('Egrets'));
    assert.equal((await member.list('/api/chats'))[0].connector_name, 'Slack');

    await tab.button('Unlink').click();
    await row(tab, 'Ada').waitFor({ state: 'detached' });
    assert.deepEqual(await member.list('/api/identities'), []);
  });

  it('are changed, turned off and deleted, on a phone', async (test) => {
    const tab = await open(test, stack.url + path, { as: stack.admin, ...PHONE });
    await tab.page.getByText('More settings').click();
    await tab.fill({ Name: 'Help desk', Guests: 'U1, *\n\n' });
    await tab.button('Save').click();
    await tab.seesHeading('Help desk');
    await tab.sees('Anyone who can reach the bot is let in');
    await tab.page.getByText('Steps and credentials').click();
    await assertAccessible(tab.page);

    await tab.button('Turn off').click();
    await eventually(() => slack.connections === 0, 'the socket to close');
    await tab.button('Delete connector').click();
    await tab.button('Delete').click();
    await tab.sees('You manage no connectors');
    assert.deepEqual(await stack.admin.list('/api/connectors'), []);
    assert.deepEqual(slack.violations, []);
  });
});
