// What a page's main thread spends, and how soon it shows a key.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'playwright-core';

const KEY_EVERY_MS = 120;

// These run in the page. They are text because tsx puts helpers of its own into functions.
const WATCH = `{
  window.watched?.stop.abort();
  const { keys, tasks, stop } = (window.watched = { keys: [], tasks: [], stop: new AbortController() });
  const observer = new PerformanceObserver((list) => tasks.push(...list.getEntries().map((task) => task.duration)));
  observer.observe({ type: 'longtask' });
  stop.signal.onabort = () => observer.disconnect();
  // A task that is posted from a frame's callback runs once that frame has been painted.
  addEventListener('keydown', ({ timeStamp }) => requestAnimationFrame(() =>
    scheduler.postTask(() => keys.push(performance.now() - timeStamp), { priority: 'user-blocking' })),
    { capture: true, signal: stop.signal });
}`;
const READ = `new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))
  .then(() => ({ keys: watched.keys, tasks: watched.tasks }))`;

/** The main thread's CPU, its longest task (0 if none reached 50 ms), and each key's time to paint. */
export async function watchPage(page: Page, work: () => Promise<unknown>) {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busySeconds = async () => {
    const { metrics } = await session.send('Performance.getMetrics');
    return metrics.find(({ name }) => name === 'TaskDuration')!.value;
  };
  await page.evaluate(WATCH);
  const [start, busyBefore] = [performance.now(), await busySeconds()];
  await work();
  const { keys, tasks } = await page.evaluate<{ keys: number[]; tasks: number[] }>(READ);
  const busyMs = ((await busySeconds()) - busyBefore) * 1000;
  await session.detach();
  return { seconds: (performance.now() - start) / 1000, busyMs, longestMs: Math.max(0, ...tasks), keys };
}

/** Types into whatever has the focus, at a quick typist's pace. */
export async function type(page: Page, text: string) {
  for (const key of text) await Promise.all([page.keyboard.press(key), sleep(KEY_EVERY_MS)]);
}
