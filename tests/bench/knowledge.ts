// Workloads of knowledge: from an upload until it can be found, and a wiki of many pages.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { range, unique } from '../support/fixtures.ts';
import { medianMs } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const PAGES = 2000;

/** Seven bytes a word, from 20,000 words of which few are common. */
function prose(bytes: number) {
  const word = () => `w${String(Math.floor(20_000 ** Math.random())).padStart(5, '0')}`;
  return range(Math.round(bytes / 700))
    .map(() => range(100).map(word).join(' '))
    .join('\n\n');
}

function readingMs({ api }: Rig, times: number, bytes: number) {
  const file = Buffer.from(prose(bytes));
  return medianMs(times, async () => {
    let document = await api.json('/api/documents?name=notes.md', file);
    while (document.status !== 'ready') {
      assert.equal(document.error, null);
      await sleep(5);
      document = await api.json(`/api/documents/${document.id}`);
    }
  });
}

let pageId = '';

export const knowledgeWorkloads: Workload[] = [
  {
    name: 'documents',
    rows: [
      { label: 'A 10 kB document, until it can be found', unit: ' ms' },
      { label: 'The same for 1 MB', unit: ' ms' },
    ],
    measure: async (rig) => [await readingMs(rig, 10, 10_000), await readingMs(rig, 1, 1_000_000)],
  },
  {
    name: 'wiki',
    rows: ['save a page', 'a page with its backlinks', 'the graph'].map((what) => ({
      label: `2,000 pages: ${what}`,
      unit: ' ms',
    })),
    async prepare({ api, stack }) {
      for (const n of range(PAGES)) {
        const links = range(5).map((step) => `[[Page ${(n + 7 ** step) % PAGES}]]`);
        const page = { title: `Page ${n}`, text: prose(700) + links.join(' ') };
        pageId = (await api.json('/api/wiki', page)).id;
      }
      await stack.sql('ANALYZE');
    },
    async measure({ api }) {
      const text = prose(2000);
      const read = async () => (await api.json(`/api/wiki/${pageId}`)).backlinks.length;
      return [
        await medianMs(20, () => api.json('/api/wiki', { title: unique('New '), text })),
        await medianMs(50, async () => assert.equal(await read(), 5)),
        await medianMs(5, () => api.drain('/api/wiki/graph')),
      ];
    },
  },
];
