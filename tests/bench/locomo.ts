// Measures recall@5 on LoCoMo, by words and hybrid. docs/search.md gives the method.
//
//   npm run recall -- path/to/locomo10.json http://127.0.0.1:8080/v1 MODEL

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { newPerson } from '../support/fixtures.ts';
import { Stack } from '../support/stack.ts';
import { Driver } from './driver.ts';
import { sum } from './meters.ts';
import { untilEmbedded } from './search.ts';

const UNANSWERABLE = 5; // the category of questions with a false premise

const [path, baseUrl, model] = process.argv.slice(2);
if (!model) {
  console.error(
    'Give the path of locomo10.json, the base URL of an embeddings API, and its model.',
  );
  process.exit(2);
}

/** A person whose memories are the conversation's turns, and the questions about them. */
async function load(stack: Stack, { conversation, qa }) {
  const api = new Driver(stack.url, (await newPerson(stack)).token);
  const turns = Object.keys(conversation)
    .filter((key) => /^session_\d+$/.test(key))
    .flatMap((key) => conversation[key]);
  const memoryOf = new Map<string, string>();
  for (const { dia_id, speaker, text, blip_caption } of turns) {
    const memory = { text: `${speaker}: ${text}${blip_caption ? ` [${blip_caption}]` : ''}` };
    memoryOf.set(dia_id, (await api.json('/api/memories', memory)).id);
  }
  const questions = qa
    .filter(({ category }) => category !== UNANSWERABLE)
    .map(({ question, evidence }) => ({
      question,
      wanted: (evidence.join().match(/D\d+:\d+/g) ?? []).flatMap((id) => memoryOf.get(id) ?? []),
    }));
  return { api, turns, questions: questions.filter(({ wanted }) => wanted.length > 0) };
}

async function score(name: string, people: Awaited<ReturnType<typeof load>>[]) {
  const shares: number[] = [];
  const ask = async ({ api, questions }) => {
    for (const { question, wanted } of questions) {
      const { items } = await api.json(`/api/passages?limit=5&q=${encodeURIComponent(question)}`);
      const found = items.map(({ subject_id }) => subject_id);
      shares.push(wanted.filter((id) => found.includes(id)).length / wanted.length);
    }
  };
  await Promise.all(people.map(ask));
  const mean = (numbers: number[]) => (sum(numbers) / numbers.length).toFixed(3);
  const any = mean(shares.map(Math.ceil));
  console.log(`${name}: recall@5 ${mean(shares)}, any evidence ${any}, ${shares.length} questions`);
}

const stack = await new Stack().start();
const people: Awaited<ReturnType<typeof load>>[] = [];
try {
  const samples = JSON.parse(readFileSync(path, 'utf8'));
  people.push(...(await Promise.all(samples.map((sample) => load(stack, sample)))));
  console.log(`${sum(people.map(({ turns }) => turns.length))} turns`);
  await score('By words', people);

  const provider = await stack.admin.create('/api/providers', {
    kind: 'openai-compatible',
    base_url: baseUrl,
    api_key: process.env.LIVE_KEY,
    visibility: 'team',
  });
  await stack.admin.expect(200, 'POST', '/api/embeddings', { provider_id: provider.id, model });
  await untilEmbedded(stack.admin);
  await score('Hybrid', people);
  assert.doesNotMatch(stack.logs(), /the embedding model failed/, 'some searches were by words');
} finally {
  for (const { api } of people) api.close();
  await stack.stop();
}
