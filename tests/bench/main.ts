// Measures the release build and prints the table of docs/performance.md. Names, as arguments or
// in ONLY, pick workloads. A wrong answer fails the run; a missed target does not. If PEERS names
// a file of other runtimes, it measures them too, and draws the chart.

import { writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { resolve } from 'node:path';
import { ROOT } from '../support/launcher.ts';
import { backendWorkloads } from './backends.ts';
import { backupWorkloads } from './backups.ts';
import { bulkWorkloads } from './bulk.ts';
import { chart } from './chart.ts';
import { codeWorkloads } from './code.ts';
import { codingWorkloads } from './coding.ts';
import { connectorWorkloads } from './connectors.ts';
import { costWorkloads } from './costs.ts';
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
import { readPeers } from './peer.ts';
import { planWorkloads } from './plans.ts';
import { programWorkloads } from './programs.ts';
import { recordWorkloads } from './records.ts';
import { requestWorkloads } from './requests.ts';
import { Rig } from './rig.ts';
import { roomWorkloads } from './rooms.ts';
import { scalingWorkload } from './scaling.ts';
import { scheduleWorkloads } from './schedules.ts';
import { searchWorkloads } from './search.ts';
import { isCompared, measurePeer, sideBySide, type Side } from './side-by-side.ts';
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
  scalingWorkload,
  ...costWorkloads,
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

function refuse(reason: string): never {
  console.error(reason);
  process.exit(2);
}

function peersIn(file: string) {
  try {
    return readPeers(resolve(ROOT, file));
  } catch (error) {
    return refuse(`PEERS (${file}): ${(error as Error).message}`);
  }
}

function choose() {
  const words = [...process.argv.slice(2), process.env.ONLY].join(' ').toLowerCase();
  const wanted: string[] = words.match(/\w+/g) ?? [];
  const names = WORKLOADS.map(({ name }) => name);
  const unknown = wanted.find((name) => !names.includes(name));
  if (unknown) refuse(`There is no workload "${unknown}". The names are: ${names.join(', ')}.`);
  return wanted.length > 0 ? WORKLOADS.filter(({ name }) => wanted.includes(name)) : WORKLOADS;
}

function machine() {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const month = new Date().toLocaleDateString('en', { month: 'long', year: 'numeric' });
  return `Measured in ${month} on ${cpus().length} cores (${cpus()[0].model}) with ${memory}.`;
}

const peers = process.env.PEERS ? peersIn(process.env.PEERS) : [];
const sides = peers.map((entry): Side => ({ entry, results: [] }));
const chosen = choose();
const mock = await Mock.start();
const results: Result[] = [];
for (const workload of chosen.filter(({ skip }) => !skip)) {
  console.error(`Measuring ${workload.name}`);
  const measured = await Rig.use(mock, workload.pace ?? INSTANT, (rig) =>
    measure(workload, rig),
  ).catch((error) => failure(workload, error));
  showProgress(measured);
  results.push(...measured);
  // Straight after Covey, so that a machine whose speed drifts treats them alike.
  for (const side of sides) await measurePeer(side, mock, workload.name);
}
mock.stop();
const alone = results.filter((result) => !isCompared(result, sides));
console.log(`${machine()}\n\n${table(HEADINGS, alone.map(cellsFor))}`);
for (const { name, skip } of chosen) if (skip) console.log(`\n${name} was not measured: ${skip}.`);
if (sides.length > 0) {
  console.log(`\n${sideBySide(results, sides)}`);
  writeFileSync(resolve(ROOT, 'build/performance.svg'), chart(results, sides));
  console.error('The chart is in build/performance.svg');
}
