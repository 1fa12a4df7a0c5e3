// Workloads of plans and local models.

import assert from 'node:assert/strict';
import { FakeOllama } from '../fakes/ollama.ts';
import { range } from '../support/fixtures.ts';
import { medianMs, millisecondsOf } from './meters.ts';
import type { Workload } from './workload.ts';

const STEPS = 200;
const MODELS = 100;

export const planWorkloads: Workload[] = [
  {
    name: 'plans',
    rows: [
      { label: `Preview a plan of ${STEPS} steps`, unit: ' ms' },
      { label: 'Turn it into tasks, each waiting for the last', unit: ' ms' },
    ],
    async measure({ api }) {
      const { id: project_id } = await api.json('/api/projects', { name: 'Bench' });
      const steps = range(STEPS).map(
        (i) => `${i + 1}. **Part ${i}**\n${'   - A detail\n'.repeat(20)}`,
      );
      const send = async (verb: string) => {
        const { items } = await api.json(`/api/plans/${verb}`, {
          project_id,
          text: steps.join(''),
        });
        assert.equal(items.length, STEPS);
      };
      return [await medianMs(9, () => send('preview')), await millisecondsOf(() => send('import'))];
    },
  },
  {
    name: 'ollama',
    rows: [{ label: `List an Ollama server's ${MODELS} models`, unit: ' ms' }],
    async measure({ api }) {
      const fake = await FakeOllama.start();
      try {
        range(MODELS).forEach((i) => fake.installed.add(`model:${i}`));
        const { id } = await api.json('/api/providers', fake.provider);
        const list = async () =>
          assert.equal((await api.json(`/api/providers/${id}/local-models`)).items.length, MODELS);
        return [await medianMs(21, list)];
      } finally {
        fake.stop();
      }
    },
  },
];
