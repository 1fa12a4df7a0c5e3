import { useMutation } from '@tanstack/react-query';
import { Pause, Play, Settings } from 'lucide-react';
import { useState } from 'react';
import type { Board } from '../api/types';
import { useFields } from '../lib/hooks';
import { Button } from '../ui/Button';
import { FormDialog } from '../ui/Dialog';
import { CheckField, NumberField, TextField } from '../ui/Field';
import { toastError } from '../ui/Notice';
import { updateBoard } from './queries';

export function BoardControls({ board }: { board: Board }) {
  const [editing, setEditing] = useState(false);
  const { id, paused } = board;
  const steer = useMutation({
    mutationFn: () => updateBoard(id, { paused: !paused }),
    onError: toastError,
  });
  return (
    <>
      <Button icon={paused ? Play : Pause} busy={steer.isPending} onClick={() => steer.mutate()}>
        {paused ? 'Resume' : 'Pause'}
      </Button>
      <Button icon={Settings} onClick={() => setEditing(true)}>
        Settings
      </Button>
      {editing && <BoardDialog board={board} onClose={() => setEditing(false)} />}
    </>
  );
}

function BoardDialog({ board, onClose }: { board: Board; onClose: () => void }) {
  const [width, setWidth] = useState<number | null>(board.width);
  const [prefix, setPrefix] = useState(board.prefix);
  const { values, bind } = useFields({
    worktrees: board.worktrees,
    check_command: board.check_command ?? '',
  });
  return (
    <FormDialog
      title="The board’s settings"
      submitLabel="Save"
      onClose={onClose}
      onSubmit={() => updateBoard(board.id, { width: width ?? undefined, prefix, ...values })}
    >
      <NumberField
        label="Width"
        hint="How many tasks may run at once."
        required
        min={1}
        value={width}
        onValue={setWidth}
      />
      <TextField
        label="Prefix"
        hint="The letters that begin its tasks’ keys."
        required
        value={prefix}
        onValue={setPrefix}
      />
      {board.kind !== 'own' && (
        <CheckField
          label="Give each task a worktree"
          hint="In a project with a git repository, a task works on a branch of its own, and is merged when it is done."
          {...bind('worktrees')}
        />
      )}
      {board.kind !== 'own' && values.worktrees && (
        <TextField
          label="Check before a merge"
          hint="A command such as make test, for tasks that have no check of their own. It must exit with 0."
          {...bind('check_command')}
        />
      )}
    </FormDialog>
  );
}
