import { Circle, CircleCheck, CircleDot } from 'lucide-react';
import type { Todo } from './call';

const MARKS = {
  pending: <Circle role="img" aria-label="To do" />,
  doing: <CircleDot role="img" aria-label="Under way" />,
  done: <CircleCheck role="img" aria-label="Done" />,
};

export function Todos({ todos }: { todos: Todo[] }) {
  const done = todos.filter(({ status }) => status === 'done').length;
  return (
    <div className="todos">
      <p className="hint">
        To do: {done} of {todos.length} done
      </p>
      <ul className="stack tight">
        {todos.map(({ text, status }, place) => (
          <li key={place} className={status}>
            {MARKS[status]}
            {text}
          </li>
        ))}
      </ul>
    </div>
  );
}
