// Tries a limit on time by waiting it out. All the trials of a file wait at the same time.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, it } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { cpuMs } from '../../bench/meters.ts';
import type { Page } from '../../fakes/site.ts';
import type { Chat } from '../../support/chat.ts';
import type { Client } from '../../support/client.ts';
import type { Env } from '../../support/launcher.ts';
import { descendants } from '../../support/processes.ts';
import { Stack } from '../../support/stack.ts';
import { toolResults } from '../../support/tools.ts';

export const MINUTE = 60;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const SIDE_BY_SIDE = { concurrency: true };

/**
 * What a Covey may take while it waits: of any one service, and of all its processes. Each open
 * command is watched, for some 0.5% of a core. One wait that spun would take a whole core.
 */
const CAP = { mib: 128, cpuSeconds: 30, shareOfCore: 0.15 };

/** Does not keep the tests from ending, as a fake that was given up on would. */
export const sleep = (seconds: number) => setTimeout(seconds * 1000, undefined, { ref: false });

export const now = () => performance.now() / 1000;

/** How far under a limit is "just under", on a busy machine. */
const marginOf = (limit: number) => Math.min(Math.max(limit / 10, 4), limit / 2, MINUTE);

/** Polls ever less often, so that a long wait costs little. Its trial bounds it. */
export async function until<T>(check: () => T | Promise<T>) {
  for (const began = now(); ; await sleep(0.1 + (now() - began) / 50)) {
    const value = await check();
    if (value) return value;
  }
}

export const delayed =
  (seconds: number, page: Page): Page =>
  (...visit) =>
    sleep(seconds).then(() => page(...visit));

/** Gives the answer, or throws the status and cause of the refusal. */
export async function call(client: Client, method: string, path: string, body?: unknown) {
  const response = await client.request(method, path, body);
  if (response.status >= 400) throw new Error(`${response.status} ${response.text}`);
  return response.body;
}

/** Throws why the run failed, unless it completes. */
export async function completion(chat: Chat, runId: string) {
  await until(async () => (await chat.run(runId)).finished_at);
  const { status, error } = await chat.run(runId);
  if (status !== 'completed') throw new Error(error);
}

/** Throws the result of the run's last tool call, unless that is as wanted. */
export async function toolSays(chat: Chat, runId: string, wanted: RegExp) {
  await completion(chat, runId);
  const { text } = (await toolResults(chat, runId)).at(-1);
  if (!wanted.test(text)) throw new Error(text);
}

function checkUse(stack: Stack, seconds: number) {
  const used = cpuMs(stack.launcher.pid) / 1000;
  assert.ok(used < CAP.cpuSeconds + CAP.shareOfCore * seconds, `${used} s of CPU in ${seconds} s`);
  for (const { pid, name } of descendants(stack.launcher.pid))
    if (/^covey-(storage|chat|missions|sched|conn|sandbox)/.test(name)) {
      const kib = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]);
      assert.ok(kib < CAP.mib * 1024, `${name} took ${kib} KiB`);
    }
}

/** Sets up something that takes so many seconds, and gives the way to start it. */
type Setting = (seconds: number) => Promise<() => Promise<unknown>>;

/** Makes something, and gives a way to ask, once, whether it is still there. */
type Maker = () => Promise<() => Promise<boolean>>;

export function useWaits(prepare: () => Env | Promise<Env> = () => ({})) {
  const began = now();
  const stacks: Stack[] = [];
  const options = { env: {} };
  const stack = new Stack(options);
  let awake: NodeJS.Timeout;
  let queue: Promise<unknown> = Promise.resolve();

  before(async () => {
    awake = setInterval(() => {}, 1000 * MINUTE);
    options.env = await prepare();
    stacks.push(await stack.start());
  });

  after(async () => {
    clearInterval(awake);
    try {
      for (const each of stacks) checkUse(each, now() - began);
    } finally {
      await Promise.all(stacks.map((each) => each.stop()));
    }
  });

  /** Set-ups take turns, so that no trial's wait is stretched by a rush of them. */
  function inTurn<T>(setUp: () => Promise<T>) {
    const result = queue.then(setUp);
    queue = result.catch(() => {});
    return result;
  }

  /** For a trial that stops a part of Covey, or takes all of some room. */
  async function ownStack(env: Env = {}) {
    const own = await new Stack({ env: { ...options.env, ...env } }).start();
    stacks.push(own);
    return own;
  }

  function trial(what: string, limit: number, ...sides: (() => Promise<string | void>)[]) {
    it(`holds for ${what}`, { timeout: 1000 * (1.25 * limit + 5 * MINUTE) }, async (t) => {
      const told = (error: Error) => {
        console.error(`${what}: ${error.message}`); // the report may be an hour away
        throw error;
      };
      for (const side of await Promise.allSettled(sides.map((side) => side().catch(told)))) {
        if (side.status === 'rejected') throw side.reason;
        if (side.value) t.diagnostic(side.value);
      }
    });
  }

  /** What takes just under the limit must succeed. Ten times that is cut off near it, for the cause. */
  function cutsOff(what: string, limit: number, cause: RegExp, setUp: Setting) {
    const under = limit - marginOf(limit);
    async function timed(seconds: number, judge: (work: Promise<unknown>) => Promise<unknown>) {
      const start = await inTurn(() => setUp(seconds));
      const startedAt = now();
      await judge(start());
      const took = now() - startedAt;
      const report = `${seconds} s of work ended after ${took.toFixed(1)} s`;
      assert.ok(took > under - 1 && took < limit + 10 + 2 * marginOf(limit), report);
      return report;
    }
    trial(
      what,
      limit,
      () => timed(under, (work) => work),
      () => timed(10 * limit, (work) => assert.rejects(work, cause)),
    );
  }

  /** One must be there just before the limit, and another gone soon after it. */
  function lasts(what: string, limit: number, make: Maker, grace = marginOf(limit)) {
    const side = (age: number) => async () => {
      const isThere = await inTurn(make);
      await sleep(age);
      assert.equal(await isThere(), age < limit, `After ${age} s`);
    };
    trial(what, limit, side(limit - marginOf(limit)), side(limit + grace));
  }

  return { stack, ownStack, inTurn, trial, cutsOff, lasts };
}
