// Chat platforms that go down, stall, lie and throttle, all four at once.

import { setTimeout as sleep } from 'node:timers/promises';
import type { FakePlatform } from '../../fakes/platform.ts';
import { Refusal, tooMany } from '../../fakes/telegram/wire.ts';
import type { World } from '../world.ts';
import { spell, type Faults } from './fault.ts';

const setDown = ({ platforms }: World, down: boolean) =>
  Promise.all(Object.values(platforms.byName).map((fake) => fake.setDown(down)));

const patience = () => sleep(30_000, undefined, { ref: false });

export const platformFaults: Faults = {
  async 'platforms-down'(world, dice) {
    await setDown(world, true);
    await spell(dice);
    await setDown(world, false);
    return 'connections refused';
  },

  /** Each makes a message and does not say so, until it drops its connections. */
  async 'platforms-stall'(world, dice) {
    const fakes = Object.values(world.platforms.byName);
    let swallowed = 0;
    const swallow = (fake: FakePlatform) => fake.swallowNextPost().then(() => swallowed++);
    // A fake that was still waiting for its post would go on stalling after the fault's end.
    await Promise.all([spell(dice), Promise.race([Promise.all(fakes.map(swallow)), patience()])]);
    await setDown(world, true);
    await setDown(world, false);
    return `${swallowed} posts`;
  },

  /** They report failures of posts that they made, and of posts that they did not. */
  async 'platforms-lie'({ platforms }, dice) {
    const { slack, slackSocket, telegram, discord } = platforms.fakes!;
    for (const { api } of [slack, slackSocket])
      api.next(
        'chat.postMessage',
        ...dice
          .shuffled([true, false])
          .map((afterWork) => ({ error: 'internal_error', afterWork })),
      );
    void telegram.spoilNext(
      'sendMessage',
      dice.pick(['drop', new Refusal(502, 'Bad Gateway')] as const),
    );
    discord.server.failNextPost();
    await spell(dice);
    return 'posts on each';
  },

  async 'platforms-throttle'({ platforms }, dice) {
    const { slack, slackSocket, telegram, discord } = platforms.fakes!;
    const seconds = dice.between(1, 3);
    for (const { api } of [slack, slackSocket])
      api.next('chat.postMessage', { retryAfter: seconds });
    void telegram.spoilNext('sendMessage', tooMany(seconds));
    discord.limits.throttleNext(/^POST .*messages/, seconds * 1000, dice.oneIn(2));
    await spell(dice);
    return `for ${seconds} s`;
  },
};
