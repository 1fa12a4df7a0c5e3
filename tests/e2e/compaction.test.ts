// Summarising a chat's history to make room.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Call } from '../fakes/call.ts';
import { promptTokens } from '../fakes/call.ts';
import { formatNames } from '../fakes/model.ts';
import { refuse, say, stall, type Script } from '../fakes/scripts.ts';
import { newProvider, newScene, range, type SceneOptions } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { runTool, todo } from '../support/tools.ts';

const WINDOW = 20_000;
const SUMMARY = 'They talked about birds at length.';
const FACT = 'The key is under the heron.';

const filler = (tokens: number) => 'word'.repeat(tokens);
const isSummary = (call: Call) => call.prompt.tools.length === 0;

describe('compaction', () => {
  const stack = useStack({ env: { COVEY_RETRY_MS: '10', COVEY_MODEL_SILENCE_MS: '1500' } });

  /** A chat that began with FACT. Its summaries are written by the queue's scripts, or properly. */
  async function setUp(options: SceneOptions = {}, reply: Script = say('Noted.')) {
    const summarisers: Script[] = [];
    const scene = await newScene(stack, { contextTokens: WINDOW, ...options });
    scene.model.script = say('Noted.');
    await scene.chat.ask(FACT);
    scene.model.script = (call) =>
      (isSummary(call) ? (summarisers.shift() ?? say(SUMMARY)) : reply)(call);
    const path = `${scene.chat.path}/compactions`;
    return {
      ...scene,
      summarisers,
      summaries: () => scene.model.calls.filter(isSummary),
      lastRequest: () => scene.model.calls.at(-1)!.rawBody,
      listed: () => stack.admin.list(path),
      compact: async () => (await stack.admin.expect(202, 'POST', path)).run_id,
    };
  }

  it('begins at 80% of the window, and leaves the originals for people and the agent', async () => {
    const scene = await setUp();
    const { chat, model, summaries } = scene;
    let turns = 0;
    while (summaries().length === 0) await chat.ask(`${turns++} ${filler(1000)}`);
    const largest = Math.max(...model.calls.map(({ prompt }) => promptTokens(prompt)));
    assert.ok(largest > 0.7 * WINDOW && largest < 0.82 * WINDOW, `${largest} tokens`);
    assert.ok(summaries()[0].question.includes(FACT));
    assert.ok(scene.lastRequest().includes(SUMMARY) && !scene.lastRequest().includes(FACT));
    assert.equal((await chat.messages()).length, 2 + 2 * turns);
    assert.ok((await runTool(scene, 'search_history', { query: 'HERON key' })).text.includes(FACT));
  });

  for (const format of formatNames) {
    it(`follows an overflow when the window is not known (${format})`, async () => {
      const scene = await setUp({ format, provider: { models: [{ id: 'fake-1' }] } });
      while (scene.model.refusals.length === 0) await scene.chat.ask(filler(3000));
      assert.ok(scene.lastRequest().includes(SUMMARY));
    });

    it(`keeps the live instruction word for word through two summaries (fault 11, ${format})`, async () => {
      const instruction = 'Count the  herons,\nthen "report" to Ø.';
      let steps = 0;
      const work = (call: Call) => {
        if (++steps > 9) return call.say('Reported.');
        call.think(`Step ${steps}`);
        call.tool('write_todos', {
          items: range(15).map((i) => ({ text: `${steps}.${i} ${filler(120)}` })),
        });
      };
      const { chat, model, summaries } = await setUp({ format }, work);
      await chat.ended((await chat.send(instruction)).run_id);
      assert.ok(summaries().length >= 2);
      for (const call of model.calls.slice(1))
        assert.ok(isSummary(call) || call.texts.some((text) => text.includes(instruction)));
      assert.deepEqual(model.refusals, []);
    });
  }

  it('is done on request', async () => {
    const { chat, compact, listed, lastRequest } = await setUp();
    await chat.ask(filler(3000));
    const before = (await chat.get()).context_used;
    await chat.ended(await compact());
    assert.ok((await chat.get()).context_used < before);
    assert.deepEqual(
      (await listed()).map(({ summary }) => summary),
      [SUMMARY],
    );
    await chat.ask('Next');
    assert.ok(lastRequest().includes(SUMMARY) && !lastRequest().includes(FACT));
  });

  it('is done when a person types /compact', async () => {
    const { chat, listed } = await setUp();
    await chat.ask('/compact');
    assert.equal((await listed()).length, 1);
  });

  it("is done at the agent's wish, and its run goes on", async () => {
    const { chat, model, lastRequest } = await setUp();
    model.next((call) => {
      call.tool('compact_context');
      call.tool(...todo('a'));
    });
    await chat.ended((await chat.send('Tidy up')).run_id);
    assert.ok(lastRequest().includes(SUMMARY) && lastRequest().includes('Tidy up'));
    assert.equal((await chat.texts()).at(-1), 'Noted.');
  });

  it('is made by the next model if the first cannot', async () => {
    const second = await stack.fakeModel({ script: say(SUMMARY) });
    const fallback = { provider_id: (await newProvider(stack.admin, second)).id, model: 'fake-1' };
    const { chat, compact, listed, summarisers } = await setUp({
      agent: { fallbacks: [fallback] },
    });
    summarisers.push(refuse(401));
    await chat.ended(await compact());
    assert.ok((await listed()).some(({ summary }) => summary === SUMMARY));
  });

  it('loses nothing to a summary that is empty, fails or hangs (fault 10)', async () => {
    const { chat, compact, listed, summarisers, lastRequest } = await setUp();
    for (const script of [say(''), say('OK'), refuse(500), stall()]) {
      summarisers.push(script);
      assert.match((await chat.ended(await compact(), 'failed')).error, /could not be summarised/);
      await chat.ask('Still there?');
      assert.ok(lastRequest().includes(FACT));
    }
    await chat.ended(await compact());
    assert.equal((await listed()).filter(({ error }) => error).length, 4);
  });

  it('answers though a summary fails, and makes one later (fault 10)', async () => {
    const { chat, summaries, summarisers, lastRequest } = await setUp();
    summarisers.push(say(''));
    while (summaries().length === 0) await chat.ask(filler(1000));
    assert.ok(lastRequest().includes(FACT));
    await chat.ask('Again');
    assert.ok(lastRequest().includes(SUMMARY));
  });

  it('does not keep trying when the instructions are the bulk (fault 12)', async () => {
    const { chat, summaries } = await setUp({ agent: { instructions: filler(0.8 * WINDOW) } });
    for (const i of range(5)) await chat.ask(`Message ${i}`);
    assert.ok(summaries().length <= 1);
    assert.match((await chat.askInVain(filler(0.3 * WINDOW))).error, /cannot shrink.*instructions/);
    assert.ok(summaries().length <= 3);
    await chat.ask('A short one');
  });
});
