// Covey has recovered from a fault once both hold, as its clients see it:
// - every message that was sent before the fault ended, and was accepted, has ended;
// - on every path, a message that was sent after the fault ended has been served.

import { arrivalsOn, indexBy, type Evidence, type Rule } from './evidence.ts';

export const RECOVERY_MS = 15_000;

/** For each fault, how long that took from its end, and what took longest. */
export function recoveries({ journal }: Evidence) {
  const accepted = new Set(journal.accepted.map(({ tag }) => tag));
  const ends = indexBy(journal.settled, ({ tag }) => tag);
  const messages = journal.sent
    .filter(({ tag }) => accepted.has(tag))
    .map(({ tag, path, at }) => ({
      tag,
      path,
      sent: at,
      ended: ends.get(tag)?.at ?? Infinity,
      served: ends.get(tag)?.served,
    }));

  return journal.fault.map((fault) => {
    const times = new Map(journal.plan[0].paths.map((path) => [path, Infinity]));
    let slowest = { at: fault.at, what: 'nothing' };
    for (const { tag, path, sent, ended, served } of messages) {
      if (sent < fault.at && ended > slowest.at) slowest = { at: ended, what: `${tag} (${path})` };
      if (sent >= fault.at && served && ended < times.get(path)!) times.set(path, ended);
    }
    for (const [path, at] of times)
      if (at > slowest.at) slowest = { at, what: `a new message (${path})` };
    return { ...fault, ms: slowest.at - fault.at, slowest: slowest.what };
  });
}

/**
 * While a copy hangs, so do the requests that nginx gives it. So this goes by the database: how
 * long after the hang's start the last plain turn from before it ended.
 */
export function takeovers(evidence: Evidence) {
  const { journal, runs } = evidence;
  const ids = new Set(arrivalsOn(evidence, 'chat').map(({ id }) => id));
  return journal.fault
    .filter(({ kind }) => kind === 'hang-chat')
    .map((fault) => {
      const held = runs.filter(({ id, began }) => ids.has(id) && began < fault.began);
      const end = held.reduce((last, { ended }) => Math.max(last, ended), fault.began);
      return { ...fault, ms: end - fault.began, slowest: 'taking over its runs' };
    });
}

export const recovery: Rule = (evidence) =>
  [...recoveries(evidence), ...takeovers(evidence)]
    .filter(({ ms }) => ms > RECOVERY_MS)
    .map(
      ({ kind, detail, ms, slowest }) =>
        `after ${kind} (${detail}), ${slowest} took ${ms / 1000} s`,
    );
