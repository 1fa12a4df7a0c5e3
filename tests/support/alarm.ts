import type { Stack } from './stack.ts';

/** Has the scheduler's clock look at once, after a test has moved times behind its back. */
export async function ringAlarm(stack: Stack) {
  const channel = await stack.redis('PUBSUB', 'CHANNELS', '*:news:alarm');
  await stack.redis('PUBLISH', channel, '  ');
}
