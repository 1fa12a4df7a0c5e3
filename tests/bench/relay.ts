// What the model relay adds to a coding agent's call, as curl inside the sandbox sees it.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { FakeVendor } from '../fakes/vendor.ts';
import { run } from '../support/launcher.ts';
import { newRelayScene, RELAY_URL } from '../support/relay.ts';
import { median } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const CALLS = 31;

const timeCalls = (url: string, file: string, key: string) =>
  `for i in $(seq ${CALLS}); do curl -fsS --noproxy '*' -o /dev/null -w '%{time_total}\\n' ` +
  `-H 'x-api-key: ${key}' -H 'anthropic-version: 2023-06-01' -d @${file} ${url}/v1/messages; done`;

function medianMs(lines: string[]) {
  assert.equal(lines.length, CALLS, lines.join('\n'));
  return median(lines.map(Number)) * 1000;
}

async function addedMs({ stack }: Rig, kilobytes: number) {
  const vendor = await FakeVendor.start('m');
  const scene = await newRelayScene(stack, vendor, 'anthropic');
  await scene.cap(1000);
  const messages = Array(kilobytes).fill({ role: 'user', content: 'word '.repeat(194) });
  const file = scene.file('body.json');
  writeFileSync(file, JSON.stringify({ model: 'm', max_tokens: 100, stream: true, messages }));

  const { lines } = await scene.run(timeCalls(RELAY_URL, 'body.json', 'none'));
  const { base_url } = vendor.endpoint('anthropic');
  const { stdout } = await run('bash', ['-c', timeCalls(base_url, file, vendor.key)]);
  vendor.stop();
  return medianMs(lines) - medianMs(stdout.trim().split('\n'));
}

export const relayWorkloads: Workload[] = [
  {
    name: 'relay',
    rows: [
      { label: "Added to a coding agent's model call of 1 kB", unit: ' ms' },
      { label: 'Added to one of 400 kB', unit: ' ms' },
    ],
    measure: async (rig) => [await addedMs(rig, 1), await addedMs(rig, 400)],
  },
];
