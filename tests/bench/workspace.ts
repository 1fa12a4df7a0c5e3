// A project of 50,000 files: searching it, and what recording a turn's edits costs there.

import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { range, unique } from '../support/fixtures.ts';
import { LiveChat } from './live-chat.ts';
import { median, medianOf, millisecondsOf } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const FILES = 50_000;
const TIMES = 11;
const RG = ['--hidden', '--line-number', '--ignore-case', '--fixed-strings', 'needle', '.'];

const source = (n: number) =>
  range(50)
    .map((line) => `static int value_${n}_${line} = compute(${line}, "a label");\n`)
    .join('') + (n % 500 === 0 ? '/* needle */\n' : '');

async function newProject({ api, stack }: Rig, files: number) {
  const { id } = await api.json('/api/projects', { name: unique('project') });
  await api.json(`/api/folders/${id}/files`);
  const top = join(stack.home, 'folders', stack.store, id, 'files');
  for (const n of range(files)) {
    const folder = join(top, `part${Math.floor(n / 1000)}`, `module${Math.floor(n / 20)}`);
    if (n % 20 === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file${n}.c`), source(n));
  }
  const { uid, gid } = statSync(top);
  execFileSync('chown', ['-R', `${uid}:${gid}`, top]);
  return { id, top };
}

let large: Awaited<ReturnType<typeof newProject>>;

/** The two take turns, so that they see the same load. */
async function search({ api }: Rig) {
  const [ours, alone]: number[][] = [[], []];
  const viaApi = async () => {
    const { items } = await api.json(`/api/folders/${large.id}/search?q=needle`);
    assert.equal(items.length, FILES / 500);
  };
  while (ours.length < TIMES) {
    ours.push(await millisecondsOf(viaApi));
    alone.push(await millisecondsOf(() => promisify(execFile)('rg', RG, { cwd: large.top })));
  }
  return [median(ours), median(ours) / median(alone)];
}

async function edits(rig: Rig, project_id: string) {
  const { id } = await rig.api.json('/api/chats', { agent_id: rig.agentId, project_id });
  const chat = await LiveChat.open(rig, id);
  const command = () => chat.turn(['shell', { command: 'echo more >> log' }]);
  const write = () => chat.turn(['write_file', { path: 'notes', content: unique('text') }]);
  const figures = [await command(), await medianOf(TIMES, command), await medianOf(TIMES, write)];
  chat.close();
  assert.equal((await rig.api.json(`${chat.path}/edits`)).items.length, 1 + 2 * TIMES);
  return figures;
}

export const workspaceWorkloads: Workload[] = [
  {
    name: 'grep',
    rows: [
      { label: 'Search a project of 50,000 files', unit: ' ms' },
      { label: 'The same, against `rg` alone', unit: '×', atMost: 1.5 },
    ],
    prepare: async (rig) => (large = await newProject(rig, FILES)),
    measure: search,
  },
  {
    name: 'edits',
    rows: [
      { label: 'A turn with a command, in a project of 100 files', unit: ' ms' },
      { label: 'The same in one of 50,000: its first', unit: ' ms' },
      { label: 'The same: later ones', unit: ' ms' },
      { label: 'A turn with a `write_file` there', unit: ' ms' },
    ],
    async measure(rig) {
      const [, small] = await edits(rig, (await newProject(rig, 100)).id);
      const { id } = await newProject(rig, FILES);
      const figures = await edits(rig, id);
      await rig.stack.admin.delete(`/api/projects/${id}`);
      return [small, ...figures];
    },
  },
];
