// A fake model's script for a sender and its workers, which call it in no fixed order.

import type { Call } from '../fakes/call.ts';
import { Gate, type Script, type ToolUse } from '../fakes/scripts.ts';
import { viaUseTool } from './tools.ts';

export const spawn = (args: object) => viaUseTool('spawn_workers', args);
export const waitFor = (args = {}) => viaUseTool('wait_for_workers', args);

/** Each turn takes the steps planned for its task or message, and then says "Did TASK". */
export class Crew {
  private readonly plans = new Map<string, (ToolUse | Script)[]>();

  readonly script: Script = (call) => {
    const task = this.taskOf(call);
    const turn = call.prompt.messages.slice(this.askedAt(call));
    const step = this.plans.get(task)?.[turn.filter(({ role }) => role === 'assistant').length];
    if (Array.isArray(step)) return call.tool(...step);
    if (step) return step(call);
    call.say(task.startsWith('Workers that') ? 'They are back.' : `Did ${task}`);
  };

  plan(task: string, ...steps: (ToolUse | Script)[]) {
    this.plans.set(task, steps);
  }

  /** Keeps those with this task from answering until the gate is opened. */
  hold(task: string) {
    const gate = new Gate();
    this.plan(task, gate.hold('', `Did ${task}`));
    return gate;
  }

  taskOf(call: Call) {
    const text = call.texts[this.askedAt(call)];
    return /## Your task\n\n(.*)/.exec(text)?.[1] ?? text.replace(/^\[.*?\]:? */, '');
  }

  private askedAt(call: Call) {
    return call.prompt.messages.findLastIndex(({ role }) => role === 'user');
  }
}
