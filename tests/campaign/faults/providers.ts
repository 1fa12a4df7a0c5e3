// Models that stall, lie, refuse and throttle.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '../../fakes/call.ts';
import type { Dice } from '../dice.ts';
import type { World } from '../world.ts';
import { counted, spell, type Faults } from './fault.ts';

type Misdeed = (call: Call) => unknown;

/** Every call, or every other, meets one of the misdeeds, which ends its answer. */
async function misbehave(
  { provider }: World,
  dice: Dice,
  over: Promise<unknown>,
  misdeeds: Misdeed[],
) {
  const spoils = counted(dice, dice.between(1, 2));
  provider.meddle = async (call) => {
    if (!spoils()) return false;
    await dice.pick(misdeeds)(call);
    return true;
  };
  await over;
  provider.meddle = undefined;
  return `${spoils.count} calls`;
}

/** Each begins as a reply does, and is none. */
const HALF_TRUTHS: Misdeed[] = [
  (call) => call.hangUp(),
  (call) => call.die(),
  (call) => call.fail('Overloaded'),
  (call) => [call.raw('data: {"choices": [{"delta\n\n<html>Bad gateway</html>\n\n'), call.hangUp()],
  (call) => [call.tool('shell', '{"command": "echo key0z >>effects.log"}'), call.hangUp()],
];

export const providerFaults: Faults = {
  'provider-stalls'(world, dice) {
    const over = spell(dice);
    return misbehave(world, dice, over, [
      (call) => over.then(() => call.die()),
      (call) => {
        call.say('Half');
        return over.then(() => call.die());
      },
    ]);
  },

  'provider-lies': (world, dice) =>
    misbehave(
      world,
      dice,
      spell(dice),
      HALF_TRUTHS.map((ending) => (call) => {
        call.say('Half');
        return ending(call);
      }),
    ),

  /** These are not tried again, so their runs fail, and people must be told. */
  'provider-refuses': (world, dice) =>
    misbehave(world, dice, sleep(1000), [
      (call) => call.refuse(400, 'Invalid request.'),
      (call) => call.refuse(401, 'Incorrect API key.'),
    ]),

  'provider-throttles': (world, dice) =>
    misbehave(world, dice, spell(dice), [
      (call) => call.refuse(429, 'Rate limit reached.', { 'retry-after': '1' }),
      (call) => call.refuse(429, 'Rate limit reached.'),
      (call) => call.refuse(503, 'Overloaded.'),
    ]),
};
