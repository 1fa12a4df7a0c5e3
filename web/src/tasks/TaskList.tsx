import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { Link } from 'wouter';
import { itemsOf } from '../api/client';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { StatusBadge } from '../ui/Status';
import { assigneeName, Marks, MoveMenu } from './parts';
import { type Filter, tasksQuery } from './queries';

export function TaskList({ filter, mayChange }: { filter: Filter; mayChange: boolean }) {
  const query = useInfiniteQuery({ ...tasksQuery(filter), placeholderData: keepPreviousData });
  const tasks = itemsOf(query.data);
  return (
    <Loaded query={query}>
      {() =>
        tasks.length === 0 ? (
          <p className="soft">No task matches.</p>
        ) : (
          <>
            <ul className="records">
              {tasks.map((task) => (
                <li key={task.id} className="record">
                  <div className="record-text">
                    <div className="row wrap">
                      <Link href={`/tasks/${task.id}`}>{task.title}</Link>
                      <Marks task={task} />
                    </div>
                    <div className="hint">
                      {[task.key, assigneeName(task), task.reason].filter(Boolean).join(' · ')}
                    </div>
                  </div>
                  <div className="record-buttons">
                    <StatusBadge status={task.status} />
                    {mayChange && <MoveMenu task={task} />}
                  </div>
                </li>
              ))}
            </ul>
            <MoreButton query={query}>Show older tasks</MoreButton>
          </>
        )
      }
    </Loaded>
  );
}
