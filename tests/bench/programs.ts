// Workloads of whole programs: the server at rest, the web app and the command.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Request } from 'playwright-core';
import { launchBrowser } from '../browser/browser.ts';
import { Cli } from '../support/cli.ts';
import { medianMs, millisecondsOf, pssMiB, sum } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Subject } from './subject.ts';
import type { Workload } from './workload.ts';

const REST_MS = 2000;

/** What Chromium, with an empty cache, fetches to show a chat and in the seconds after. */
async function scriptKilobytes(server: Subject) {
  const { url, cookie } = await server.chatPage();
  const [name, value] = cookie.split('=');
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage();
    await page.context().addCookies([{ name, value, url: new URL(url).origin }]);
    const requests: Request[] = [];
    page.on('request', (request) => requests.push(request));
    await page.goto(url);
    await page.getByText('w198 w199').first().waitFor();
    await sleep(REST_MS);

    const scripts = requests.filter((request) => /\.js($|\?)/.test(request.url()));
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

export const serverWorkloads: Workload<Subject>[] = [
  {
    name: 'idle',
    rows: [{ label: 'Idle memory', unit: ' MiB', atMost: 98, margin: 2 }],
    async measure(server) {
      await server.restart();
      await sleep(REST_MS);
      return [pssMiB(server.pid)];
    },
  },
  {
    name: 'restart',
    rows: [{ label: 'Restart: from SIGTERM to ready', unit: ' s', atMost: 1.2, margin: 2 }],
    async measure(server) {
      // runsv pauses for a second when a daemon ends within its first, as no real restart does.
      await sleep(REST_MS);
      return [(await millisecondsOf(() => server.restart())) / 1000];
    },
  },
];

export const scriptWorkload: Workload<Subject> = {
  name: 'script',
  rows: [
    { label: 'Script on a first visit to a chat, compressed', unit: ' kB', atMost: 180, margin: 4 },
  ],
  measure: scriptKilobytes,
};

export const programWorkloads: Workload[] = [
  ...serverWorkloads,
  scriptWorkload,
  {
    name: 'cli',
    rows: [
      { label: '`covey run`, start to exit', unit: ' ms' },
      { label: '`covey chats list` of 50, start to exit', unit: ' ms' },
    ],
    measure: commandTimes,
  },
];
