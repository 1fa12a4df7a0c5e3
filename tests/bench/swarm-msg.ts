// What a call of swarm-msg takes, as a command inside the sandbox sees it.

import assert from 'node:assert/strict';
import { callTools, say } from '../fakes/scripts.ts';
import { newScene } from '../support/fixtures.ts';
import { median } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const CALLS = 51;

/** Has a swarm's agent make the call again and again, and print how many microseconds each took. */
async function callMs({ stack, api }: Rig, call: string) {
  const { model, agent } = await newScene(stack);
  const command = `set -e; for i in $(seq ${CALLS}); do
    began=\${EPOCHREALTIME/.}; swarm-msg ${call} > /dev/null; echo $((\${EPOCHREALTIME/.} - began))
  done`;
  model.next(callTools(['shell', { command }]), say('Done.'));
  const { id } = await api.json('/api/swarms', {
    name: 'timed',
    agents: [{ name: 'caller', agent_id: agent.id }],
    objects: [{ name: 'metrics', handler: 'metrics' }],
  });
  await api.json(`/api/swarms/${id}/messages`, { to: 'caller', text: 'Go.' });
  const { text } = (await model.call(1)).results[0];
  assert.match(text, new RegExp(`^(\\d+\\n){${CALLS}}$`));
  return median(text.trim().split('\n').map(Number)) / 1000;
}

export const swarmMsgWorkloads: Workload[] = [
  {
    name: 'swarmmsg',
    rows: [
      { label: '`swarm-msg send`, timed inside the sandbox', unit: ' ms' },
      { label: '`swarm-msg ask` of a built-in object', unit: ' ms' },
    ],
    measure: async (rig) => [
      await callMs(rig, 'send metrics pages 1'),
      await callMs(rig, 'ask metrics get'),
    ],
  },
];
