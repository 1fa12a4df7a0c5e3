// Has an agent make given tool calls.

import type { FakeModel } from '../fakes/model.ts';
import { callTools, say, type ToolUse } from '../fakes/scripts.ts';
import type { Chat } from './chat.ts';
import { eventually } from './eventually.ts';
import { unique } from './fixtures.ts';

interface Scene {
  model: FakeModel;
  chat: Chat;
}

/** Calls a tool that is not listed in requests. */
export const viaUseTool = (name: string, args: object = {}): ToolUse => [
  'use_tool',
  { name, arguments: args },
];

/** Starts a run whose model makes the calls in one step, then says "Done.". Gives the run's id. */
export async function startTools({ model, chat }: Scene, ...calls: ToolUse[]): Promise<string> {
  model.next(callTools(...calls), say('Done.'));
  return (await chat.send('Use your tools.')).run_id;
}

/** The run's tool messages so far, oldest first. */
export async function toolResults(chat: Chat, runId: string) {
  return (await chat.messages()).filter(({ run_id, role }) => run_id === runId && role === 'tool');
}

/** Has the calls made in one step, waits for the run to complete, and gives the tool messages. */
export async function runTools(scene: Scene, ...calls: ToolUse[]) {
  const runId = await startTools(scene, ...calls);
  await scene.chat.ended(runId);
  return toolResults(scene.chat, runId);
}

export async function runTool(scene: Scene, name: string, args: object | string = {}) {
  return (await runTools(scene, [name, args]))[0];
}

/** Waits for a run to be parked, and gives it. */
export function parked(chat: Chat, runId: string) {
  const waiting = async () => {
    const run = await chat.run(runId);
    return run.status === 'waiting' && run;
  };
  return eventually(waiting, `run ${runId} to wait`);
}

/** Waits for the run to ask for an approval, and gives that. */
export function pendingApproval(chat: Chat, runId: string) {
  const find = async () =>
    (await chat.client.pages('/api/approvals?status=pending'))
      .flat()
      .find(({ run_id }) => run_id === runId);
  return eventually(find, `an approval for run ${runId}`);
}

export const todo = (text: string): ToolUse => ['write_todos', { items: [{ text }] }];

/** A call with a side effect that asks first, and a way to count how often it has had it. */
export function agentCreation({ chat, provider }) {
  const fields = { name: unique('made-'), provider_id: provider.id, model: provider.models[0].id };
  const count = async () =>
    (await chat.client.list('/api/agents')).filter(({ name }) => name === fields.name).length;
  return { fields, use: viaUseTool('agents_create', fields), count };
}

export const decide = (chat: Chat, approval: { id: string }, decision: object) =>
  chat.client.expect(200, 'POST', `/api/approvals/${approval.id}/decision`, decision);
