// History only grew, every call has its result, and each request to a model was valid and held one
// chat's words.

import { placeOf } from '../tags.ts';
import { groupBy, type Rule, type Run, type StoredMessage } from './evidence.ts';

function* transcript({ id, status }: Run, messages: StoredMessage[]) {
  const open = new Set<string | null>();
  let hasEnded = false;
  for (const { role, call_id, tool_calls } of messages.filter(({ role }) => role !== 'user')) {
    if (hasEnded) yield `run ${id} goes on after its last reply`;
    if (role === 'tool' && !open.delete(call_id))
      yield `run ${id} has a result that answers no open call`;
    if (role === 'assistant' && open.size > 0)
      yield `run ${id} has a reply before its calls' results`;
    for (const call of tool_calls ?? []) open.add(call.id);
    hasEnded = role === 'assistant' && !tool_calls?.length;
  }
  if (status === 'completed' && open.size > 0) yield `run ${id} completed with a call open`;
  if (messages.some(({ role, text }) => role === 'assistant' && text.includes('Half')))
    yield `run ${id} kept a reply that the provider broke off`;
}

export const history: Rule = function* ({ journal, runs, messages }) {
  const byRun = groupBy(messages, ({ run_id }) => run_id);
  for (const run of runs) yield* transcript(run, byRun.get(run.id) ?? []);

  const texts = new Map(messages.map(({ id, text }) => [id, text]));
  for (const [id, text] of journal.read.flatMap((page) => page.messages))
    if (texts.get(id) !== text)
      yield `message ${id} was read, and has since ${texts.has(id) ? 'changed' : 'gone'}`;

  for (const { why } of journal.rejected) yield `a provider rejected a request: ${why}`;
  for (const { tags } of journal.prompt)
    if (new Set(tags.map(placeOf)).size > 1)
      yield `one prompt held words from several places: ${tags}`;
};
