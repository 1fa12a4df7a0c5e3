import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { newPerson, newScene } from '../support/fixtures.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import { addSecondFactor, totpCode } from '../support/totp.ts';
import { assertAccessible } from './axe.ts';
import { PHONE, useBrowser, type Tab } from './browser.ts';

const row = (tab: Tab, text: string) => tab.page.getByRole('listitem').filter({ hasText: text });
const alert = (tab: Tab) => tab.page.getByRole('alert');

async function manage(tab: Tab, email: string, item: string) {
  await tab.button(/^Manage/, row(tab, email)).click();
  await tab.page.getByRole('menuitem', { name: item }).click();
}

async function confirm(tab: Tab, email: string, measure: string) {
  await manage(tab, email, measure);
  await tab.button(measure, tab.dialog).click();
  await tab.dialog.waitFor({ state: 'detached' });
}

async function makeLink(tab: Tab) {
  await tab.button('Make link').click();
  await tab.button('Copy link').click();
  await tab.button('Copied').waitFor();
  return tab.page.evaluate(() => navigator.clipboard.readText());
}

describe('people and their records', () => {
  const stack = useStack();
  const open = useBrowser();

  it('someone is invited, joins, gets another role, and is deactivated and erased', async (t) => {
    const email = 'newcomer@example.com';
    const admin = await open(t, stack.url, { as: stack.admin, ...PHONE });
    admin.expectErrors(/status of 409/);
    await admin.button('Open menu').click();
    await admin.link('Team').click();
    await admin.button('Invite').click();
    await admin.fill({ Email: email });
    await admin.field('Role').selectOption('viewer');
    const link = await makeLink(admin);
    await admin.sees('Only this computer can reach', admin.dialog);
    await assertAccessible(admin.page);
    await admin.button('Done').click();
    await admin.sees('Invited', row(admin, email));

    const tab = await open(t, link, PHONE);
    tab.expectErrors(/status of 40[14]/);
    await tab.fill({ Name: 'Newcomer', Password: 'a password of mine' });
    await assertAccessible(tab.page);
    await tab.button('Join').click();
    await tab.seesHeading('You are a viewer');
    assert.equal(tab.page.url(), `${stack.url}/`, 'The token should leave the address');
    await tab.page.goto(link);
    await tab.seesHeading('This link does not work');

    await admin.page.reload();
    await manage(admin, stack.admin.email, 'Change role');
    await admin.field('Role').selectOption('member');
    await admin.button('Save').click();
    await admin.sees(/admin/, alert(admin));
    await admin.button('Cancel').click();
    await manage(admin, email, 'Change role');
    await admin.field('Role').selectOption('member');
    await admin.button('Save').click();
    await admin.sees('Member', row(admin, email));

    await confirm(admin, email, 'Deactivate');
    await assertAccessible(admin.page);
    await tab.page.goto('/');
    await tab.seesHeading('Log in');
    await confirm(admin, email, 'Restore');
    await stack.nobody.logIn(email, 'a password of mine');
    await confirm(admin, email, 'Deactivate');
    await confirm(admin, email, 'Erase for good');
    assert.doesNotMatch(await admin.page.locator('.records').innerText(), /Newcomer|Erased/);
    await admin.link('Audit log').click();
    await admin.sees('deactivated Erased person');
    await admin.sees('changed the role of Erased person to member');
  });

  it('a second factor is added, asked for at login, and turned off', async (t) => {
    const person = await newPerson(stack);
    const tab = await open(t, `${stack.url}/settings`, { as: person, ...PHONE });
    tab.expectErrors(/status of 401/);
    await tab.button('Turn on').click();
    await tab.fill({ 'Current password': person.password }, tab.dialog);
    await tab.button('Continue').click();
    await tab.page.getByRole('img', { name: /QR code/ }).waitFor();
    const secret = await tab.dialog.locator('pre').innerText();
    await assertAccessible(tab.page);
    await tab.fill({ Code: totpCode(secret) });
    await tab.button('Confirm').click();
    const codes = (await tab.download('Save as a file')).toString().trim().split('\n');
    assert.equal(codes.length, 10);

    await tab.page.context().clearCookies();
    await tab.page.reload();
    await tab.logIn(person);
    await tab.fill({ Code: 'not a code' });
    await tab.button('Log in').click();
    await tab.sees('That code is wrong', alert(tab));
    await assertAccessible(tab.page);
    await tab.fill({ Code: codes[3] });
    await tab.button('Log in').click();

    await tab.button('Turn off').click();
    await tab.fill({ 'Current password': person.password }, tab.dialog);
    await tab.button('Turn off', tab.dialog).click();
    await tab.button('Turn on').waitFor();
    await stack.nobody.logIn(person.email, person.password);
  });

  it('a reset link still asks for the second factor, which an admin can remove', async (t) => {
    const person = await newPerson(stack);
    const { next } = await addSecondFactor(person);
    const admin = await open(t, `${stack.url}/team/people`, { as: stack.admin });
    await manage(admin, person.email, 'Reset password');
    const tab = await open(t, await makeLink(admin));
    await tab.fill({ Password: 'a fresh password' });
    await tab.button('Set password').click();
    await tab.fill({ Code: next });
    await tab.button('Log in').click();
    await tab.button(/^Account/).waitFor();

    await admin.button('Done').click();
    await confirm(admin, person.email, 'Remove second factor');
    await stack.nobody.logIn(person.email, 'a fresh password');
  });

  it('a large team is listed in part, and searched whole', async (t) => {
    await stack.sql(`INSERT INTO users (id, name, email, role)
      SELECT ('ffffffff' || lpad(n::text, 24, '0'))::uuid, 'Extra', 'extra' || n || '@example.com', 'member'
      FROM generate_series(1, 60) n`);
    t.after(() => stack.sql(`DELETE FROM users WHERE name = 'Extra'`));
    const tab = await open(t, `${stack.url}/team/people`, { as: stack.admin });
    const last = row(tab, 'extra60@example.com');
    await tab.button(/^Show all/).waitFor();
    assert.equal(await last.count(), 0);
    await tab.page.getByLabel('Find a person').fill('extra60');
    await last.waitFor();
    await tab.page.getByLabel('Find a person').fill('');
    await tab.button(/^Show all/).click();
    await last.waitFor();
  });

  it('a login after too many wrong ones says how long to wait', async (t) => {
    const guess = { email: 'nobody@example.com', password: 'a wrong guess' };
    const tab = await open(t, stack.url);
    tab.expectErrors(/status of 429/);
    while ((await stack.nobody.request('POST', '/api/login', guess)).status === 401);
    await tab.logIn(guess);
    await tab.sees(/Try again in \d+/, alert(tab));
  });

  it('a token has the scopes and the life that were chosen', async (t) => {
    const person = await newPerson(stack);
    const tab = await open(t, `${stack.url}/settings`, { as: person, ...PHONE });
    await tab.button('New token').click();
    await tab.fill({ Name: 'narrow' }, tab.dialog);
    await tab.field('Expires').selectOption('7');
    await tab.field('Access').selectOption('chosen');
    await tab.button('Create token').click();
    await tab.sees('at least one scope', alert(tab));
    await tab.field('agents').check();
    await assertAccessible(tab.page);
    await tab.button('Create token').click();
    await tab.button('Done').click();
    await tab.sees(/Scopes: agents · expires .* never used/, row(tab, 'narrow'));
    const token = (await person.list('/api/tokens')).find(({ name }) => name === 'narrow');
    assert.equal(Math.round((Date.parse(token.expires_at) - Date.now()) / 86_400_000), 7);
  });

  it('an agent shows what each version changed, and rolls back', async (t) => {
    const { agent } = await newScene(stack, { agent: { instructions: 'Answer in French.' } });
    const path = `/api/agents/${agent.id}`;
    for (let steps = 1; steps <= 10; steps++) await stack.admin.patch(path, { max_steps: steps });
    await stack.admin.patch(path, { instructions: 'Answer in Welsh.', network: true });
    const tab = await open(t, `${stack.url}/agents/${agent.id}`, { as: stack.admin, ...PHONE });
    await tab.link('Versions').click();
    await tab.shows(row(tab, 'Current').locator('del, ins'), ['French', 'Welsh', 'off', 'on']);
    await assertAccessible(tab.page);
    await tab.button('Show earlier versions').click();
    await tab.button('Roll back to version 1').click();
    await tab.shows(tab.dialog.locator('ins'), ['French', 'off', '300']);
    await tab.button('Roll back', tab.dialog).click();
    await tab.sees('rolled back to version 1', row(tab, 'Current'));
    await tab.link(agent.name).click();
    assert.equal(await tab.field('Instructions').inputValue(), 'Answer in French.');

    const rewritten = 'word '.repeat(30_000).trim();
    await stack.admin.patch(path, { instructions: rewritten });
    await tab.link('Versions').click();
    await tab.shows(row(tab, 'Current').locator('del'), ['Answer in French.']);
  });

  it('the audit log is filtered, and exported as it is shown', async (t) => {
    const person = await newPerson(stack);
    const { chat } = await newScene(stack, { owner: person, agent: { name: 'A private name' } });
    await share(person, { chat_id: chat.id }, stack.admin, 'view');
    await person.create('/api/budgets', {
      scope: 'user',
      scope_id: person.id,
      period: 'day',
      usd: 5,
    });
    await person.refused(403, 'DELETE', `/api/users/${stack.admin.id}`);
    const tab = await open(t, `${stack.url}/team/audit`, { as: stack.admin, ...PHONE });
    const entries = tab.page.locator('.entry summary');
    await tab.field('Person').selectOption(person.id);
    await tab.sees('created an agent');
    await tab.sees(/shared .* with Admin, to view/);
    await tab.sees('created a budget of $5.00 per day');
    await tab.field('Outcome').selectOption('refused');
    await tab.page.reload();
    await tab.shows(entries.locator('.badge'), ['Refused']);
    await tab.page.getByText('tried to delete').click();
    await tab.sees('127.0.0.1');
    await assertAccessible(tab.page);
    const lines = (await tab.download('Export CSV')).toString().trim().split('\r\n');
    assert.equal(lines.length, 2);
    assert.match(lines[1], /users delete.*refused/);

    await tab.link(/^All entries about/).click();
    await tab.sees('Only entries about one record');
    await tab.button('Clear filters').click();
    await tab.fill({ To: '2001-01-01' });
    await tab.sees('No entries');
  });

  it('a person reads their activity, exports their data and erases it', async (t) => {
    const person = await newPerson(stack);
    const { chat, agent } = await newScene(stack, { owner: person });
    const tab = await open(t, `${stack.url}/settings/activity`, { as: person });
    tab.expectErrors(/status of 4(01|03|22)/);
    await tab.sees(`created the agent “${agent.name}”`);
    await tab.link('Settings').click();
    assert.ok((await tab.download('Export')).includes(`chats/${chat.id}.json`));

    await tab.button('Erase account…').click();
    await tab.fill({ 'Current password': 'not the password' }, tab.dialog);
    await tab.button('Erase for good').click();
    await tab.sees(/password/, alert(tab));
    await tab.fill({ 'Current password': person.password }, tab.dialog);
    await tab.button('Erase for good').click();
    await tab.seesHeading('Log in');
    assert.equal((await stack.admin.get(`/api/users/${person.id}`)).name, 'Erased person');
  });
});
