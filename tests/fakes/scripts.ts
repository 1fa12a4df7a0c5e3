// Common ways for the fake model to answer. Any function of a Call is a script.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from './call.ts';

export type Script = (call: Call) => unknown;

export const answerTo = (question: string) => `You said: ${question}`;

export const echo: Script = (call) => call.say(answerTo(''), call.question);

export const say =
  (...pieces: string[]): Script =>
  (call) =>
    call.say(...pieces);

export type ToolUse = [name: string, args?: object | string, id?: string];

/** Makes the calls in one step. */
export const callTools =
  (...calls: ToolUse[]): Script =>
  (call) =>
    calls.forEach((use) => call.tool(...use));

/** Streams the pieces with a pause after each, so that they arrive apart. */
export const drip =
  (pieces: Iterable<string>, pauseMs = 2): Script =>
  async (call) => {
    for (const piece of pieces) {
      call.say(piece);
      await sleep(pauseMs);
    }
  };

export const refuse =
  (status: number, message = 'The fake says no.', headers = {}): Script =>
  (call) =>
    call.refuse(status, message, headers);

export const throttle = (retryAfter: number | string) =>
  refuse(429, 'Rate limit reached.', { 'retry-after': String(retryAfter) });

/** Streams the pieces, then neither goes on nor closes. */
export const stall =
  (...pieces: string[]): Script =>
  (call) => {
    call.say(...pieces);
    return call.closed;
  };

/** Streams the pieces, then drops the connection. */
export const die =
  (...pieces: string[]): Script =>
  (call) => {
    call.say(...pieces);
    return call.die();
  };

/** Holds replies half way until it is opened. */
export class Gate {
  open!: () => void;
  readonly opened = new Promise<void>((resolve) => (this.open = resolve));

  /** Streams before, waits, then streams after. The defaults add up to what echo says. */
  hold(before = answerTo(''), after?: string): Script {
    return async (call) => {
      if (before) call.say(before);
      await this.opened;
      call.say(after ?? call.question);
    };
  }
}
