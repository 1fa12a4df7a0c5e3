import './tasks.css';
import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Link } from 'wouter';
import { itemsOf } from '../api/client';
import type { TaskSummary } from '../api/types';
import { MoreButton } from '../ui/MoreButton';
import { StatusBadge } from '../ui/Status';
import {
  assigneeName,
  Marks,
  type Move,
  MoveMenu,
  movesFrom,
  moveTask,
  type Status,
} from './parts';
import { type Filter, tasksQuery } from './queries';

interface Stage {
  name: string;
  /** The first needs no badge there. */
  statuses: Status[];
  /** What dropping a card there does. */
  move?: Move;
}

export const STAGES: Stage[] = [
  { name: 'Backlog', statuses: ['backlog'], move: 'backlog' },
  { name: 'Queued', statuses: ['queued', 'blocked'], move: 'queued' },
  { name: 'Running', statuses: ['running', 'checking'], move: 'queued' },
  { name: 'Failed', statuses: ['failed'] },
  { name: 'Completed', statuses: ['completed', 'cancelled'], move: 'completed' },
];

const CARDS_A_PAGE = 25;

interface Props {
  filter: Filter;
  mayChange: boolean;
}

export function Columns(props: Props) {
  const [dragged, setDragged] = useState<TaskSummary>();
  return (
    <div className="task-columns">
      {STAGES.map((stage) => (
        <Column key={stage.name} {...props} stage={stage} dragged={dragged} onDrag={setDragged} />
      ))}
    </div>
  );
}

interface ColumnProps extends Props {
  stage: Stage;
  dragged: TaskSummary | undefined;
  onDrag: (task: TaskSummary | undefined) => void;
}

function Column({ filter, mayChange, stage, dragged, onDrag }: ColumnProps) {
  const { name, statuses, move } = stage;
  const query = useInfiniteQuery({
    ...tasksQuery({ ...filter, status: statuses.join(), limit: CARDS_A_PAGE }),
    placeholderData: keepPreviousData,
  });
  const tasks = itemsOf(query.data);
  const takes =
    dragged &&
    move &&
    !statuses.includes(dragged.status) &&
    movesFrom(dragged.status).includes(move);
  return (
    <section
      className={`task-column ${takes ? 'takes' : ''}`}
      aria-label={name}
      onDragOver={(event) => takes && event.preventDefault()}
      onDrop={(event) => {
        event.preventDefault();
        if (takes) moveTask(dragged, move);
        onDrag(undefined);
      }}
    >
      <h2>
        {name}{' '}
        <span className="hint">
          {query.data && `${tasks.length}${query.hasNextPage ? '+' : ''}`}
        </span>
      </h2>
      <ul className="stack tight">
        {tasks.map((task) => (
          <li
            key={task.id}
            className="task-card"
            draggable={mayChange}
            onDragStart={(event) => {
              event.dataTransfer.setData('text/plain', task.key);
              onDrag(task);
            }}
            onDragEnd={() => onDrag(undefined)}
          >
            <div className="row">
              <span className="hint grow">{task.key}</span>
              {mayChange && <MoveMenu task={task} />}
            </div>
            <Link href={`/tasks/${task.id}`} draggable={false}>
              {task.title}
            </Link>
            <div className="row wrap">
              {task.status !== statuses[0] && <StatusBadge status={task.status} />}
              <Marks task={task} />
            </div>
            {assigneeName(task) && <p className="hint truncate">{assigneeName(task)}</p>}
            {task.reason && <p className="hint">{task.reason}</p>}
          </li>
        ))}
      </ul>
      <MoreButton query={query}>Show older</MoreButton>
    </section>
  );
}
