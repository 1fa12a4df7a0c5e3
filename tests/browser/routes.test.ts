// Every page, taken from the app's own routes. One whose address needs a record that is not to be
// found here fails the test.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, it } from 'node:test';
import { FakeOllama } from '../fakes/ollama.ts';
import { eventually } from '../support/eventually.ts';
import { ROOT } from '../support/launcher.ts';
import { useStack } from '../support/stack.ts';
import { newWorld, pick } from '../support/world.ts';
import { assertFits, assertNoViolations } from './axe.ts';
import { PHONE, useBrowser, type Tab } from './browser.ts';

const DESKTOP = { width: 1280, height: 800 };

/** It is shown only to someone with no agent, as in the newcomer's test. */
const SET_UP = '/setup';

/** The world's name for the kind of record that follows a word in a path, where the two differ. */
const KINDS = { runs: 'workflow-runs', in: 'webhooks', out: 'subscriptions' };

function sources(extension: string) {
  const root = join(ROOT, 'web/src');
  return (readdirSync(root, { recursive: true }) as string[])
    .filter((name) => name.endsWith(extension))
    .map((name) => ({ name, text: readFileSync(join(root, name), 'utf8') }));
}

/** The keys of the table of routes, and the path of any other Route. */
function routes() {
  return sources('.tsx').flatMap(({ name, text }) => {
    const route = name === 'shell/routes.tsx' ? /^ {2}'(\/.*?)':/gm : /<Route [^>]*path="(.*?)"/g;
    return [...text.matchAll(route)].map(([, path]) => path);
  });
}

/** Goes there as a link would, and waits until all of the page has come. */
async function visit({ page }: Tab, address: string) {
  await page.evaluate((to) => {
    for (const heading of document.querySelectorAll('h1')) heading.dataset.was = heading.innerText;
    history.pushState(null, '', to);
  }, address);
  await page.waitForFunction(() => {
    const heading = document.querySelector('h1');
    const isNew = heading && heading.dataset.was !== heading.innerText;
    return isNew && !document.querySelector('.loading');
  });
  const heading = await page.locator('h1').innerText();
  assert.doesNotMatch(heading, /^(Nothing here|No such|This (link|page|chat))/, address);
  assert.equal(await page.locator('.load-error').count(), 0, address);
}

describe('every page', () => {
  const stack = useStack();
  const open = useBrowser();

  // Each further variant would add ten seconds. The other tests run axe in light and on a desktop.
  it('is accessible in the dark on a phone, and fits that and a desktop', async (t) => {
    const { admin } = stack;
    const { ids, chat } = await newWorld(stack, admin);
    const ollama = await FakeOllama.start();
    t.after(() => ollama.stop());
    const local = await admin.create('/api/providers', ollama.provider);
    const special = {
      '/shared': (await admin.create('/api/share-links', { chat_id: chat.id })).link_path,
      '/join': (await admin.create('/api/invitations', { email: 'new@example.com' })).link_path,
      '/login': '/login?sso=failed',
      '/providers/:id/models': `/providers/${local.id}/models`,
    };
    const fillIn = (route: string) =>
      route.replace(/([\w-]+)\/:\w+/g, (_, word) => `${word}/${pick(ids, KINDS[word] ?? word)}`);

    const all = routes().filter((route) => route !== SET_UP && route !== '/team');
    assert.ok(all.includes('/join') && all.includes('/team/health'), 'The routes should be found');
    const tab = await open(t, `${stack.url}/nowhere`, { as: admin, viewport: PHONE.viewport });
    tab.expectErrors(/status of 404 .*finish-login/);
    await tab.seesHeading('Nothing here');
    for (const route of all) {
      await visit(tab, special[route] ?? fillIn(route));
      await assertNoViolations(tab.page, 'dark');
      await assertFits(tab.page);
      await tab.page.setViewportSize(DESKTOP);
      await assertFits(tab.page);
      await tab.page.setViewportSize(PHONE.viewport);
    }
    t.diagnostic(`${all.length} pages`);
  });

  it('keeps the keyboard on its row of tabs, or else at its heading', async (t) => {
    const tab = await open(t, `${stack.url}/missions`, { as: stack.admin });
    const focused = () => tab.page.evaluate(() => document.activeElement?.textContent);
    await tab.link('Schedules').press('Enter');
    await tab.seesHeading('Schedules');
    assert.equal(await focused(), 'Schedules');
    assert.equal(await tab.page.locator('.tabs :focus').count(), 1);
    await tab.link('New schedule').press('Enter');
    await eventually(async () => (await tab.page.locator('h1:focus').count()) === 1);
    assert.equal(await focused(), 'New schedule');
  });

  // A page's styles stay once they have been loaded, and would then change the other page.
  it('names its styles apart from those of other pages', () => {
    const owners = new Map<string, string>();
    for (const { name, text } of sources('.css')) {
      if (/^(ui|styles|chat|markdown)\//.test(name)) continue;
      for (const [, style] of text.matchAll(/^\.([\w-]+)(?: \{| [a-z])/gm)) {
        assert.equal(owners.get(style) ?? dirname(name), dirname(name), `.${style} is styled twice`);
        owners.set(style, dirname(name));
      }
    }
  });
});
