// Turns in which the agent finds and calls the tools of MCP servers.

import assert from 'node:assert/strict';
import { FakeMcpHttp } from '../fakes/mcp.ts';
import { addServer, fakeCommand } from '../support/mcp.ts';
import { LiveChat } from './live-chat.ts';
import { medianOf } from './meters.ts';
import type { Step } from './mock.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const TURNS = 21;
const TOOLS = 2000;

async function timeTurns(rig: Rig, step: Step, expected: string) {
  return medianOf(TURNS, async () => {
    const chat = await LiveChat.open(rig);
    const ms = await chat.turn(step);
    assert.ok(chat.check(1)[0].includes(expected), `The result should hold ${expected}`);
    chat.close();
    return ms;
  });
}

async function measure(rig: Rig) {
  const { stack, agentId } = rig;
  const fake = await new FakeMcpHttp('modern').start();
  const servers = [
    await addServer(stack.admin, { command: fakeCommand('modern') }),
    await addServer(stack.admin, { url: fake.url }),
  ];
  const tools = Object.fromEntries(servers.map(({ name }) => [`mcp_${name}_*`, 'allow']));
  await stack.admin.patch(`/api/agents/${agentId}`, { tools });
  await stack.sql(
    `INSERT INTO mcp_tools SELECT $1, NULL, 'tool' || n, n,
       'Lists the records of kind' || n || repeat(', and more about them', 10), '{}', false
     FROM generate_series(1, $2) n`,
    servers[1].id,
    TOOLS,
  );

  const figures: number[] = [];
  for (const { name } of servers) {
    const use = { name: `mcp_${name}_echo`, arguments: { word: 'plover' } };
    figures.push(await timeTurns(rig, ['use_tool', use], 'plover'));
  }
  figures.push(await timeTurns(rig, ['find_tools', { query: 'records kind77' }], '_tool77: '));
  for (const { id } of servers) await stack.admin.delete(`/api/mcp-servers/${id}`);
  fake.stop();
  return figures;
}

export const mcpClientWorkloads: Workload[] = [
  {
    name: 'servers',
    rows: [
      { label: 'A turn with a call to an MCP server in the sandbox', unit: ' ms' },
      { label: 'A turn with a call to an MCP server over HTTP', unit: ' ms' },
      { label: 'A turn with a `find_tools` among 2,000 tools', unit: ' ms' },
    ],
    measure,
  },
];
