// Each reply reached the conversation that asked, once and in order, and nothing reached another.
// The repeats that docs/connectors.md admits for Telegram are allowed.

import type { Entry } from '../journal.ts';
import { answeredIn, placeOf, stampIn } from '../tags.ts';
import { arrivalsOn, groupBy, indexBy, type Evidence, type Rule, type Run } from './evidence.ts';

/** A reply that took this long may have been streamed, into a message whose id Covey never got. */
const PREVIEW_MS = 1000;

export const isLabelled = (text: string) => text.includes('Sent again');

function* conversation(
  { place, platform, texts }: Entry<'shown'>,
  runs: Run[],
  stamps: Map<string, string | undefined>,
  unknown: Set<string | null>,
) {
  const where = `conversation ${place} on ${platform}`;
  const mayRepeat = platform === 'telegram';
  for (const tag of texts.flatMap(answeredIn))
    if (placeOf(tag) !== place) yield `the answer to ${tag} went to ${where}`;
  if (!mayRepeat && texts.some(isLabelled)) yield `${where} got a labelled repeat`;

  let last = -1;
  for (const { id, began, ended } of runs.filter(({ status }) => status === 'completed')) {
    const copies = texts.filter((text) => stampIn(text) === stamps.get(id));
    const labelled = copies.filter(isLabelled).length;
    const allowed = mayRepeat && ended - began > PREVIEW_MS ? 2 : 1;
    if (copies.length === 0 && !unknown.has(id))
      yield `the reply of run ${id} never reached ${where}`;
    if (labelled > 1 || copies.length - labelled > allowed)
      yield `the reply of run ${id} reached ${where} ${copies.length} times`;
    const position = texts.lastIndexOf(copies.at(-1)!);
    if (position >= 0 && position < last)
      yield `the reply of run ${id} reached ${where} out of order`;
    last = Math.max(last, position);
  }
  const failures = runs.filter(({ id, status }) => status === 'failed' && !unknown.has(id)).length;
  if (texts.filter((text) => text.includes('could not answer')).length < failures)
    yield `${where} was not told of a failure`;
}

function* conversations({ journal, arrivals, runs, messages, undelivered }: Evidence) {
  const byId = indexBy(runs, ({ id }) => id);
  const byPlace = groupBy(arrivals, ({ tag }) => placeOf(tag));
  const replies = messages.filter(({ role }) => role === 'assistant');
  const stamps = new Map(replies.map(({ run_id, text }) => [run_id, stampIn(text)]));
  const unknown = new Set(undelivered.map(({ run_id }) => run_id));
  for (const shown of journal.shown) {
    const own = [...new Set(byPlace.get(shown.place)?.flatMap(({ id }) => byId.get(id) ?? []))];
    own.sort((a, b) => a.turn - b.turn);
    yield* conversation(shown, own, stamps, unknown);
  }
  for (const { id, status, platform, error } of undelivered)
    if (status !== 'unknown' || platform !== 'telegram')
      yield `delivery ${id} on ${platform} is ${status}: ${error}`;
}

/** An event may come again, but only as itself. */
function* events(evidence: Evidence) {
  const due = indexBy(arrivalsOn(evidence, 'webhook'), ({ id }) => id);
  const heard = groupBy(evidence.journal.event, ({ run }) => run);
  for (const run of heard.keys())
    if (!due.has(run)) yield `the subscriber heard of another's run ${run}`;
  for (const { id, status } of due.values()) {
    const kinds = [...new Set(heard.get(id)?.map((event) => `${event.type} ${event.id}`))];
    if (kinds.length !== 1 || !kinds[0].startsWith(`run.${status} `))
      yield `run ${id} is ${status}, and its events were [${kinds}]`;
  }
}

export const deliveries: Rule = (evidence) => [...conversations(evidence), ...events(evidence)];
