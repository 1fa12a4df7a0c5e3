// Under a turn that changed files: reviewing, undoing and redoing that.
import './edits.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { ChevronRight, Redo2, Undo2 } from 'lucide-react';
import { useState } from 'react';
import { refresh } from '../../api/cache';
import { useCanWrite } from '../../account/me';
import { api, byId, listAll, unwrap } from '../../api/client';
import { hasStatus } from '../../api/error';
import type { Edit, EditedTurn } from '../../api/types';
import { Diff, FileDiff } from '../../diff/Diff';
import { plural } from '../../lib/format';
import { Button } from '../../ui/Button';
import { Loaded } from '../../ui/Loaded';
import { ErrorNotice, toast } from '../../ui/Notice';
import { Badge } from '../../ui/Page';

/** With more files than this, each starts folded. */
const MOST_UNFOLDED = 4;

export default function TurnEdits({ chatId, runId }: { chatId: string; runId: string }) {
  const turn = useQuery({
    queryKey: ['edits', chatId],
    queryFn: () =>
      listAll(({ params }) =>
        api.GET('/api/chats/{id}/edits', { params: { ...params, path: { id: chatId } } }),
      ),
  }).data?.find(({ run_id }) => run_id === runId);
  return turn && <Summary turn={turn} />;
}

function Summary({ turn }: { turn: EditedTurn }) {
  const { run_id, folder_id, files, undone, may_undo } = turn;
  const [open, setOpen] = useState(false);
  const canWrite = useCanWrite() && may_undo;
  const verb = undone ? 'Redo' : 'Undo';
  const move = useMutation({
    mutationFn: async (partly: boolean) => {
      const path = undone ? '/api/runs/{id}/redo' : '/api/runs/{id}/undo';
      const { left } = await unwrap(api.POST(path, { ...byId(run_id), body: { partly } }));
      if (left.length > 0) toast(`Done, apart from ${plural(left.length, 'file')}.`);
      await Promise.all([refresh('edits'), refresh('folder', folder_id)]);
    },
  });
  return (
    <div className="turn-edits stack tight">
      <div className="row">
        <Button
          small
          tone="quiet"
          icon={ChevronRight}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          Changed {plural(files, 'file')}
        </Button>
        {undone && <Badge tone="warm">Undone</Badge>}
        {canWrite && (
          <Button
            small
            icon={undone ? Redo2 : Undo2}
            busy={move.isPending}
            onClick={() => move.mutate(false)}
          >
            {verb}
          </Button>
        )}
      </div>
      <ErrorNotice
        error={move.error}
        action={
          hasStatus(move.error, 409) && (
            <Button small onClick={() => move.mutate(true)}>
              {verb} the rest
            </Button>
          )
        }
      />
      {open && <Review runId={run_id} />}
    </div>
  );
}

function Review({ runId }: { runId: string }) {
  const edits = useQuery({
    queryKey: ['turn-edits', runId],
    queryFn: () => unwrap(api.GET('/api/runs/{id}/edits', byId(runId))),
  });
  return (
    <Loaded query={edits}>
      {({ items, complete }) => (
        <>
          {!complete && <p className="hint">This turn may have changed more than was recorded.</p>}
          {items.map((edit) => (
            <FileDiff
              key={edit.path}
              path={edit.path}
              status={statusOf(edit)}
              startsOpen={items.length <= MOST_UNFOLDED}
            >
              {edit.problem === 'no_copy' ? (
                <Diff diff="\ No copy of this file was kept" />
              ) : (
                <EditDiff runId={runId} path={edit.path} />
              )}
            </FileDiff>
          ))}
        </>
      )}
    </Loaded>
  );
}

function statusOf({ status, problem }: Edit): string | undefined {
  if (problem === 'shared') return 'maybe by others too';
  return status === 'changed' ? undefined : status;
}

function EditDiff({ runId, path }: { runId: string; path: string }) {
  const params = { path: { id: runId }, query: { path } };
  const diff = useQuery({
    queryKey: ['turn-edits', runId, path],
    queryFn: () => unwrap(api.GET('/api/runs/{id}/diff', { params, parseAs: 'text' })),
    staleTime: Infinity,
  });
  return <Loaded query={diff}>{(text) => <Diff diff={text} />}</Loaded>;
}
