// Measures the release build and prints the table of docs/performance.md. Names, as arguments or
// in ONLY, pick workloads. A wrong answer fails the run; a missed target does not.

import { cpus, totalmem } from 'node:os';
import { backendWorkloads } from './backends.ts';
import { backupWorkloads } from './backups.ts';
import { bulkWorkloads } from './bulk.ts';
import { codeWorkloads } from './code.ts';
import { codingWorkloads } from './coding.ts';
import { connectorWorkloads } from './connectors.ts';
import { endpointWorkloads } from './endpoint.ts';
import { extensionWorkloads } from './extensions.ts';
import { gitWorkloads } from './git.ts';
import { heartbeatWorkloads } from './heartbeats.ts';
import { longTurnWorkloads } from './long-turns.ts';
import { mcpClientWorkloads } from './mcp-client.ts';
import { memoryWorkloads } from './memory.ts';
import { knowledgeWorkloads } from './knowledge.ts';
import { missionWorkloads } from './missions.ts';
import { relayWorkloads } from './relay.ts';
import { swarmMsgWorkloads } from './swarm-msg.ts';
import { terminalWorkloads } from './terminals.ts';
import { swarmWorkloads } from './swarms.ts';
import { workerWorkloads } from './workers.ts';
import { Mock } from './mock.ts';
import { operatingWorkloads } from './operating.ts';
import { planWorkloads } from './plans.ts';
import { programWorkloads } from './programs.ts';
import { recordWorkloads } from './records.ts';
import { requestWorkloads } from './requests.ts';
import { Rig } from './rig.ts';
import { roomWorkloads } from './rooms.ts';
import { scheduleWorkloads } from './schedules.ts';
import { searchWorkloads } from './search.ts';
import { skillWorkloads } from './skills.ts';
import { taskWorkloads } from './tasks.ts';
import { teamWorkloads } from './team.ts';
import { toolWorkloads } from './tools.ts';
import { turnWorkloads } from './turns.ts';
import { waveWorkloads } from './waves.ts';
import { webhookWorkloads } from './webhooks.ts';
import { wideWorkloads } from './wide.ts';
import { workflowWorkloads } from './workflows.ts';
import { workspaceWorkloads } from './workspace.ts';
import { worktreeWorkloads } from './worktrees.ts';
import { cellsFor, failure, HEADINGS, INSTANT, measure, showProgress, table } from './workload.ts';
import type { Result } from './workload.ts';

const WORKLOADS = [
  ...turnWorkloads,
  ...longTurnWorkloads,
  ...toolWorkloads,
  ...workspaceWorkloads,
  ...codeWorkloads,
  ...gitWorkloads,
  ...backendWorkloads,
  ...mcpClientWorkloads,
  ...codingWorkloads,
  ...memoryWorkloads,
  ...skillWorkloads,
  ...extensionWorkloads,
  ...requestWorkloads,
  ...searchWorkloads,
  ...endpointWorkloads,
  ...teamWorkloads,
  ...connectorWorkloads,
  ...webhookWorkloads,
  ...scheduleWorkloads,
  ...missionWorkloads,
  ...taskWorkloads,
  ...worktreeWorkloads,
  ...planWorkloads,
  ...workflowWorkloads,
  ...waveWorkloads,
  ...swarmWorkloads,
  ...swarmMsgWorkloads,
  ...relayWorkloads,
  ...terminalWorkloads,
  ...workerWorkloads,
  ...heartbeatWorkloads,
  ...roomWorkloads,
  ...knowledgeWorkloads,
  ...recordWorkloads,
  ...operatingWorkloads,
  ...backupWorkloads,
  ...programWorkloads,
  ...bulkWorkloads,
  ...wideWorkloads,
];

function choose() {
  const words = [...process.argv.slice(2), process.env.ONLY].join(' ').toLowerCase();
  const wanted: string[] = words.match(/\w+/g) ?? [];
  const names = WORKLOADS.map(({ name }) => name);
  const unknown = wanted.find((name) => !names.includes(name));
  if (unknown) {
    console.error(`There is no workload "${unknown}". The names are: ${names.join(', ')}.`);
    process.exit(2);
  }
  return WORKLOADS.filter(({ name }) => wanted.length === 0 || wanted.includes(name));
}

function machine() {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const month = new Date().toLocaleDateString('en', { month: 'long', year: 'numeric' });
  return `Measured in ${month} on ${cpus().length} cores (${cpus()[0].model}) with ${memory}.`;
}

const chosen = choose();
const mock = await Mock.start();
const results: Result[] = [];
for (const workload of chosen) {
  console.error(`Measuring ${workload.name}`);
  const measured = await Rig.use(mock, workload.pace ?? INSTANT, (rig) =>
    measure(workload, rig),
  ).catch((error) => failure(workload, error));
  showProgress(measured);
  results.push(...measured);
}
mock.stop();
console.log(`${machine()}\n\n${table(HEADINGS, results.map(cellsFor))}`);
