// Debian's Chromium, and tabs of Covey that fail their test on any error in the console.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { after, before, type TestContext } from 'node:test';
import {
  chromium,
  type Browser,
  type BrowserContextOptions,
  type Locator,
  type Page,
  type Request,
} from 'playwright-core';
import type { Person } from '../support/fixtures.ts';
import { eventually, PATIENCE_MS } from '../support/eventually.ts';

export const PHONE = { viewport: { width: 390, height: 780 }, isMobile: true, hasTouch: true };

export interface TabOptions extends BrowserContextOptions {
  /** Starts with this person's login. */
  as?: Person;
}

const nameOf = (request: Request) => `${request.method()} ${request.url()}`;

export class Tab {
  private readonly errors: string[] = [];
  private readonly failedRequests: string[] = [];
  private readonly openRequests = new Set<Request>();
  /** The app asks who is logged in, and 401 is how it hears "nobody". */
  private readonly expected = [/status of 401 .*\/api\/me$/];

  constructor(readonly page: Page) {
    page.setDefaultTimeout(PATIENCE_MS);
    page.on('pageerror', (error) => this.errors.push(error.stack ?? error.message));
    page.on('console', (message) => {
      if (message.type() === 'error')
        this.errors.push(`${message.text()} ${message.location().url}`);
    });
    page.on('request', (request) => this.openRequests.add(request));
    page.on('requestfinished', (request) => this.openRequests.delete(request));
    page.on('requestfailed', (request) => {
      this.openRequests.delete(request);
      this.failedRequests.push(`${nameOf(request)} ${request.failure()?.errorText}`);
    });
  }

  /** What someone would want to know of this tab if its test has failed. */
  async describe() {
    const text = await this.page.locator('body').innerText({ timeout: 5000 }).catch(String);
    const list = (lines: string[]) => ['', ...lines.slice(-20)].join('\n  ') || ' none';
    return [
      `Address: ${this.page.url()}`,
      `Text: ${JSON.stringify(text.slice(0, 3000))}`,
      `Console errors:${list(this.errors)}`,
      `Failed requests:${list(this.failedRequests)}`,
      `Open requests:${list([...this.openRequests].map(nameOf))}`,
    ].join('\n');
  }

  /** Allows errors that the test brings about, such as Chromium's note of a refused request. */
  expectErrors(pattern: RegExp) {
    this.expected.push(pattern);
  }

  assertNoErrors() {
    const errors = this.errors.filter(
      (error) => !this.expected.some((pattern) => pattern.test(error)),
    );
    assert.deepEqual(errors, [], 'The console should hold no errors');
  }

  button(name: string | RegExp, within: Page | Locator = this.page) {
    return within.getByRole('button', { name, exact: true });
  }

  link(name: string | RegExp, within: Page | Locator = this.page) {
    return within.getByRole('link', { name, exact: true });
  }

  field(label: string | RegExp, within: Page | Locator = this.page) {
    return within.getByLabel(label, { exact: true });
  }

  get dialog() {
    return this.page.getByRole('dialog');
  }

  get composer() {
    return this.page.getByRole('textbox', { name: 'Message', exact: true });
  }

  get questions() {
    return this.page.locator('.question .bubble');
  }

  get replies() {
    return this.page.locator('.reply .markdown');
  }

  /** Fills fields by their labels. */
  async fill(values: Record<string, string>, within?: Locator) {
    for (const [label, value] of Object.entries(values))
      await this.field(label, within).fill(value);
  }

  async choose(menu: string | RegExp, item: string | RegExp) {
    await this.button(menu).click();
    await this.page.getByRole('menuitem', { name: item }).click();
  }

  /** Presses a button, and gives the file that the browser then saves. */
  async download(button: string) {
    const [file] = await Promise.all([
      this.page.waitForEvent('download'),
      this.button(button).click(),
    ]);
    return readFile(await file.path());
  }

  async logIn({ email, password }: { email: string; password: string }) {
    await this.fill({ Email: email, Password: password });
    await this.button('Log in').click();
  }

  /** Sends a message, and waits until Covey has accepted it. */
  async send(text: string, key = 'Enter') {
    await this.composer.fill(text);
    await this.composer.press(key);
    await eventually(async () => (await this.composer.inputValue()) === '', 'the draft to be sent');
  }

  async sees(text: string | RegExp, within: Page | Locator = this.page) {
    await within.getByText(text).filter({ visible: true }).first().waitFor();
  }

  async seesHeading(name: string | RegExp) {
    await this.page.getByRole('heading', { name, level: 1, exact: true }).waitFor();
  }

  /** Waits until the elements have exactly these texts. */
  async shows(elements: Locator, texts: string[]) {
    await eventually(async () => {
      assert.deepEqual(await elements.allInnerTexts(), texts);
      return true;
    }, String(elements));
  }

  /** Headless tabs are always visible, so this says otherwise as the browser would. */
  async setHidden(hidden: boolean) {
    await this.page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, hidden);
  }
}

/** The headless shell is the same engine. Whole Chromium builds a window for each profile too. */
export function launchBrowser() {
  return chromium.launch({ executablePath: '/usr/bin/chromium-headless-shell', args: ['--disable-gpu'] });
}

/** Opens an address in a browser profile of its own. */
export async function openTab(browser: Browser, url: string, { as, ...options }: TabOptions = {}) {
  const { origin } = new URL(url);
  const context = await browser.newContext({
    baseURL: origin,
    locale: 'en-US',
    reducedMotion: 'reduce',
    permissions: ['clipboard-read', 'clipboard-write'],
    ...options,
  });
  if (as) {
    const [name, value] = as.browser.headers.cookie.split('=');
    await context.addCookies([{ name, value, url: origin }]);
  }
  const tab = new Tab(await context.newPage());
  await tab.page.goto(url);
  return tab;
}

/** It goes into the error itself, which is all that the report's summary shows. Needs Node.js 20. */
async function explainFailure(test: TestContext & { error?: Error }, tab: Tab) {
  const cause = test.error?.cause;
  if (cause instanceof Error) cause.stack += `\n\n${await tab.describe()}\n`;
}

/** Gives a function that opens tabs in the enclosing describe(). Each closes with its test. */
export function useBrowser() {
  let browser: Browser;
  before(async () => (browser = await launchBrowser()));
  after(() => browser.close());

  return async (test: TestContext, url: string, options?: TabOptions) => {
    const tab = await openTab(browser, url, options);
    test.after(async () => {
      await explainFailure(test, tab);
      await tab.page.context().close();
      tab.assertNoErrors();
    });
    return tab;
  };
}
