// Tries a limit on time by moving stored times back.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/eventually.ts';
import type { Stack } from '../support/stack.ts';
import { holdTo } from './gauge.ts';

export const MINUTE = 60;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Makes one that is so many seconds old, and gives a way to ask whether it is still there. */
export type Maker = (age: number) => Promise<() => Promise<boolean>>;

export function ageingOn(stack: Stack) {
  /** Moves `table.column` back in the rows that have the value, and gives a test for those rows. */
  async function backdate(place: string, age: number, key: string, value: string) {
    const [table, column] = place.split('.');
    const moved = await stack.sql(
      `UPDATE ${table} SET ${column} = ${column} - make_interval(secs => $1)
       WHERE ${key} = $2 AND ${column} IS NOT NULL RETURNING true`,
      age,
      value,
    );
    assert.ok(moved.length, `There is no ${place} to move`);
    return async () =>
      (await stack.sql(`SELECT FROM ${table} WHERE ${key} = $1`, value)).length > 0;
  }

  /** With `looksEvery`, Covey is given so many seconds in which it might wrongly end the younger. */
  function lasts(what: string, limit: number, make: Maker, looksEvery = 0) {
    const margin = Math.min(limit / 4, 5 * MINUTE);
    async function younger() {
      const isThere = await make(limit - margin);
      await sleep(looksEvery * 1000);
      assert.ok(await isThere(), 'It should last');
    }
    const older = (age: number) => async () => {
      const isThere = await make(age);
      await eventually(async () => !(await isThere()), 'it to end');
    };
    it(`holds for ${what}`, async () => {
      await holdTo(stack, { cpuMs: 3000, mib: 64 }, [
        ['just under', younger],
        ['just over', older(limit + margin)],
        ['far over', older(10 * limit)],
      ]);
    });
  }

  return { backdate, lasts };
}
