// No tool with side effects ran twice, and history tells the truth about those that ran.

import { keyIn } from '../tags.ts';
import { groupBy, type Evidence, type Rule } from './evidence.ts';

/** How often each key had its effect. A task that an agent made is its own record. */
export function countEffects({ journal, nodes }: Evidence) {
  const keys = [
    ...journal.effect.map(({ key }) => key),
    ...nodes.flatMap(({ title }) => keyIn(title) ?? []),
  ];
  return new Map([...groupBy(keys, (key) => key)].map(([key, { length }]) => [key, length]));
}

export const effects: Rule = function* (evidence) {
  const { messages } = evidence;
  const counts = countEffects(evidence);
  const results = new Map(
    messages.map((message) => [`${message.run_id} ${message.call_id}`, message]),
  );
  const stored = new Set<string>();
  for (const { run_id, tool_calls } of messages)
    for (const call of tool_calls ?? []) {
      const key = keyIn(call.arguments);
      if (!key || call.name.startsWith('mission_')) continue;
      stored.add(key);
      if (results.get(`${run_id} ${call.id}`)?.is_error === false && !counts.has(key))
        yield `run ${run_id} says that ${key} worked, but it had no effect`;
    }
  for (const [key, count] of counts) {
    if (count > 1) yield `${key} had its effect ${count} times`;
    if (!stored.has(key)) yield `${key} had an effect, but no history holds its call`;
  }
};
