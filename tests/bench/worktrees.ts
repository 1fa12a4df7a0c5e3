// What a worktree adds to a task: making it before the turn, and merging it afterwards.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { callTools, say } from '../fakes/scripts.ts';
import { eventually } from '../support/eventually.ts';
import { newScene, range } from '../support/fixtures.ts';
import { median } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const CHAIN = 5;

const fill = (folders: number) => `
  for folder in $(seq ${folders}); do mkdir $folder; seq 100 | split -l 1 - $folder/; done
  git add -A; git -c user.name=Bench -c user.email=bench@example.com -c gc.auto=0 commit -qm Fill`;

/** Milliseconds from a task's start to its turn's, and from its turn's end to its own. */
async function overheads({ stack }: Rig, folders: number) {
  const { admin } = stack;
  const { id } = await admin.create('/api/projects', { name: 'Trees' });
  await admin.expect(204, 'POST', `/api/projects/${id}/git/init`, {});
  const cwd = join(stack.folders, id, 'files');
  const env = { PATH: process.env.PATH, GIT_DIR: '.git' };
  execFileSync('bash', ['-ec', fill(folders)], { cwd, env });
  const { uid, gid } = statSync(cwd);
  execFileSync('chown', ['-R', `${uid}:${gid}`, cwd]);

  const { model, agent } = await newScene(stack);
  for (const i of range(CHAIN)) {
    model.next(callTools(['write_file', { path: `${i}.txt`, content: 'New' }]), say('Done.'));
    const blocked_by = i > 0 ? [`TRE-${i}`] : [];
    const task = { title: 'Step', agent_id: agent.id, status: 'queued', board_id: id, blocked_by };
    await admin.create('/api/tasks', task);
  }
  const open = `SELECT FROM nodes n LEFT JOIN worktrees w USING (id)
    WHERE graph_id = $1 AND (finished_at IS NULL OR files <> 'none')`;
  await eventually(async () => (await stack.sql(open, id)).length === 0);

  const tasks = await stack.sql(
    `SELECT 1000 * date_part('epoch', r.created_at - n.started_at) AS before,
       1000 * date_part('epoch', n.finished_at - r.finished_at) AS after
     FROM nodes n JOIN runs r ON r.id = n.run_id JOIN worktrees w ON w.id = n.id
     WHERE n.graph_id = $1 AND merge_state(w, n) = 'merged'`,
    id,
  );
  assert.equal(tasks.length, CHAIN);
  return [median(tasks.map(({ before }) => before)), median(tasks.map(({ after }) => after))];
}

export const worktreeWorkloads: Workload[] = [
  {
    name: 'worktrees',
    rows: [
      { label: "Making a task's worktree, of 100 files", unit: ' ms' },
      { label: 'Committing and merging it', unit: ' ms' },
      { label: "Making a task's worktree, of 5,000 files", unit: ' ms' },
      { label: 'Committing and merging that', unit: ' ms' },
    ],
    measure: async (rig) => [...(await overheads(rig, 1)), ...(await overheads(rig, 50))],
  },
];
