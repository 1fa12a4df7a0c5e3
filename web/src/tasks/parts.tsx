// What the board, the list and a task's page all show of a task.
import { useQuery } from '@tanstack/react-query';
import { Ellipsis } from 'lucide-react';
import { useCanWrite } from '../account/me';
import { usableAgentsQuery } from '../agents/queries';
import type { Board, Input, TaskSummary } from '../api/types';
import { capitalize } from '../lib/format';
import { directoryQuery } from '../sharing/people';
import { IconButton } from '../ui/Button';
import { SelectField } from '../ui/Field';
import { Menu, MenuItem } from '../ui/Menu';
import { toast, toastError } from '../ui/Notice';
import { Badge } from '../ui/Page';
import { updateTask } from './queries';

export type Status = TaskSummary['status'];
export type Move = NonNullable<Input<'tasks_update'>['status']>;

export const PRIORITIES = ['urgent', 'high', 'normal', 'low'] as const;

export const useMayChange = (board: Board | undefined) =>
  useCanWrite() && board !== undefined && board.access !== 'view';

/** Who is to do it, if anyone. */
export const assigneeName = ({ assignee, agent_id }: TaskSummary) =>
  assignee ?? (agent_id && 'A deleted agent');

export function Marks({ task: { priority, labels, merge } }: { task: TaskSummary }) {
  const tones = { urgent: 'bad', high: 'warm', low: '' } as const;
  return (
    <>
      {priority !== 'normal' && <Badge tone={tones[priority]}>{capitalize(priority)}</Badge>}
      {merge === 'conflict' && <Badge tone="warm">In conflict</Badge>}
      {merge === 'kept' && <Badge tone="warm">Not merged</Badge>}
      {labels.map((label) => (
        <Badge key={label}>#{label}</Badge>
      ))}
    </>
  );
}

export function moveTask({ id, key }: TaskSummary, status: Move): void {
  const outcome = status === 'backlog' ? 'in the backlog' : status;
  updateTask(id, { status }).then(() => toast(`${key} is ${outcome}.`), toastError);
}

/** Where a task can go from where it is. */
export function movesFrom(status: Status): Move[] {
  const isInLine = ['queued', 'blocked', 'running', 'checking'].includes(status);
  const moves: Move[] = ['queued', 'backlog', 'completed', 'cancelled'];
  return moves.filter((move) => move !== status && !(move === 'queued' && isInLine));
}

export function nameOfMove(move: Move, from: Status): string {
  if (move === 'queued')
    return from === 'failed' ? 'Retry' : from === 'completed' ? 'Queue again' : 'Queue';
  return { backlog: 'Move to backlog', completed: 'Complete', cancelled: 'Cancel task' }[move];
}

export function MoveMenu({ task }: { task: TaskSummary }) {
  return (
    <Menu align="end" trigger={<IconButton small label={`Move ${task.key}`} icon={Ellipsis} />}>
      {movesFrom(task.status).map((move) => (
        <MenuItem key={move} onSelect={() => moveTask(task, move)}>
          {nameOfMove(move, task.status)}
        </MenuItem>
      ))}
    </Menu>
  );
}

/** An assignee is empty, `agent:ID` or `user:ID`. */
export function idsOf(assignee: string) {
  const [kind, id] = assignee.split(':');
  return {
    agent_id: kind === 'agent' ? id : undefined,
    user_id: kind === 'user' ? id : undefined,
  };
}

export function assigneeOf({ agent_id, user_id }: TaskSummary): string {
  if (agent_id) return `agent:${agent_id}`;
  return user_id ? `user:${user_id}` : '';
}

interface AssigneeProps {
  board: Board;
  /** What the empty value is called. */
  none: string;
  /** Whose agent may be one that this person cannot use. */
  task?: TaskSummary;
  value: string;
  onValue: (assignee: string) => void;
}

export function AssigneeField({ board, none, task, ...bound }: AssigneeProps) {
  const agents = useQuery(usableAgentsQuery).data ?? [];
  const people = useQuery(directoryQuery).data?.filter(({ id, active }) =>
    board.kind === 'project' ? active : id === board.owner_id,
  );
  return (
    <SelectField label="Assignee" {...bound}>
      <option value="">{none}</option>
      <optgroup label="Agents">
        {task?.agent_id && !agents.some(({ id }) => id === task.agent_id) && (
          <option value={assigneeOf(task)}>{assigneeName(task)}</option>
        )}
        {agents.map(({ id, name }) => (
          <option key={id} value={`agent:${id}`}>
            {name}
          </option>
        ))}
      </optgroup>
      <optgroup label="People">
        {people?.map(({ id, name }) => (
          <option key={id} value={`user:${id}`}>
            {name}
          </option>
        ))}
      </optgroup>
    </SelectField>
  );
}
