// Terminals: a key's echo, a hundred at once, and a flood of output beside chats.

import assert from 'node:assert/strict';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { range } from '../support/fixtures.ts';
import { cpuMs, median, medianOf, millisecondsOf, peakPssMiB, pssMiB } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const FLOOD_BYTES = 100e6;
const REST_MS = 3000;

const newProject = async ({ api }: Rig) => (await api.json('/api/projects', { name: 'Bench' })).id;

async function open({ api }: Rig, project_id: string, command?: string) {
  return `/api/terminals/${(await api.json('/api/terminals', { project_id, command })).id}`;
}

async function openShell(rig: Rig, project: string) {
  const path = await open(rig, project);
  const { text, result } = await rig.api.json(`${path}/run`, { command: 'echo $((6*7))' });
  assert.deepEqual([text, result.exit_code], ['42\n', 0]);
  return path;
}

const close = ({ api }: Rig, path: string) => api.json(`${path}/close`, {});

const press = async ({ api }: Rig, path: string, keys: string) =>
  finished((await api.open(`${path}/keys`, { keys })).resume());

/** From sending a key until bash's echo of it has come, on a read that was waiting, as a page's is. */
async function echoMs(rig: Rig, path: string) {
  const read = (offset: number) => rig.api.json(`${path}/log?offset=${offset}&wait_seconds=10`);
  let log = await read(0);
  while (!log.text.endsWith('$ ')) log = await read(log.next_offset);

  const times: number[] = [];
  while (times.length < 51) {
    const echoed = read(log.next_offset).then((more) => [more, performance.now()]);
    await sleep(10);
    const start = performance.now();
    await press(rig, path, 'x');
    const [more, end] = await echoed;
    assert.equal((log = more).text, 'x');
    times.push(end - start);
  }
  return median(times);
}

async function hundred(rig: Rig) {
  const project = await newProject(rig);
  const before = pssMiB(rig.pid);
  let paths: string[] = [];
  const ms = await millisecondsOf(async () => {
    paths = await Promise.all(range(100).map(() => openShell(rig, project)));
  });
  const echo = await echoMs(rig, paths[0]);
  const cpu = cpuMs(rig.pid);
  await sleep(REST_MS);
  const restingPercent = ((cpuMs(rig.pid) - cpu) / REST_MS) * 100;
  const each = (pssMiB(rig.pid) - before) / paths.length;
  await Promise.all(paths.map((path) => close(rig, path)));
  return [ms / 1000, echo, each, restingPercent];
}

/** A reader follows the log meanwhile, as a page would. */
async function flood(rig: Rig) {
  const turnMs = () => millisecondsOf(() => rig.covey.converse(1));
  const quiet = await medianOf(31, turnMs);
  const line = 'A line of output, as a build prints thousands of them: 0123456789';
  const path = await open(rig, await newProject(rig), `read; yes ${line} | head -c ${FLOOD_BYTES}`);

  const before = pssMiB(rig.pid);
  const times: number[] = [];
  let log = { status: 'running', next_offset: 0, total_bytes: 0 };
  let ms = NaN;
  async function follow() {
    await press(rig, path, '\r');
    while (log.status === 'running')
      log = await rig.api.json(`${path}/log?offset=${log.next_offset}&wait_seconds=10`);
  }
  async function chat() {
    while (log.status === 'running') times.push(await turnMs());
  }
  const peak = await peakPssMiB(rig.pid, async () => {
    ms = await millisecondsOf(() => Promise.all([follow(), chat()]));
  });
  assert.ok(log.total_bytes > FLOOD_BYTES);
  return [ms / 1000, median(times) - quiet, peak - before];
}

export const terminalWorkloads: Workload[] = [
  {
    name: 'echo',
    rows: [{ label: 'A terminal: keystroke to echo', unit: ' ms', atMost: 15 }],
    async measure(rig) {
      const path = await openShell(rig, await newProject(rig));
      return [await echoMs(rig, path).finally(() => close(rig, path))];
    },
  },
  {
    name: 'terminals',
    rows: [
      { label: '100 shells: all open, and each has run a command', unit: ' s' },
      { label: '100 shells: keystroke to echo', unit: ' ms', atMost: 15 },
      { label: '100 shells: memory for each, with its bash', unit: ' MiB' },
      { label: '100 shells at their prompts: of one core', unit: '%' },
    ],
    measure: hundred,
  },
  {
    name: 'printing',
    rows: [
      { label: 'A watched terminal prints 100 MB', unit: ' s' },
      { label: 'Meanwhile: added to a turn', unit: ' ms', atMost: 5 },
      { label: 'Meanwhile: added to memory, at most', unit: ' MiB', atMost: 20 },
    ],
    measure: flood,
  },
];
