import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { describe, it } from 'node:test';
import { newBusyScene, newPerson, newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { assertAccessible } from './axe.ts';
import { PHONE, type Tab, useBrowser } from './browser.ts';

const section = (tab: Tab, name: string) =>
  tab.page.locator('section', { has: tab.page.getByRole('heading', { name }) });

describe('spending', () => {
  const stack = useStack();
  const open = useBrowser();

  /** A new member, who has had a reply that cost $1. */
  async function newSpender() {
    const person = await newPerson(stack);
    const scene = await newScene(stack, { owner: person });
    scene.model.next((call) => {
      call.say('Dear.');
      call.finish({ input: 0, output: 100_000 });
    });
    await scene.chat.ask('Spend');
    return { person, ...scene };
  }

  it('is charted and tabled, for the team or for oneself', async (t) => {
    const { person, agent } = await newSpender();
    await newSpender();
    // A zone whose today is, for most of the day, not UTC's.
    const timezoneId = new Date().getUTCHours() < 11 ? 'Pacific/Pago_Pago' : 'Pacific/Kiritimati';
    const admin = await open(t, `${stack.url}/usage`, { as: stack.admin, timezoneId });
    await admin.shows(admin.page.locator('.totals dd'), ['$2.00', '200K', '2']);
    await admin.shows(section(admin, 'By person').locator('svg + span'), ['$1.00', '$1.00']);
    await admin.field('Period').selectOption('7');
    const chart = admin.page.getByRole('img', { name: /^Cost by day. The most was \$2.00/ });
    await chart.locator('rect[x^="87."]').waitFor();
    await assertAccessible(admin.page);

    const tab = await open(t, `${stack.url}/usage`, { as: person, ...PHONE });
    await tab.field('Show').selectOption('tables');
    const cells = [agent.name, '$1.00', '1', '0', '0', '100,000', '0'];
    await tab.shows(section(tab, 'By agent').locator('tbody tr > *'), cells);
    assert.equal(await tab.button('Emergency stop').count(), 0);
    await assertAccessible(tab.page);
    const download = tab.page.waitForEvent('download');
    await tab.page.getByText('Every call as CSV').click();
    const csv = await readFile(await (await download).path(), 'utf8');
    assert.equal(csv.trim().split('\n').length, 2);
  });

  it('is capped, and a refusal leads to the cap that must be raised', async (t) => {
    const { person, chat } = await newSpender();
    const tab = await open(t, `${stack.url}/budgets`, { as: person });
    await tab.button('New budget').click();
    await tab.field('Cap').pressSequentially('1.00');
    await assertAccessible(tab.page);
    await tab.button('Create budget').click();
    await tab.sees('$1.00 of $1.00 spent');
    await tab.button('New budget').click();
    await tab.sees('already one of $1.00', tab.dialog);
    await tab.button('Cancel').click();

    await tab.link('Spend').click();
    await tab.send('More');
    await tab.link('See budgets').waitFor();
    await assertAccessible(tab.page);
    await tab.link('See budgets').click();
    await tab.button('Change cap').click();
    await tab.fill({ Cap: '4' });
    await tab.button('Save').click();
    await tab.sees('$1.00 of $4.00 spent');
    assert.equal(await tab.page.getByRole('progressbar').getAttribute('aria-valuenow'), '25');
    await assertAccessible(tab.page);
    await chat.ask('Again');

    await tab.button(/^Delete Monthly budget/).click();
    await tab.button('Delete', tab.dialog).click();
    await tab.sees('No budgets yet');
  });

  it('under a cap, a model with no price leads to its prices, and can still be added', async (t) => {
    const { agent, chat, provider, model } = await newScene(stack, {
      provider: { models: [{ id: 'unlisted' }] },
      ids: ['unlisted'],
    });
    const budget = await stack.admin.create('/api/budgets', {
      scope: 'team',
      period: 'day',
      usd: 50,
    });
    t.after(() => stack.admin.expect(204, 'DELETE', `/api/budgets/${budget.id}`));
    const member = await newPerson(stack);
    await stack.admin.expect(200, 'PATCH', `/api/agents/${agent.id}`, { visibility: 'team' });
    const theirs = await open(t, `${stack.url}/budgets`, { as: member });
    await theirs.sees(`unlisted has no price, so a cap in dollars stops ${agent.name}`);
    await theirs.sees('Ask Admin to set its prices');
    await theirs.sees('Admin set it, and can raise it');

    await chat.askInVain('Hello');
    const tab = await open(t, `${stack.url}/chats/${chat.id}`, { as: stack.admin });
    tab.expectErrors(/status of 402/);
    await tab.page.goto(`/providers/${provider.id}`);
    await tab.button('Test connection').click();
    await tab.sees('You can still save this provider.');
    await tab.sees('a model runs only once its prices are saved');
    await tab.link('Hello').click();
    await tab.button('Set prices').click();
    await tab.fill({ 'Input price': '1', 'Output price': '2' });
    await assertAccessible(tab.page);
    await tab.button('Save').click();
    await tab.dialog.waitFor({ state: 'detached' });
    await tab.button('Retry').click();
    await tab.shows(tab.replies, ['You said: Hello']);

    await tab.page.goto('/providers/new');
    await tab.button('OpenAI-compatible').click();
    await tab.fill({ Address: model.endpoint.base_url });
    await tab.field(/^API key/).fill(model.endpoint.api_key);
    await tab.button('Test connection').click();
    await tab.sees('You can still save this provider.');
    await tab.button('Add provider').click();
    await tab.seesHeading('Providers');
  });

  it('the emergency stop cancels a reply, and everyone sees it until it is lifted', async (t) => {
    const person = await newPerson(stack);
    const { chat } = await newBusyScene(stack, { owner: person });
    const tab = await open(t, `${stack.url}/chats/${chat.id}`, { as: person, ...PHONE });
    const admin = await open(t, `${stack.url}/budgets`, { as: stack.admin });
    await admin.button('Emergency stop').click();
    await admin.fill({ Reason: 'A <b>loop</b>' });
    await admin.button('Stop now').click();

    const banner = tab.page.getByRole('complementary', { name: 'Emergency stop' });
    await tab.sees('A <b>loop</b>', banner);
    await tab.sees(/Stopped\. .*stop/, tab.page.locator('.turn-state'));
    assert.equal(await tab.button('Lift the stop').count(), 0);
    await assertAccessible(tab.page);
    await assertAccessible(admin.page);
    await admin.button('Lift the stop').click();
    await banner.waitFor({ state: 'detached' });
    await tab.button('Retry').click();
    await tab.shows(tab.replies, ['You said: first']);
  });
});
