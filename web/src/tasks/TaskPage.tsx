import './tasks.css';
import { useQuery } from '@tanstack/react-query';
import { MessageSquare, Pencil } from 'lucide-react';
import { useState } from 'react';
import { Link, useLocation } from 'wouter';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Board, Task } from '../api/types';
import { formatMoment } from '../lib/format';
import { Markdown } from '../markdown/Markdown';
import { useName } from '../sharing/people';
import { Button, LinkButton } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { FormDialog } from '../ui/Dialog';
import { Facts } from '../ui/Facts';
import { SelectField, TextArea } from '../ui/Field';
import { Found } from '../ui/Found';
import { Notice } from '../ui/Notice';
import { Page, Section } from '../ui/Page';
import { StatusBadge } from '../ui/Status';
import { Changes } from './Changes';
import { Comments } from './Comments';
import { assigneeName, Marks, movesFrom, moveTask, nameOfMove, useMayChange } from './parts';
import { boardQuery, taskQuery, updateTask } from './queries';
import { TaskDialog } from './TaskDialog';

export default function TaskPage({ id }: { id: string }) {
  const query = useQuery(taskQuery(id));
  return (
    <Found
      noun="task"
      list="/tasks"
      whyNot="It was deleted, or it is on someone else’s board."
      query={query}
    >
      {(task) => <Details task={task} />}
    </Found>
  );
}

const boardPath = ({ board_id }: Task) => `/tasks?board=${board_id}`;

function Details({ task }: { task: Task }) {
  const board = useQuery(boardQuery(task.board_id)).data;
  const mayChange = useMayChange(board);
  const owner = useName(task.owner_id);
  const facts = {
    Assignee: assigneeName(task) ?? 'Nobody',
    'Runs as': task.agent_id && owner,
    'Check command': task.check_command && <code>{task.check_command}</code>,
    'Its board’s check': !task.check_command && task.merge && board?.check_command && (
      <code>{board.check_command}</code>
    ),
    Attempts: task.agent_id && `${task.attempts} of ${task.max_attempts}`,
    Added: formatMoment(task.created_at),
    Ended: task.finished_at && formatMoment(task.finished_at),
  };
  return (
    <Page
      title={task.title}
      back={{ href: boardPath(task), label: board?.name ?? 'The board' }}
      intro={
        <span className="row wrap">
          {task.key} <StatusBadge status={task.status} /> <Marks task={task} /> {task.reason}
        </span>
      }
    >
      {task.error && (
        <Notice tone={task.status === 'failed' ? 'error' : 'info'}>
          <span className="task-error">
            <strong>{task.finished_at ? 'Why it ended:' : 'Its last attempt:'}</strong> {task.error}
          </span>
        </Notice>
      )}
      <div className="row wrap">
        {board && mayChange && <Controls task={task} board={board} />}
        {task.chat_id && (
          <LinkButton small icon={MessageSquare} href={`/chats/${task.chat_id}`}>
            Open its chat
          </LinkButton>
        )}
      </div>
      {task.result && (
        <Section title="Result">
          <Markdown text={task.result} growing={false} />
        </Section>
      )}
      <Changes task={task} />
      <Links title="Waits for" tasks={task.blockers} />
      <Links
        title={task.status === 'failed' ? 'Holds up' : 'Is needed by'}
        tasks={task.dependents}
      />
      <Section title="The task">
        {task.description && <Markdown text={task.description} growing={false} />}
        <Facts of={facts} />
      </Section>
      <Comments task={task} mayChange={mayChange} />
    </Page>
  );
}

function Controls({ task, board }: { task: Task; board: Board }) {
  const [, navigate] = useLocation();
  const [dialog, setDialog] = useState<'edit' | 'complete'>();
  const close = () => setDialog(undefined);
  const main = task.user_id && task.status === 'queued' ? 'completed' : 'queued';

  async function remove() {
    await unwrap(api.DELETE('/api/tasks/{id}', byId(task.id)));
    navigate(boardPath(task));
    void refresh('tasks');
  }

  return (
    <>
      {movesFrom(task.status).map((move) => (
        <Button
          key={move}
          small
          tone={move === main && task.status !== 'completed' ? 'primary' : 'plain'}
          onClick={() => (move === 'completed' ? setDialog('complete') : moveTask(task, move))}
        >
          {nameOfMove(move, task.status)}
        </Button>
      ))}
      <Button small icon={Pencil} onClick={() => setDialog('edit')}>
        Edit
      </Button>
      <DeleteButton name={task.key} onDelete={remove}>
        Its comments and its chat go with it. Tasks that wait for it will no longer wait.
      </DeleteButton>
      {dialog === 'edit' && <TaskDialog board={board} task={task} onClose={close} />}
      {dialog === 'complete' && <CompleteDialog task={task} onClose={close} />}
    </>
  );
}

function CompleteDialog({ task, onClose }: { task: Task; onClose: () => void }) {
  const [result, setResult] = useState('');
  const [changes, setChanges] = useState<'merge' | 'leave'>(task.agent_id ? 'merge' : 'leave');
  const isUnmerged = task.merge && task.merge !== 'merged' && task.merge !== 'unchanged';
  return (
    <FormDialog
      title={`Complete ${task.key}`}
      submitLabel="Complete"
      onClose={onClose}
      onSubmit={() => updateTask(task.id, { status: 'completed', result, changes })}
    >
      {(task.check_command || isUnmerged) && <Notice>No check will be run.</Notice>}
      {isUnmerged && (
        <SelectField
          label="Its changes"
          hint="Tasks that wait for this one get them only if they are merged."
          value={changes}
          onValue={setChanges}
        >
          {task.agent_id && <option value="merge">Merge them into {task.target}</option>}
          <option value="leave">Leave them on {task.branch}</option>
        </SelectField>
      )}
      <TextArea
        label="Result"
        hint="Optional. Tasks that wait for this one are given it."
        value={result}
        onValue={setResult}
      />
    </FormDialog>
  );
}

function Links({ title, tasks }: { title: string; tasks: Task['blockers'] }) {
  if (tasks.length === 0) return null;
  return (
    <Section title={title}>
      <ul className="stack tight">
        {tasks.map(({ id, key, title, status }) => (
          <li key={id} className="row">
            <Link className="grow" href={`/tasks/${id}`}>
              {key} {title}
            </Link>
            <StatusBadge status={status} />
          </li>
        ))}
      </ul>
    </Section>
  );
}
