// A scripted model that plays every part in a mission in waves.

import type { Call } from '../fakes/call.ts';
import type { Script } from '../fakes/scripts.ts';

export const task = (title: string, fields = {}) => ({
  title,
  objective: `Make ${title}.`,
  done_when: `${title} exists.`,
  scope: `Only ${title}.`,
  ...fields,
});

/** The message that began the turn. */
export const askedOf = (call: Call) =>
  call.texts[call.prompt.messages.findLastIndex(({ role }) => role === 'user')];

/** The title of the task that a worker was given. */
export const taskOf = (call: Call) => /^Make (.+?)\.$/m.exec(askedOf(call))?.[1];

/** Accepts each result but those that say "sloppy". */
export function audit(call: Call) {
  const results = askedOf(call).matchAll(/## Task (\d+): .*\n\nDone when[^<]*<untrusted-\S+>([^<]*)/g);
  const verdicts = [...results].map(([, number, result]) => ({
    task: Number(number),
    ...(result.includes('sloppy')
      ? { verdict: 'reject', reason: 'It lacks care.' }
      : { verdict: 'accept', reason: 'It is there.' }),
  }));
  call.tool('mission_audit', { verdicts });
}

/** Plans these tasks, audits, and claims. Each of a task's scripts answers one of its calls. */
export function crew(tasks: object[], scripts: Record<string, Script[]> = {}): Script {
  return (call) => {
    const [asked, title] = [askedOf(call), taskOf(call)];
    if (title) return (scripts[title]?.shift() ?? (() => call.say(`Made ${title}.`)))(call);
    if (/no task is left|No planned task is left/.test(call.question))
      return call.tool('mission_complete', { text: 'All is made.' });
    if (call.results.length > 0) return call.say('Over.');
    if (asked.includes('Workers will do this')) return call.tool('mission_plan', { tasks });
    return asked.includes('Audit wave') ? audit(call) : call.say('I see.');
  };
}
