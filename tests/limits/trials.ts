// Tries a limit from both sides.

import assert from 'node:assert/strict';
import { it } from 'node:test';
import type { Stack } from '../support/stack.ts';
import { holdTo, type Cap } from './gauge.ts';

export const KIB = 1024;
export const MIB = 1024 * KIB;

/** For a limit that cuts rather than refuses: throws "Cut at N" unless all has come. */
export function whole(got: number, wanted: number, isSaidToBeCut?: boolean) {
  if (isSaidToBeCut !== undefined)
    assert.equal(isSaidToBeCut, got < wanted, `It is wrong about a cut: ${got} of ${wanted}`);
  if (got !== wanted) throw new Error(`Cut at ${got}.`);
}

export function trialsOn(stack: Stack) {
  /** Gives the answer, or throws the cause of the refusal. */
  async function call(method: string, path: string, body?: unknown) {
    const response = await stack.admin.request(method, path, body);
    if (response.status >= 400) throw new Error(response.text);
    return response.body;
  }

  /** The work must succeed at the first size, and be refused at the second for that cause. */
  function holds(
    what: string,
    [under, over]: number[],
    cause: RegExp,
    work: (size: number) => Promise<unknown>,
    { overCpuMs = 3000, ...cap }: Partial<Cap> & { overCpuMs?: number } = {},
  ) {
    it(`holds for ${what}`, async (t) => {
      const most = { cpuMs: 2000, mib: 64, ...cap };
      t.diagnostic(`under: ${await holdTo(stack, most, [[`${under}`, () => work(under)]])}`);
      const refusal = () => assert.rejects(work(over), cause);
      const quick = { ...most, cpuMs: Math.min(most.cpuMs, overCpuMs) };
      t.diagnostic(`over: ${await holdTo(stack, quick, [[`${over}`, refusal]])}`);
    });
  }

  return {
    holds,
    get: (path: string) => call('GET', path),
    post: (path: string, body?: unknown) => call('POST', path, body),
  };
}
