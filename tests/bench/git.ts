// Git's status in a large repository, through the API and by git alone.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { medianMs } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const TIMES = 11;

const FILL = `for folder in $(seq 500); do mkdir $folder; seq 100 | split -l 1 - $folder/; done
  git add -A; git -c user.name=Bench -c user.email=bench@example.com -c gc.auto=0 commit -qm Fill
  for folder in $(seq 10); do echo changed >> $folder/aa; done`;

async function status({ api, stack }: Rig) {
  const { id } = await stack.admin.create('/api/projects', { name: 'Large' });
  const path = `/api/projects/${id}/git`;
  await stack.admin.expect(204, 'POST', `${path}/init`, {});
  const cwd = join(stack.folders, id, 'files');
  const throughCovey = () => api.json(`${path}/status`);
  const small = await medianMs(TIMES, throughCovey);

  const env = { PATH: process.env.PATH, GIT_DIR: '.git', GIT_OPTIONAL_LOCKS: '0' };
  execFileSync('bash', ['-ec', FILL], { cwd, env });
  const { uid, gid } = statSync(cwd);
  execFileSync('chown', ['-R', `${uid}:${gid}`, cwd]);
  await sleep(1000); // git distrusts files that are no older than its index
  execFileSync('git', ['update-index', '-q', '--refresh'], { cwd, env });
  const flags = ['status', '--porcelain=v2', '--branch', '-z', '--untracked-files=all'];
  const alone = await medianMs(TIMES, async () => execFileSync('git', flags, { cwd, env }));

  // An index holds its files' owner, who has another number inside the sandbox.
  for (const verb of ['stage', 'unstage']) await stack.admin.expect(204, 'POST', `${path}/${verb}`, {});
  assert.equal((await throughCovey()).n_files, 10);
  return [small, await medianMs(TIMES, throughCovey), alone];
}

export const gitWorkloads: Workload[] = [
  {
    name: 'git',
    rows: [
      { label: 'Git status of an empty repository', unit: ' ms' },
      { label: 'Git status of 50,000 files', unit: ' ms' },
      { label: 'The same by git alone', unit: ' ms' },
    ],
    measure: status,
  },
];
