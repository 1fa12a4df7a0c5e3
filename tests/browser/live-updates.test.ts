import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page, Request } from 'playwright-core';
import { Gate, say, stall } from '../fakes/scripts.ts';
import { eventually } from '../support/eventually.ts';
import { unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { Tab } from './browser.ts';
import { useChats } from './scene.ts';

const OUTAGE = /net::ERR_|status of 50[23]/;

function watchStreams(page: Page) {
  const open = new Set<Request>();
  page.on('request', (request) => request.url().includes('/events') && open.add(request));
  page.on('requestfailed', (request) => open.delete(request));
  page.on('requestfinished', (request) => open.delete(request));
  return open;
}

describe('live updates', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: '2000' } });
  const openChat = useChats(stack);

  it('take up a reply midway after a reload, and do not poll', async (t) => {
    const { tab, page, model } = await openChat(t);
    model.next(stall('Before'));
    await tab.send('Go');
    await tab.shows(tab.replies, ['Before']);
    await page.reload();
    await tab.shows(tab.replies, ['Before']);
    model.calls[0].say(' and after');
    await tab.shows(tab.replies, ['Before and after']);

    await page.clock.install();
    await sleep(500);
    const requests: string[] = [];
    page.on('request', (request) => requests.push(request.url()));
    await page.clock.fastForward(30_000);
    await sleep(500);
    assert.deepEqual(requests, []);
  });

  it('resume without gap or repeat after nginx was away', async (t) => {
    const { tab, page, model } = await openChat(t);
    tab.expectErrors(OUTAGE);
    model.next(stall('one'));
    await tab.send('Count');
    await tab.shows(tab.replies, ['one']);

    await stack.launcher.down('nginx', 'SIGTERM');
    model.calls[0].say(' two');
    await tab.sees('Reconnecting');
    await stack.launcher.up('nginx');
    await tab.shows(tab.replies, ['one two']);
    model.calls[0].say(' three');
    await tab.shows(tab.replies, ['one two three']);
    model.calls[0].finish();
    await tab.button('Copy reply').waitFor();
    assert.equal(await page.getByText('Reconnecting').count(), 0);
  });

  it('outlast 503s, and drop the half reply of a worker that was killed', async (t) => {
    const { tab, page, model } = await openChat(t);
    tab.expectErrors(OUTAGE);
    const gate = new Gate();
    model.next(stall('Lost half'), gate.hold('Fresh start', ', whole.'));
    await tab.send('Go');
    await tab.shows(tab.replies, ['Lost half']);

    const refused = page.waitForResponse(
      (response) => response.status() === 503 && response.url().includes('after='),
    );
    await stack.launcher.down('chat-1');
    await refused;
    await stack.launcher.up('chat-1');
    await tab.shows(tab.replies, ['Fresh start']);
    gate.open();
    await tab.shows(tab.replies, ['Fresh start, whole.']);
  });

  it('let go of their streams in a hidden tab, and catch up when it is shown', async (t) => {
    const { tab, page, model, chat } = await openChat(t);
    const streams = watchStreams(page);
    await page.reload();
    model.next(stall('Seen'), say('Missed'), stall('Under way'));
    await tab.send('one');
    await tab.shows(tab.replies, ['Seen']);
    await eventually(() => streams.size === 2);

    await tab.setHidden(true);
    await eventually(() => streams.size === 0);
    model.calls[0].say(' and unseen');
    model.calls[0].finish();
    await chat.ask('two');
    await chat.send('three');
    const title = unique('Renamed ');
    await stack.admin.patch(chat.path, { title });

    await tab.setHidden(false);
    await tab.shows(tab.replies, ['Seen and unseen', 'Missed', 'Under way']);
    await tab.seesHeading(title);
  });

  it('leave connections free with four windows side by side', async (t) => {
    const { tab, page } = await openChat(t);
    const tabs = [tab];
    while (tabs.length < 4) {
      const other = new Tab(await page.context().newPage());
      await other.page.goto(page.url());
      tabs.push(other);
    }
    const text = unique('To all ');
    await tabs[3].send(text);
    for (const each of tabs) {
      await each.shows(each.replies, [`You said: ${text}`]);
      await each.link(text).waitFor();
      each.assertNoErrors();
    }
  });
});
