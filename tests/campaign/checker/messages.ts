// Every accepted message has exactly one final state, in order, and fails only for a reason.

import { answeredIn, placeOf } from '../tags.ts';
import { groupBy, indexBy, repliesByRun, sum, type Evidence, type Rule } from './evidence.ts';

const FINAL = ['completed', 'failed', 'cancelled', 'budget_exhausted'];

function* storedOnce({ journal, arrivals }: Evidence) {
  const copies = groupBy(arrivals, ({ tag }) => tag);
  const sent = indexBy(journal.sent, ({ tag }) => tag);
  for (const [tag, { length }] of copies) {
    if (length > 1) yield `${tag} was stored ${length} times`;
    if (!sent.has(tag)) yield `${tag} was stored, but never sent`;
  }
  for (const { tag, id } of journal.accepted) {
    const [arrival] = copies.get(tag) ?? [];
    if (!arrival) yield `${tag} (${sent.get(tag)?.path}) was accepted and is lost`;
    else if (id && id !== arrival.id) yield `${tag} was accepted as ${id}, but is ${arrival.id}`;
    else if (!FINAL.includes(arrival.status))
      yield `${tag} has no final state: it is ${arrival.status}`;
  }
  for (const { tag, status } of journal.settled) {
    const stored = copies.get(tag)?.[0].status;
    if (status && stored && status !== stored)
      yield `${tag} was seen to be ${status}, and is now ${stored}`;
  }
}

function* answeredOnce(evidence: Evidence) {
  const replies = repliesByRun(evidence);
  for (const { tag, id, status, version } of evidence.arrivals) {
    if (version === null || status !== 'completed') continue;
    const answers = (replies.get(id) ?? []).filter(({ text }) => answeredIn(text).includes(tag));
    if (answers.length !== 1) yield `${tag} completed with ${answers.length} answers`;
  }
}

/** What Covey starts by itself, it starts once: a task's turn, a hop, a mission's turn, a firing. */
function* startedOnce({ runs, nodes, missions, occurrences }: Evidence) {
  const started = groupBy(runs, ({ origin_id }) => origin_id);
  function* expect(what: string, id: string, turns: number) {
    const { length } = started.get(id) ?? [];
    if (length !== turns) yield `${what} ${id} counts ${turns} turns, and has ${length} runs`;
  }
  for (const [id, own] of groupBy(nodes, ({ graph_id }) => graph_id))
    yield* expect('graph', id, sum(own.map(({ attempts }) => attempts)));
  for (const { id, turns, final_reports } of missions) {
    yield* expect('mission', id, turns);
    if (final_reports !== 1) yield `mission ${id} has ${final_reports} final reports`;
  }
  for (const [id, own] of groupBy(occurrences, ({ schedule_id }) => schedule_id)) {
    yield* expect('schedule', id, own.filter(({ run_id }) => run_id).length);
    for (const [i, { due, every_ms }] of own.entries())
      if (i > 0 && Math.round(due - own[i - 1].last_due) !== every_ms)
        yield `schedule ${id} has a gap or an overlap at ${new Date(due).toISOString()}`;
  }
  const messages = nodes.filter(({ member, tag }) => member && tag);
  for (const [tag, hops] of groupBy(messages, ({ tag }) => tag)) {
    const passed = hops.filter(
      ({ member, status }) => member === 'first' && status === 'completed',
    );
    const taken = hops.filter(({ member }) => member === 'second');
    if (passed.length !== taken.length)
      yield `${tag} was passed on ${passed.length} times, and taken ${taken.length}`;
  }
}

export const once: Rule = (evidence) =>
  [storedOnce, answeredOnce, startedOnce].flatMap((part) => [...part(evidence)]);

export const order: Rule = function* ({ journal, arrivals, messages, nodes }) {
  const versions = new Map(arrivals.map(({ tag, version }) => [tag, version]));
  const accepted = new Set(journal.accepted.map(({ tag }) => tag));
  // Within a place, a message is sent only once the one before has been accepted.
  const sent = journal.sent.filter(({ tag }) => accepted.has(tag) && versions.get(tag));
  for (const own of groupBy(sent, ({ tag }) => placeOf(tag)).values())
    for (const [i, { tag }] of own.entries())
      if (i > 0 && versions.get(tag)! < versions.get(own[i - 1].tag)!)
        yield `${tag} was stored before ${own[i - 1].tag}`;

  const work = messages.filter(({ role }) => role !== 'user');
  for (const [i, { chat_id, turn, run_id }] of work.entries())
    if (chat_id === work[i - 1]?.chat_id && turn < work[i - 1].turn)
      yield `run ${run_id} wrote after the later run ${work[i - 1].run_id}`;

  for (const { id, is_early } of nodes)
    if (is_early) yield `task ${id} did not wait for its blocker`;
};

/** Only a provider, a cap or its own person may keep a message from its answer. A crash may not. */
export const answered: Rule = function* ({ journal, arrivals, runs, nodes }) {
  const paths = new Map(journal.sent.map(({ tag, path }) => [tag, path]));
  const pathOf = new Map(arrivals.map(({ id, tag }) => [id, paths.get(tag)]));
  const outages = journal.fault.filter(({ kind }) => kind.startsWith('provider-'));
  for (const { id, origin, status, error, began, ended } of runs) {
    const isCapped = origin === 'mission' || pathOf.get(id) === 'budget';
    const isExcused =
      status === 'cancelled'
        ? pathOf.get(id) === 'cancel'
        : (isCapped && /budget|cap/i.test(error ?? '')) ||
          outages.some((outage) => began <= outage.at && ended >= outage.began);
    if ((status === 'failed' || status === 'cancelled') && !isExcused)
      yield `run ${id} (${pathOf.get(id) ?? origin}) was ${status}: ${error}`;
  }
  const statuses = new Map(runs.map(({ id, status }) => [id, status]));
  for (const { id, face, status, error, run_id } of nodes)
    if ((status === 'failed' || status === 'cancelled') && statuses.get(run_id ?? '') !== 'failed')
      yield `${face} node ${id} was ${status}: ${error}`;
};
