// People who keep talking while something is done to Covey, and the count afterwards.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { answerTo } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { dialogue, newScene, range } from '../support/fixtures.ts';
import { START_MS, type Project } from './project.ts';

const N_CHATS = 24;
const REPLY_MS = 600;

/** Fails unless every message has its one reply. A request that got 503 is counted, and repeated. */
export async function underLoad(project: Project, disturb: () => Promise<unknown>) {
  const { model, agent } = await newScene(project, {
    async script(call) {
      call.say(answerTo(''));
      await sleep(REPLY_MS);
      call.say(call.question);
    },
  });
  const counts = { messages: 0, refused: 0 };
  let isOver = false;

  async function insist(method: string, path: string, body?: object) {
    for (;;) {
      const response = await project.admin.request(method, path, body);
      if (response.status < 300) return response.body;
      assert.equal(response.status, 503, response.text);
      counts.refused++;
      await sleep(100);
    }
  }

  async function talk(chat: Chat) {
    const said: string[] = [];
    while (!isOver) {
      const text = `message ${counts.messages++}`;
      said.push(text);
      const { run_id } = await insist('POST', `${chat.path}/messages`, { text, dedupe_key: text });
      const deadline = performance.now() + START_MS;
      while (!(await insist('GET', `/api/runs/${run_id}`)).finished_at) {
        assert.ok(performance.now() < deadline, `"${text}" was never answered`);
        await sleep(100);
      }
    }
    return said;
  }

  const chats = await Promise.all(range(N_CHATS).map(() => Chat.create(project.admin, agent.id)));
  const disturbed = model.call(2 * N_CHATS).then(disturb);
  const [said] = await Promise.all([
    Promise.all(chats.map(talk)),
    disturbed.then(() => sleep(2 * REPLY_MS)).finally(() => (isOver = true)),
  ]);
  for (const [i, chat] of chats.entries())
    assert.deepEqual(await chat.texts(), dialogue(...said[i]));
  return { ...counts, repeatedCalls: model.calls.length - counts.messages };
}
