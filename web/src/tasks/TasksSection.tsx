import './tasks.css';
import { TaskPage } from './TaskPage';
import { Tasks } from './Tasks';

/** Everything under /tasks. */
export default function TasksSection({ params: { id } }: { params: { id?: string } }) {
  return id ? <TaskPage key={id} id={id} /> : <Tasks />;
}
