import { useMutation, useQuery } from '@tanstack/react-query';
import { Minus, Plus } from 'lucide-react';
import { useState } from 'react';
import { api, byId } from '../../api/client';
import type { GitFile, GitStatus } from '../../api/types';
import { FileDiff } from '../../diff/Diff';
import { Button, IconButton } from '../../ui/Button';
import { TextArea } from '../../ui/Field';
import { Form } from '../../ui/Form';
import { Loaded } from '../../ui/Loaded';
import { Notice, toast } from '../../ui/Notice';
import { useKept } from '../frame/kept';
import type { Place } from '../frame/tabs';
import { Patch, Truncation } from './Patch';
import { change, type DiffOf, diffQuery, useChange } from './queries';

/** More rows than this are drawn only on request. */
const FIRST_FILES = 200;

const SIDES = {
  staged: { title: 'Staged', verb: 'Unstage', icon: Minus, path: '/api/projects/{id}/git/unstage' },
  unstaged: {
    title: 'Not staged',
    verb: 'Stage',
    icon: Plus,
    path: '/api/projects/{id}/git/stage',
  },
} as const;

export function Changes({
  status: { files, n_files, commit },
  ...place
}: Place & { status: GitStatus }) {
  // Staging such a file declares it resolved, which "Commit all" must not do unasked.
  const hasConflicts = files.some(({ unstaged }) => unstaged === 'conflicted');
  return (
    <div className="stack">
      {n_files === 0 && (
        <p className="soft">
          {commit
            ? 'Nothing has changed since the last commit.'
            : 'There is no file to commit yet.'}
        </p>
      )}
      {hasConflicts && (
        <Notice>
          Some files have conflicts. Edit each until no <code>{'<<<<<<<'}</code> is left, and stage
          it. Then you can commit.
        </Notice>
      )}
      {n_files > files.length && (
        <Notice>
          These are the first {files.length.toLocaleString()} of {n_files.toLocaleString()} changed
          files. A .gitignore may be missing.
        </Notice>
      )}
      {place.canWrite && n_files > 0 && !hasConflicts && (
        <Commit
          id={place.folderId}
          stagesAll={!files.some((file) => file.staged) && n_files === files.length}
        />
      )}
      <Side {...place} side="staged" files={files} />
      <Side {...place} side="unstaged" files={files} />
    </div>
  );
}

function Commit({ id, stagesAll }: { id: string; stagesAll: boolean }) {
  const [message, setMessage] = useKept(id, 'commit', '');
  const commit = useMutation({
    mutationFn: async () => {
      if (stagesAll) await change(id, api.POST(SIDES.unstaged.path, { ...byId(id), body: {} }));
      await change(
        id,
        api.POST('/api/projects/{id}/git/commit', { ...byId(id), body: { message } }),
      );
    },
    onSuccess: () => {
      setMessage('');
      toast('Committed.');
    },
  });
  return (
    <Form action={commit} submitLabel={stagesAll ? 'Commit all' : 'Commit staged'}>
      <TextArea label="Commit message" rows={2} required value={message} onValue={setMessage} />
    </Form>
  );
}

interface SideProps extends Place {
  side: keyof typeof SIDES;
  files: GitFile[];
}

function Side({ folderId: id, canWrite, side, files: all }: SideProps) {
  const { title, verb, icon, path: operation } = SIDES[side];
  const [most, setMost] = useState(FIRST_FILES);
  const move = useChange(id, (paths?: string[]) =>
    api.POST(operation, { ...byId(id), body: { paths } }),
  );
  const files = all.filter((file) => file[side]);
  if (files.length === 0) return null;

  return (
    <section className="git-files" aria-label={title}>
      <div className="row">
        <h2 className="grow">
          {title} <span className="soft">{files.length}</span>
        </h2>
        {canWrite && (
          <Button small tone="quiet" busy={move.isPending} onClick={() => move.mutate(undefined)}>
            {verb} all
          </Button>
        )}
      </div>
      {files.slice(0, most).map(({ path, old_path, [side]: status }) => {
        const former = status === 'renamed' && old_path ? old_path : undefined;
        const paths = former ? [path, former] : [path];
        return (
          <FileDiff
            key={path}
            path={former ? `${former} → ${path}` : path}
            status={status ?? undefined}
            action={
              canWrite && (
                <IconButton
                  small
                  label={`${verb} ${path}`}
                  icon={icon}
                  onClick={() => move.mutate(paths)}
                />
              )
            }
          >
            <Uncommitted id={id} path={path} old_path={former} staged={side === 'staged'} />
          </FileDiff>
        );
      })}
      {files.length > most && <Button onClick={() => setMost(Infinity)}>Show all</Button>}
    </section>
  );
}

function Uncommitted({ id, ...of }: DiffOf & { id: string }) {
  return (
    <Loaded query={useQuery(diffQuery(id, of))}>
      {({ diff, truncated }) => (
        <>
          <Patch diff={diff} />
          {truncated && <Truncation />}
        </>
      )}
    </Loaded>
  );
}
