// However and whenever a run is interrupted, the chat goes on with a history that is accepted.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '../fakes/call.ts';
import { formatNames, type FormatName } from '../fakes/model.ts';
import { say, type ToolUse } from '../fakes/scripts.ts';
import { eventually } from '../support/eventually.ts';
import { newScene, range } from '../support/fixtures.ts';
import { seededRandom } from '../support/random.ts';
import { useStack } from '../support/stack.ts';
import { agentCreation, todo } from '../support/tools.ts';

const CHATS_PER_FORMAT = 2;
const ROUNDS = 4;
const ACTS_PER_ROUND = 12;

type Random = (bound: number) => number;
const pick = <T>(random: Random, choices: T[]) => choices[random(choices.length)];

/** A model that thinks, talks and calls at random, and often breaks off. */
function unreliable(scene, random: Random) {
  const uses: (() => ToolUse)[] = [
    () => todo(`${random(1000)}`),
    () => ['find_tools', { query: 'agents' }],
    () => agentCreation(scene).use,
    () => ['ask_human', { question: 'Which?' }],
    () => ['wait', { seconds: 3600 }],
    () => ['compact_context'],
    () => ['write_todos', '{"items": ['],
    () => ['no.such', {}, 'call.0'],
  ];
  const endings: ((call: Call) => unknown)[] = [
    (call) => call.die(),
    (call) => call.hangUp(),
    (call) => call.fail('Overloaded'),
    (call) => call.finish({ truncated: true }),
  ];
  return async (call: Call) => {
    if (random(12) === 0) return call.refuse(pick(random, [400, 401, 500]), 'No.');
    if (call.prompt.tools.length === 0) return call.say('They used a number of tools.');
    if (random(2)) call.think(`Thought ${random(1000)}`);
    if (random(2)) call.say('Working.');
    for (let left = random(4); left > 0; left--) {
      call.tool(...pick(random, uses)());
      await sleep(random(4));
    }
    if (random(5) === 0) await pick(random, endings)(call);
  };
}

describe('any interruption', () => {
  const stack = useStack({
    env: { COVEY_CHAT_COPIES: '1', COVEY_LEASE_MS: '1000', COVEY_RETRY_MS: '1' },
  });

  async function newSubject(format: FormatName, name: string) {
    const scene = await newScene(stack, { format });
    const { chat } = scene;
    scene.model.script = unreliable(scene, seededRandom(`model/${name}`));
    const random = seededRandom(`person/${name}`);
    const runs = [(await chat.send('Begin')).run_id];
    const send = (queue: string) => async () =>
      runs.push((await chat.send(`Message ${runs.length}`, { queue })).run_id);
    const post = (path: string, body?: object) => stack.admin.request('POST', path, body);
    const decide = async () => {
      for (const { id, chat_id } of await stack.admin.list('/api/approvals?status=pending'))
        if (chat_id === chat.id)
          await post(`/api/approvals/${id}/decision`, { allow: random(2) === 0 });
    };
    const cancel = () => post(`/api/runs/${runs.at(-1)}/cancel`);
    const retry = () => post(`/api/runs/${runs.at(-1)}/retry`);
    const acts = [send('followup'), send('steer'), send('collect'), decide, decide, cancel, retry];

    async function meddle() {
      for (let left = ACTS_PER_ROUND; left > 0; left--) {
        await sleep(random(40));
        await pick<() => Promise<unknown>>(random, acts)();
      }
    }
    return { ...scene, meddle };
  }

  it('leaves a history that a strict provider accepts, in each format', async () => {
    const subjects = await Promise.all(
      formatNames.flatMap((format) =>
        range(CHATS_PER_FORMAT).map((i) => newSubject(format, `${format}/${i}`)),
      ),
    );
    for (const round of range(ROUNDS)) {
      await Promise.all(subjects.map(({ meddle }) => meddle()));
      if (round % 2) continue;
      await stack.launcher.kill('chat-1');
      await eventually(() => stack.admin.get('/api/chats'));
    }

    let results = 0;
    for (const { model, chat } of subjects) {
      model.script = say('All is well.');
      await chat.send('Settle down', { queue: 'steer' });
      // A reply that was already on its way may yet park the run, which a message then ends.
      await eventually(async () => {
        const { run_id } = await chat.send('Hello', { queue: 'steer' });
        return chat.ended(run_id, 'completed', 3000);
      });
      assert.deepEqual(model.refusals, []);
      assert.match(model.calls.at(-1)!.question, /Hello$/);
      results += model.calls.filter((call) => call.results.length > 0).length;
    }
    assert.ok(results >= 20, `Only ${results} requests followed a tool`);
  });
});
