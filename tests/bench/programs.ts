// Workloads of whole programs: the server at rest, the web app and the command.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Request } from 'playwright-core';
import { launchBrowser } from '../browser/browser.ts';
import { Cli } from '../support/cli.ts';
import { Launcher } from '../support/launcher.ts';
import { medianMs, millisecondsOf, pssMiB, sum } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const REST_MS = 2000;

async function restart({ stack }: Rig) {
  await stack.launcher.stop();
  stack.launcher = new Launcher(stack.home, { COVEY_PORT: String(stack.port) });
  assert.ok(await stack.launcher.started(), stack.launcher.output);
}

/** What Chromium, with an empty cache, fetches to show a chat and in the seconds after. */
async function scriptKilobytes({ stack, api }: Rig) {
  const [chat] = (await api.json('/api/chats')).items;
  const [name, value] = stack.admin.browser.headers.cookie.split('=');
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage();
    await page.context().addCookies([{ name, value, url: stack.url }]);
    const requests: Request[] = [];
    page.on('request', (request) => requests.push(request));
    await page.goto(`${stack.url}/chats/${chat.id}`);
    await page.getByText('w198 w199').first().waitFor();
    await sleep(REST_MS);

    const scripts = requests.filter((request) => request.url().endsWith('.js'));
    const sizes = await Promise.all(scripts.map((request) => request.sizes()));
    assert.ok(sizes.length > 0);
    return [sum(sizes.map(({ responseBodySize }) => responseBodySize)) / 1000];
  } finally {
    await browser.close();
  }
}

async function commandTimes({ stack, covey, checkReply }: Rig) {
  const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: stack.admin.token });
  await covey.crowd(50, 1);
  const run = async () => checkReply((await cli.text('run', '--prompt', 'Hello')).trimEnd());
  const list = async () =>
    assert.equal((await cli.text('chats', 'list', '--limit=50')).trimEnd().split('\n').length, 51);
  return [await medianMs(21, run), await medianMs(21, list)];
}

export const programWorkloads: Workload[] = [
  {
    name: 'idle',
    rows: [{ label: 'Idle memory', unit: ' MiB', atMost: 98 }],
    async measure(rig) {
      await restart(rig);
      await sleep(REST_MS);
      return [pssMiB(rig.pid)];
    },
  },
  {
    name: 'restart',
    rows: [{ label: 'Restart: from SIGTERM to ready', unit: ' s', atMost: 1.2 }],
    async measure(rig) {
      // runsv pauses for a second when a daemon ends within its first, as no real restart does.
      await sleep(REST_MS);
      return [(await millisecondsOf(() => restart(rig))) / 1000];
    },
  },
  {
    name: 'script',
    rows: [{ label: 'Script on a first visit to a chat, compressed', unit: ' kB', atMost: 180 }],
    prepare: ({ covey }) => covey.converse(1),
    measure: scriptKilobytes,
  },
  {
    name: 'cli',
    rows: [
      { label: '`covey run`, start to exit', unit: ' ms' },
      { label: '`covey chats list` of 50, start to exit', unit: ' ms' },
    ],
    measure: commandTimes,
  },
];
