// Times every route of the web app in Chromium, from following a link until its content shows.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { launchBrowser, openTab } from '../../browser/browser.ts';
import type { Person } from '../../support/fixtures.ts';
import { ROOT } from '../../support/launcher.ts';
import { pick } from '../../support/world.ts';
import { onBoth, type Both, type Scene } from './site.ts';
import type { Timings } from './timings.ts';

export const UNTIMED_PAGES: Record<string, string> = {
  '/setup': 'it is only for an installation with no accounts',
  '/providers/:id/models': 'it needs Ollama',
};

/** No route has this address, so each page starts from an empty one. */
const NOWHERE = '/nowhere';

/** Where the word before `:id` is not the kind of record. */
const KINDS = { runs: 'workflow-runs', in: 'webhooks', out: 'subscriptions' };

/** Read from the source, so that a new one is timed without anyone remembering. */
function routes() {
  const find = (file: string, route: RegExp) => {
    const found = [...readFileSync(join(ROOT, 'web/src/shell', file), 'utf8').matchAll(route)];
    assert.ok(found.length > 0, `${file} no longer lists its routes as ${route}`);
    return found.map(([, pattern]) => pattern);
  };
  const distinct = new Set([
    ...find('App.tsx', /<Route path="([^"]+)"/g),
    ...find('routes.tsx', /^ {2}'(\/[^']*)':/gm),
  ]);
  return [...distinct].filter((route) => !(route in UNTIMED_PAGES)).sort();
}

function addressOf(route: string, { world }: Scene) {
  const token = {
    '/shared': world.bodies['share-links_open'].token,
    '/join': world.bodies.links_inspect.token.split('#')[1],
  }[route];
  const path = route.replace(
    /([\w-]+)\/:id/,
    (_, word) => `${word}/${pick(world.ids, KINDS[word] ?? word)}`,
  );
  return token ? `${path}#${token}` : path;
}

/**
 * Runs in the page. Content shows in the first frame with nothing loading and no request open, if
 * the next frame has none either. A stream of events counts until it begins.
 */
const WATCHER = `{
  let open = 0;
  const fetchUncounted = window.fetch;
  window.fetch = (...request) => (open++, fetchUncounted(...request).finally(() => open--));
  const frame = () => new Promise((next) => requestAnimationFrame(() => setTimeout(next)));
  const isEmpty = () => [...document.querySelectorAll('h1')].some((h) => h.innerText === 'Nothing here');
  const isBusy = () => open > 0 || document.querySelector('.loading') || !document.body.innerText;
  window.shown = async (start, wantsEmpty) => {
    for (let since; performance.now() < start + 20000; ) {
      await frame();
      if (isBusy() || isEmpty() !== wantsEmpty) since = undefined;
      else if (since) return since - start;
      else since = performance.now();
    }
    throw new Error(location.pathname + ' never showed: ' + document.body.innerText.slice(-300));
  };
  window.follow = (address) => {
    const start = performance.now();
    history.pushState(null, '', address);
    return shown(start, address === '${NOWHERE}');
  };
}`;

async function openPage(browser: Browser, as: Person) {
  const { page } = await openTab(browser, as.url + NOWHERE, { as });
  await page.addInitScript(WATCHER);
  return page;
}

/** The scripts come from the cache, and nothing that the app had fetched is left. */
async function load(page: Page) {
  await page.goto('/');
  return page.evaluate<number>('shown(0, false)');
}

async function follow(page: Page, address: string) {
  await page.evaluate(`follow('${NOWHERE}')`);
  const ms = await page.evaluate<number>(`follow('${address}')`);
  assert.equal(await page.locator('.load-error').count(), 0, `${address} shows an error`);
  return ms;
}

/** An admin has the team's pages, and everyone's usage. */
const ROLES = {
  member: (route: string) => !route.startsWith('/team'),
  admin: (route: string) => /^\/(team\/|usage|budgets)/.test(route),
};

export async function timePages(scenes: Both<Scene>, timings: Timings, times: number) {
  const browser = await launchBrowser();
  try {
    for (const [role, isTheirs] of Object.entries(ROLES)) {
      const tabs = await onBoth(scenes, async (scene) => ({
        scene,
        page: await openPage(browser, scene[role]),
      }));
      const theirs = routes().filter(isTheirs);
      const as = role === 'admin' ? ', as an admin' : '';
      for (let n = 0; n < 2 * times + 1; n++) {
        const loads = await onBoth(tabs, ({ page }) => load(page));
        timings.add(`loading the app${as}`, loads, 'the browser starts its scripts');
        for (const route of theirs.filter((route) => n < times || timings.isInDoubt(route + as)))
          timings.add(
            route + as,
            await onBoth(tabs, ({ page, scene }) => follow(page, addressOf(route, scene))),
          );
      }
      await onBoth(tabs, ({ page }) => page.context().close());
    }
  } finally {
    await browser.close();
  }
}
