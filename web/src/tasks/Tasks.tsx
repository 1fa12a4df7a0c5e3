import './tasks.css';
import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { List, Plus, SquareKanban } from 'lucide-react';
import { useState } from 'react';
import { useSearchParams } from 'wouter';
import { useMe } from '../account/me';
import { hasStatus } from '../api/error';
import type { Board } from '../api/types';
import { capitalize } from '../lib/format';
import { useFields, useSettled } from '../lib/hooks';
import { Button } from '../ui/Button';
import { SelectField, TextField } from '../ui/Field';
import { Missing } from '../ui/Found';
import { Loaded } from '../ui/Loaded';
import { Notice } from '../ui/Notice';
import { Disclosure, Empty, Page } from '../ui/Page';
import { BoardControls } from './BoardControls';
import { Columns, STAGES } from './Columns';
import { AssigneeField, idsOf, PRIORITIES, useMayChange } from './parts';
import { boardQuery, boardsQuery, tasksQuery, type Filter } from './queries';
import { TaskDialog } from './TaskDialog';
import { TaskList } from './TaskList';

const TYPING_MS = 200;

/** The board and the view are in the address, so that a link or Back leads to them. */
function useParameter(name: string): [string | null, (value: string) => void] {
  const [search, setSearch] = useSearchParams();
  return [search.get(name), (value) => setSearch({ ...Object.fromEntries(search), [name]: value })];
}

export default function Tasks() {
  const me = useMe();
  const [chosen, choose] = useParameter('board');
  const id = chosen ?? me.id;
  const query = useQuery(boardQuery(id));
  const listed = useQuery(boardsQuery).data ?? [];
  const board = query.data;
  const boards = board && !listed.some((each) => each.id === id) ? [...listed, board] : listed;
  const [adding, setAdding] = useState(false);
  const mayChange = useMayChange(board);
  if (hasStatus(query.error, 404)) return <Missing noun="board" list="/tasks" />;
  return (
    <Page
      title="Tasks"
      intro="A task starts once it is queued and those that it waits for are completed."
      action={
        mayChange && (
          <Button tone="primary" icon={Plus} onClick={() => setAdding(true)}>
            New task
          </Button>
        )
      }
    >
      <div className="task-bar row wrap bottom">
        <SelectField label="Board" value={id} onValue={choose}>
          {boards.map(({ id, name, kind }) => (
            <option key={id} value={id}>
              {kind === 'own' ? name : `${capitalize(kind)}: ${name}`}
            </option>
          ))}
        </SelectField>
        <ViewButton />
        {board && mayChange && <BoardControls board={board} />}
      </div>
      <Loaded query={query}>{(board) => <BoardView key={id} board={board} />}</Loaded>
      {board && adding && <TaskDialog board={board} onClose={() => setAdding(false)} />}
    </Page>
  );
}

function ViewButton() {
  const [view, setView] = useParameter('view');
  const isList = view === 'list';
  return (
    <Button icon={isList ? SquareKanban : List} onClick={() => setView(isList ? 'board' : 'list')}>
      {isList ? 'Columns' : 'List'}
    </Button>
  );
}

function BoardView({ board }: { board: Board }) {
  const isList = useParameter('view')[0] === 'list';
  const mayChange = useMayChange(board);
  const { values, bind } = useFields({ q: '', label: '', assignee: '', priority: '', status: '' });
  const filter: Filter = {
    board_id: board.id,
    q: useSettled(values.q.trim(), TYPING_MS),
    label: useSettled(values.label.trim(), TYPING_MS),
    priority: PRIORITIES.find((priority) => priority === values.priority),
    status: values.status,
    ...idsOf(values.assignee),
  };
  const any = useInfiniteQuery(tasksQuery({ board_id: board.id, limit: 1 })).data?.pages[0];
  const View = isList ? TaskList : Columns;
  return (
    <>
      {board.paused && <Notice>This board is paused, so no task starts.</Notice>}
      {any?.items.length === 0 && (
        <Empty
          title="No tasks yet"
          intro="Write down what is to be done, and give it to an agent or a person. Agents can add tasks too."
        />
      )}
      {any?.items.length === 1 && (
        <>
          <Disclosure summary="Filter">
            <div className="task-bar row wrap">
              <TextField type="search" label="Title or key" maxLength={200} {...bind('q')} />
              <TextField type="search" label="Label" maxLength={40} {...bind('label')} />
              <AssigneeField board={board} none="Anyone" {...bind('assignee')} />
              <AnyOf label="Priority" choices={PRIORITIES} {...bind('priority')} />
              {isList && (
                <AnyOf
                  label="Status"
                  choices={STAGES.flatMap(({ statuses }) => statuses)}
                  {...bind('status')}
                />
              )}
            </div>
          </Disclosure>
          <View filter={filter} mayChange={mayChange} />
        </>
      )}
    </>
  );
}

interface AnyOfProps {
  label: string;
  choices: readonly string[];
  value: string;
  onValue: (value: string) => void;
}

function AnyOf({ choices, ...field }: AnyOfProps) {
  return (
    <SelectField {...field}>
      <option value="">Any</option>
      {choices.map((choice) => (
        <option key={choice} value={choice}>
          {capitalize(choice)}
        </option>
      ))}
    </SelectField>
  );
}
