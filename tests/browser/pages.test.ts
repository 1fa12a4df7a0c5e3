import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { refuse, say, stall } from '../fakes/scripts.ts';
import { newPerson, newProvider, newScene, unique } from '../support/fixtures.ts';
import { run } from '../support/launcher.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { PHONE, useBrowser, type Tab } from './browser.ts';

const SCRIPT_BUDGET = 180_000;

const row = (tab: Tab, name: string) => tab.page.getByRole('listitem').filter({ hasText: name });

describe('the pages', () => {
  const stack = useStack();
  const open = useBrowser();

  it('let a member with nothing yet look around with the scripted provider', async (t) => {
    const tab = await open(t, stack.url, { as: await newPerson(stack) });
    await tab.link('Get set up').click();
    await tab.button(/The replies are fixed/).click();
    await tab.button('Continue').click();
    await tab.button('Start chatting').click();
    await tab.send('Hello');
    await tab.button('Copy reply').waitFor();
    assert.equal(await tab.link('Team').count(), 0);
  });

  it('log in and out, and a login that ends loses no draft', async (t) => {
    const person = await newPerson(stack);
    const { chat } = await newScene(stack, { owner: person });
    const tab = await open(t, `${stack.url}/chats/${chat.id}`);
    tab.expectErrors(/status of 401/);
    await tab.logIn({ ...person, password: 'not the password' });
    await tab.sees(/password/, tab.page.getByRole('alert'));
    await assertAccessible(tab.page);
    await tab.logIn(person);

    await tab.sees('Nothing said yet');
    await tab.composer.fill('Kept for later');
    await tab.page.context().clearCookies();
    await tab.composer.press('Enter');
    await tab.sees('Your login has ended');
    await tab.logIn(person);
    assert.equal(await tab.composer.inputValue(), 'Kept for later');

    await tab.choose(/^Account/, 'Log out');
    await tab.seesHeading('Log in');
    assert.doesNotMatch(await tab.page.evaluate(() => JSON.stringify(localStorage)), /Kept/);
  });

  it('add, test, price and delete a provider', async (t) => {
    const model = await stack.fakeModel();
    const name = unique('Server ');
    const tab = await open(t, `${stack.url}/providers/new`, { as: stack.admin });
    tab.expectErrors(/status of 502/);
    await tab.button(/OpenAI-compatible/i).click();
    await tab.fill({ Address: model.baseUrl, 'API key (if it needs one)': 'wrong' });
    await tab.button('Test connection').click();
    await tab.sees(/key/i, tab.page.getByRole('alert'));
    await tab.fill({ 'API key (if it needs one)': model.key });
    await tab.button('Test connection').click();
    await tab.sees('It works');
    await tab.page.getByText('More settings').click();
    await tab.fill({ Name: name });
    await tab.button('Add provider').click();

    await tab.link('Edit', row(tab, name)).click();
    await tab.page.getByText('fake-1').click();
    await tab.fill({ 'Input price': '0.25', 'Context window': '8000' });
    await tab.button('Test connection').click();
    await tab.sees('It works');
    await assertAccessible(tab.page);
    await tab.button('Save').click();
    await tab.seesHeading('Providers');
    const saved = (await stack.admin.list('/api/providers')).find((each) => each.name === name);
    assert.deepEqual(
      [saved.has_key, saved.models[0].input_usd_per_mtok, saved.models[0].context_tokens],
      [true, 0.25, 8000],
    );

    await tab.button(`Delete ${name}`).click();
    await tab.button('Delete', tab.dialog).click();
    await row(tab, name).waitFor({ state: 'detached' });
    await stack.admin.refused(404, 'GET', `/api/providers/${saved.id}`);
  });

  it('add a provider with no model named, by asking it for them', async (t) => {
    const model = await stack.fakeModel({ ids: ['large', 'small'] });
    const tab = await open(t, `${stack.url}/providers/new`, { as: stack.admin });
    await tab.button('OpenAI-compatible').click();
    await tab.fill({ Address: model.baseUrl, 'API key (if it needs one)': model.key });
    await tab.button('Add provider').click();
    await tab.sees('2 models, 2 with no price', row(tab, model.baseUrl));
  });

  it('create, edit and delete an agent with a fallback', async (t) => {
    const provider = await newProvider(
      stack.admin,
      await stack.fakeModel({ ids: ['main', 'spare'] }),
    );
    const name = unique('Agent ');
    const tab = await open(t, `${stack.url}/agents/new`, { as: stack.admin });
    tab.expectErrors(/status of 409/);
    await tab.fill({ Name: name, Instructions: 'Be brief.' });
    await tab.field('Model').selectOption({ label: `main · ${provider.name}` });
    assert.equal(await tab.field('Reasoning').isVisible(), false);
    await tab.page.getByText('Expert settings').click();
    await tab.button('Add fallback model').click();
    await tab.field('Fallback 1').selectOption({ label: `spare · ${provider.name}` });
    await assertAccessible(tab.page);
    await tab.button('Create agent').click();

    await tab.button(`Share ${name}`).click();
    await tab.field('With').selectOption('team');
    await tab.button('Share', tab.dialog).click();
    await tab.button('Stop sharing with Everyone').waitFor();
    await tab.button('Close').click();
    await tab.sees('Team', row(tab, name));
    const saved = (await stack.admin.list('/api/agents')).find((each) => each.name === name);
    assert.equal(saved.instructions, 'Be brief.');
    assert.deepEqual(saved.fallbacks, [{ provider_id: provider.id, model: 'spare' }]);

    await tab.link('Providers').click();
    await tab.button(`Delete ${provider.name}`).click();
    await tab.button('Delete', tab.dialog).click();
    await tab.sees(/agent/i, tab.page.getByRole('alert'));
    await tab.page.keyboard.press('Escape');

    await tab.link('Agents').click();
    await tab.button(`Delete ${name}`).click();
    await tab.button('Delete', tab.dialog).click();
    await tab.dialog.waitFor({ state: 'detached' });
    await stack.admin.refused(404, 'GET', `/api/agents/${saved.id}`);
  });

  it('change a name, theme and password, and give a token whose example works', async (t) => {
    const person = await newPerson(stack);
    await newScene(stack, { owner: person, agent: { name: "Quail's aide" } });
    const tab = await open(t, `${stack.url}/settings`, { as: person });
    await tab.fill({ Name: 'Renamed' });
    await tab.button('Save name').click();
    await tab.button('Account: Renamed').waitFor();

    await tab.field('Dark').check();
    await tab.page.reload();
    await tab.button('New token').click();
    assert.equal(
      await tab.page.evaluate(() => getComputedStyle(document.body).colorScheme),
      'dark',
    );
    await tab.fill({ Name: 'laptop' }, tab.dialog);
    await tab.button('Create token').click();
    await tab.sees('covey login');
    const [token, login, call] = await tab.dialog.locator('pre').allInnerTexts();
    assert.ok(!(login + call).includes(token), 'No command should hold the token');
    const example = `COVEY_TOKEN=${token}; ${call}`;
    assert.match((await run('sh', ['-c', example])).stdout, /You said: Hello/);
    await tab.button('Done').click();
    await tab.button('Delete laptop').click();
    await tab.button('Delete', tab.dialog).click();
    await tab.dialog.waitFor({ state: 'detached' });
    assert.doesNotMatch((await run('sh', ['-c', example])).stdout, /You said/);

    await tab.fill({ 'Current password': person.password, 'New password': 'a new password' });
    await tab.button('Change password').click();
    await tab.sees('Password changed');
    await stack.nobody.logIn(person.email, 'a new password');
  });

  it('show a viewer no control that changes anything', async (t) => {
    const { agent, provider } = await newScene(stack, { agent: { visibility: 'team' } });
    const viewer = await newPerson(stack, 'viewer');
    const tab = await open(t, stack.url);
    await tab.logIn(viewer);
    await tab.seesHeading('You are a viewer');
    await tab.shows(tab.page.getByRole('navigation').getByRole('link'), [
      'Inbox',
      'Rooms',
      'Agents',
      'Missions and schedules',
      'Work',
      'Knowledge',
      'Projects',
      'Toolbox',
      'Providers',
      'Usage',
    ]);
    for (const [link, name] of [
      ['Agents', agent.name],
      ['Providers', provider.name],
    ]) {
      await tab.link(link).click();
      await tab.sees(name);
      const controls = tab.page.locator('main').locator('a, button:not([title^="Who has"])');
      assert.equal(await controls.filter({ hasNotText: 'View' }).count(), 0);
    }
  });

  it('say so when one fails to load, and let a person go back', async (t) => {
    const tab = await open(t, `${stack.url}/providers`, { as: stack.admin });
    tab.expectErrors(/Agents-.*\.js/);
    await tab.page.route(/Agents-.*\.js/, (route) => route.abort());
    await tab.link('Agents').click();
    await tab.seesHeading('This page did not load');
    await tab.page.goBack();
    await tab.seesHeading('Providers');
  });

  it('show an admin what is down', async (t) => {
    const tab = await open(t, `${stack.url}/team/health`, { as: stack.admin, ...PHONE });
    tab.expectErrors(/status of 503/);
    await tab.page.getByRole('cell', { name: 'scheduler' }).waitFor();
    await stack.launcher.down('scheduler', 'SIGTERM');
    t.after(() => stack.launcher.up('scheduler').then(() => stack.ready()));
    await tab.button('Check again').click();
    await tab.sees(/scheduler/, tab.page.getByRole('alert'));
    await assertAccessible(tab.page);
  });

  it('let an admin make, schedule and delete backups', async (t) => {
    const tab = await open(t, `${stack.url}/team/backups`, { as: stack.admin });
    await tab.sees('There is no backup yet');
    await tab.button('Back up now').click();
    await tab.sees(/covey-.*-manual\.backup/);
    await tab.button('Restore…').click();
    await tab.sees(/^covey restore covey-.*-manual\.backup$/, tab.dialog);
    await tab.button('Close').click();
    await tab.field('Back up').selectOption('Every week');
    await tab.button('Save').click();
    await tab.sees('Saved.');
    assert.equal((await stack.admin.get('/api/backup-schedule')).every_hours, 168);
    await tab.page.getByRole('button', { name: /^Delete covey-/ }).click();
    await tab.button('Delete').click();
    await tab.sees('There is no backup yet');
  });

  it('show an admin what a retention rule would remove before it does', async (t) => {
    const { chat } = await newScene(stack);
    await stack.sql(`UPDATE chats SET updated_at = '2001-01-01' WHERE id = $1`, chat.id);
    const tab = await open(t, `${stack.url}/team/retention`, { as: stack.admin });
    await tab.page.getByRole('spinbutton', { name: 'Chats' }).fill('365');
    await tab.button('Save').click();
    await tab.sees('Chats: 1', tab.page.getByRole('dialog'));
    assert.equal((await stack.admin.get('/api/retention')).chats_days, null);
    await tab.button('Save and delete').click();
    await tab.sees('Saved.');
    assert.equal((await stack.admin.get('/api/retention')).chats_days, 365);
  });

  it('keep a busy chat and the phone’s menu accessible', async (t) => {
    const { chat, model } = await newScene(stack);
    model.next(
      say(`# Title\n\n- [x] done\n\n\`\`\`js\nconst a = "${'long '.repeat(40)}"; // why\n\`\`\``),
      refuse(400),
      stall('So far'),
    );
    await chat.ask('x'.repeat(200));
    await chat.askInVain('Fail');
    await chat.send('Stream');
    await chat.send('Wait');

    const tab = await open(t, `${stack.url}/chats/${chat.id}`, { as: stack.admin, ...PHONE });
    await tab.sees('So far');
    await tab.page.locator('.hljs-comment').waitFor();
    await assertAccessible(tab.page);
    await tab.page.setViewportSize({ width: 1280, height: 800 });
    await assertAccessible(tab.page);
    await tab.page.setViewportSize(PHONE.viewport);

    await tab.button('Open menu').click();
    await assertAccessible(tab.page);
    await tab.choose(/^Account/, 'Settings');
    await tab.seesHeading('Settings');
  });

  it('keep a first visit to a chat within the script budget', async (t) => {
    const { chat } = await newScene(stack);
    await chat.ask('Some **Markdown**');
    const tab = await open(t, `${stack.url}/chats/${chat.id}`, { as: stack.admin });
    await tab.shows(tab.replies, ['You said: Some Markdown']);
    const sizes = await tab.page.evaluate(() =>
      (performance.getEntriesByType('resource') as PerformanceResourceTiming[])
        .filter(({ name }) => name.endsWith('.js'))
        .map((entry) => entry.encodedBodySize),
    );
    const sent = sizes.reduce((sum, size) => sum + size, 0);
    t.diagnostic(`${sent} bytes of script`);
    assert.ok(sent > 0 && sent < SCRIPT_BUDGET, `${sent} bytes of script`);
  });
});
