// Workloads of Covey as an MCP server.

import assert from 'node:assert/strict';
import { readEvents } from './driver.ts';
import { medianMs } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const CALLS = 101;

const rpc = (method: string, params = {}) => ({ jsonrpc: '2.0', id: 1, method, params });

async function ask(rig: Rig) {
  const call = { name: 'ask_agent', arguments: { agent: rig.agentId, message: 'Hello' } };
  let reply = '';
  await readEvents(await rig.api.open('/mcp', rpc('tools/call', call)), (_, { result }) => {
    reply = result.structuredContent.text;
  });
  rig.checkReply(reply);
}

export const endpointWorkloads: Workload[] = [
  {
    name: 'endpoint',
    rows: [
      { label: 'MCP server: list the tools', unit: ' ms' },
      { label: 'MCP server: call an operation', unit: ' ms' },
      { label: 'MCP server: ask an agent, in a new chat', unit: ' ms' },
    ],
    async measure(rig) {
      const answers = (message: object, word: string) =>
        medianMs(CALLS, async () => {
          assert.ok(JSON.stringify(await rig.api.json('/mcp', message)).includes(word));
        });
      return [
        await answers(rpc('tools/list'), 'agents_list'),
        await answers(rpc('tools/call', { name: 'agents_list' }), rig.agentId),
        await medianMs(CALLS, () => ask(rig)),
      ];
    },
  },
];
