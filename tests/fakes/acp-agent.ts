// A coding agent that speaks the Agent Client Protocol, and does what each prompt's steps say.
// With the argument `loads` or `resumes`, it offers that way back to the sessions in its home.

import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const loads = process.argv.includes('loads');
const resume = process.argv.includes('resumes') ? {} : undefined;
const heard = [];
const answers = new Map();
let cancelled = () => {};

const send = (message) =>
  process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const update = (sessionId, update) =>
  send({ method: 'session/update', params: { sessionId, update } });
const chunk = (kind, text) => ({ sessionUpdate: kind, content: { type: 'text', text } });
const kept = (sessionId) => `${process.env.HOME}/${sessionId}`;

/** With `stretch`, each text in the update is repeated, past what a prompt could hold. */
const stretched = ({ update, stretch = 1 }) =>
  JSON.parse(JSON.stringify(update), (key, value) =>
    key === 'text' && stretch > 1 ? value.repeat(stretch) : value,
  );

async function mayRun(sessionId, toolCall) {
  const id = randomUUID();
  const kinds = ['allow_always', 'allow_once', 'reject_always', 'reject_once'];
  const options = kinds.map((kind) => ({ kind, name: kind, optionId: kind }));
  send({ id, method: 'session/request_permission', params: { sessionId, toolCall, options } });
  const { outcome } = await new Promise<{ outcome }>((resolve) => answers.set(id, resolve));
  return outcome.optionId === 'allow_once';
}

async function run(sessionId, { sh, asks, kind = 'execute' }) {
  const toolCall = { toolCallId: randomUUID(), title: 'A command', kind };
  const change = (fields) =>
    update(sessionId, { sessionUpdate: 'tool_call_update', ...toolCall, ...fields });
  update(sessionId, { sessionUpdate: 'tool_call', ...toolCall, rawInput: {} });
  change({ rawInput: { command: sh } });
  if (asks && !(await mayRun(sessionId, toolCall))) return change({ status: 'failed' });
  const { stdout, stderr, status } = spawnSync('sh', ['-c', sh], { encoding: 'utf8' });
  const content = [{ type: 'content', content: { type: 'text', text: stdout + stderr } }];
  change({ status: status ? 'failed' : 'completed', content });
}

async function takeTurn({ sessionId, prompt }) {
  const say = (text) => update(sessionId, chunk('agent_message_chunk', text));
  const plan = prompt.findLast(({ text }) => text?.includes('Steps: '))?.text ?? '';
  for (const step of JSON.parse(/Steps: (.*)/.exec(plan)?.[1] ?? '[]')) {
    for (let n = 0; n < (step.times ?? 1); n++) {
      if (step.say) say(step.say);
      if (step.update) update(sessionId, stretched(step));
    }
    if (step.think) update(sessionId, chunk('agent_thought_chunk', step.think));
    if (step.sh) await run(sessionId, step);
    if (step.reports) say(JSON.stringify(heard));
    if (step.exit) process.stderr.write('Out of ideas\n', () => process.exit(step.exit));
    if (step.fail) throw step.fail;
    if (step.stop) return { stopReason: step.stop };
    if (step.hangs || step.exit) {
      await new Promise<void>((resolve) => (cancelled = resolve));
      writeFileSync('cancelled', '');
      return { stopReason: 'cancelled' };
    }
  }
  return { stopReason: 'end_turn' };
}

const methods = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: {
      loadSession: loads,
      sessionCapabilities: { resume },
      promptCapabilities: { image: true },
    },
  }),
  'session/new': () => {
    const sessionId = randomUUID();
    writeFileSync(kept(sessionId), '');
    return { sessionId };
  },
  'session/load': ({ sessionId }) => {
    if (!loads || !existsSync(kept(sessionId))) throw { code: -32002, message: 'No such session' };
    update(sessionId, chunk('agent_message_chunk', 'A replay'));
    return null;
  },
  'session/resume': () => ({}),
  'session/prompt': takeTurn,
  'session/cancel': () => cancelled(),
};

createInterface(process.stdin).on('line', async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  heard.push({ method, params, result });
  if (!method) return answers.get(id)(result);
  try {
    const answer = await methods[method](params);
    if (id !== undefined) send({ id, result: answer });
  } catch (error) {
    send({ id, error });
  }
});
