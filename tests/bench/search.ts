// Recall among one person's many memories, by words and by meaning too.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { FakeEmbedder } from '../fakes/embedder.ts';
import type { Client } from '../support/client.ts';
import { range } from '../support/fixtures.ts';
import { median, millisecondsOf } from './meters.ts';
import { Prose } from './prose.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const MEMORIES = 100_000;
const QUESTIONS = 200;
const WRITERS = 4;

export async function untilEmbedded(admin: Client) {
  for (let waiting = 1; waiting > 0; await sleep(1000)) {
    const status = await admin.get('/api/embeddings');
    assert.equal(status.error, null);
    waiting = status.waiting;
  }
}

/** The median and the 95th percentile, over questions that have not been asked before. */
async function askAll({ api }: Rig, prose: Prose) {
  const times: number[] = [];
  while (times.length < QUESTIONS) {
    const path = `/api/passages?limit=5&q=${encodeURIComponent(prose.sentence(5, 20))}`;
    times.push(await millisecondsOf(() => api.drain(path)));
  }
  return [median(times), times.sort((a, b) => a - b)[QUESTIONS * 0.95]];
}

async function checkFinds({ api }: Rig, text: string) {
  const { items } = await api.json(`/api/passages?limit=5&q=${encodeURIComponent(text)}`);
  assert.equal(items[0].text, text);
}

function recallWorkload(): Workload {
  let prose: Prose;
  let sample = '';
  let byWords: number[][] = [];
  let fake: FakeEmbedder;
  return {
    name: 'recall',
    rows: [
      { label: 'Recall among 100,000 memories, by words', unit: ' ms', atMost: 20 },
      { label: 'Recall by words: 95th percentile', unit: ' ms' },
      { label: 'Recall among 100,000 memories, hybrid', unit: ' ms', atMost: 20 },
      { label: 'Recall, hybrid: 95th percentile', unit: ' ms' },
    ],
    // Embedding them all takes long, so the rounds by words come first.
    async prepare(rig) {
      const { admin } = rig.stack;
      prose = new Prose();
      const texts = range(MEMORIES).map(() => prose.sentence(8, 40));
      sample = texts[MEMORIES / 2];
      const write = async () => {
        while (texts.length) await rig.api.json('/api/memories', { text: texts.pop() });
      };
      await Promise.all(range(WRITERS).map(write));
      await checkFinds(rig, sample);
      byWords = [await askAll(rig, prose), await askAll(rig, prose), await askAll(rig, prose)];

      fake = await FakeEmbedder.start();
      const { id } = await admin.create('/api/providers', fake.provider);
      await admin.expect(200, 'POST', '/api/embeddings', { provider_id: id, model: 'embed-small' });
      await untilEmbedded(admin);
      await checkFinds(rig, sample);
    },
    async measure(rig) {
      const calls = fake.calls.length;
      const hybrid = await askAll(rig, prose);
      assert.equal(fake.calls.length, calls + QUESTIONS);
      return [...byWords.pop()!, ...hybrid];
    },
  };
}

export const searchWorkloads = [recallWorkload()];
