import { setTimeout as sleep } from 'node:timers/promises';

/** Long enough for a sanitized build on a busy machine. Only a failing test waits it out. */
export const PATIENCE_MS = 30_000;

/** Polls until check gives a truthy value, and returns that. A throw counts as "not yet". */
export async function eventually<T>(
  check: () => T | Promise<T>,
  what = check.toString(),
  timeoutMs = PATIENCE_MS,
) {
  const deadline = performance.now() + timeoutMs;
  for (let pauseMs = 2; ; pauseMs = Math.min(pauseMs * 1.5, 100)) {
    let cause: unknown;
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadline)
      throw new Error(`Waited ${timeoutMs} ms for ${what}${cause ? `: ${cause}` : ''}`, { cause });
    await sleep(pauseMs);
  }
}
