// What a task has done in its worktree, and where that work stands.
import { useQuery } from '@tanstack/react-query';
import type { Task } from '../api/types';
import { Facts } from '../ui/Facts';
import { Loaded } from '../ui/Loaded';
import { Section } from '../ui/Page';
import { Patches } from '../workspace/git/Patch';
import { taskDiffQuery } from './queries';

const STATES: Record<NonNullable<Task['merge']>, string> = {
  working: 'Not yet: the work is in its worktree',
  merging: 'Being checked and merged',
  waiting: 'Waiting',
  conflict: 'In conflict, which another task is to resolve',
  merged: 'Merged',
  saving: 'Not merged; the work is being put on its branch',
  kept: 'Not merged; the work is on its branch, in the project’s Git tab',
  unchanged: 'Nothing to merge: it changed no file',
};

export function Changes({ task: { id, merge, branch, target, conflicts } }: { task: Task }) {
  const diff = useQuery({ ...taskDiffQuery(id), enabled: !!merge });
  if (!merge) return null;
  const facts = {
    Merge: STATES[merge],
    Branch: <code>{branch}</code>,
    Into: target && <code>{target}</code>,
    Conflicts: conflicts.join(', ') || undefined,
  };
  return (
    <Section title="Changes">
      <Facts of={facts} />
      <div className="git-files">
        <Loaded query={diff}>
          {(answer) =>
            answer.diff ? (
              <Patches {...answer} />
            ) : (
              merge === 'working' && <p className="hint">It has changed no file yet.</p>
            )
          }
        </Loaded>
      </div>
    </Section>
  );
}
