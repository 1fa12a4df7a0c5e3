// A fault strikes, and returns as soon as nothing of its own holds Covey back.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Daemons } from '../daemons.ts';
import type { Dice } from '../dice.ts';
import type { World } from '../world.ts';

/** Gives what it did, in words. */
export type Fault = (world: World, dice: Dice, daemons: Daemons) => Promise<string>;
export type Faults = Record<string, Fault>;

/** How long one lasts that is more than a single blow. */
export const spell = (dice: Dice) => sleep(dice.between(1000, 3000));

/** Gives a function that says yes at these odds, and counts how often it has. */
export function counted(dice: Dice, odds: number) {
  const draw = () => dice.oneIn(odds) && ++draw.count > 0;
  draw.count = 0;
  return draw;
}
