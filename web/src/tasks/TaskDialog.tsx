import { useState } from 'react';
import { api, unwrap } from '../api/client';
import { taskFields } from '../api/fields';
import type { Board, Task } from '../api/types';
import { capitalize } from '../lib/format';
import { differences, useFields } from '../lib/hooks';
import { splitAt, splitWords } from '../lib/text';
import { FormDialog } from '../ui/Dialog';
import { CheckField, NumberField, Options, SelectField, TextArea, TextField } from '../ui/Field';
import { Disclosure } from '../ui/Page';
import { AssigneeField, assigneeOf, idsOf, PRIORITIES } from './parts';
import { shown, updateTask } from './queries';

const TEMPLATES: Record<NonNullable<Task['template']>, string> = {
  single: 'One deliverable',
  audit: 'An audit, which changes nothing',
  multi_commit: 'Steps, each committed',
  fleet_member: 'One of several, side by side',
};

const valuesOf = (task?: Task) => ({
  title: task?.title ?? '',
  description: task?.description ?? '',
  assignee: task ? assigneeOf(task) : '',
  priority: task?.priority ?? 'normal',
  labels: task?.labels.join(', ') ?? '',
  blocked_by: task?.blockers.map(({ key }) => key).join(', ') ?? '',
  check_command: task?.check_command ?? '',
  template: task?.template ?? ('' as const),
  max_attempts: (task?.max_attempts ?? taskFields.max_attempts.default) as number | null,
});

type Values = ReturnType<typeof valuesOf>;

function inputOf({ assignee, ...values }: Values) {
  const { agent_id = null, user_id = null } = idsOf(assignee);
  return {
    ...values,
    agent_id,
    user_id,
    labels: splitAt(values.labels, /[,;]/),
    blocked_by: splitWords(values.blocked_by),
    check_command: (agent_id && values.check_command) || null,
    template: (agent_id && values.template) || null,
    max_attempts: values.max_attempts ?? undefined,
  };
}

interface Props {
  board: Board;
  /** Without one, it makes a new task. */
  task?: Task;
  onClose: () => void;
}

export function TaskDialog({ board, task, onClose }: Props) {
  const [first] = useState(valuesOf(task));
  const { values, bind } = useFields(first);
  const [queues, setQueues] = useState(true);
  const input = inputOf(values);

  function save() {
    // Sending only what differs leaves the task its owner's, if only labels or priority do.
    if (task) return updateTask(task.id, differences(inputOf(first), input));
    const status = queues && values.assignee ? 'queued' : 'backlog';
    return shown(
      unwrap(api.POST('/api/tasks', { body: { ...input, board_id: board.id, status } })),
    );
  }

  return (
    <FormDialog
      kind="wide"
      title={task ? `Edit ${task.key}` : 'New task'}
      submitLabel={task ? 'Save' : 'Add task'}
      onSubmit={save}
      onClose={onClose}
    >
      <TextField label="Title" required maxLength={taskFields.title.maxLength} {...bind('title')} />
      <TextArea label="Description" {...bind('description')} />
      <div className="columns">
        <AssigneeField board={board} task={task} none="Nobody yet" {...bind('assignee')} />
        <SelectField label="Priority" {...bind('priority')}>
          {PRIORITIES.map((priority) => (
            <option key={priority} value={priority}>
              {capitalize(priority)}
            </option>
          ))}
        </SelectField>
      </div>
      <div className="columns">
        <TextField label="Labels" hint="Between commas." {...bind('labels')} />
        <TextField
          label="Waits for"
          hint={`Keys, such as ${board.prefix}-1. It is given their results.`}
          {...bind('blocked_by')}
        />
      </div>
      {input.agent_id && (
        <Disclosure summary="Check and attempts" startsOpen={!!values.check_command}>
          <TextField
            label="Check command"
            hint="It runs after the agent’s turn, and must exit with 0."
            {...bind('check_command')}
          />
          <div className="columns">
            <SelectField label="Way of working" {...bind('template')}>
              <option value="">As the agent sees fit</option>
              <Options of={TEMPLATES} />
            </SelectField>
            <NumberField
              label="Most attempts"
              min={1}
              max={taskFields.max_attempts.maximum}
              {...bind('max_attempts')}
            />
          </div>
        </Disclosure>
      )}
      {!task && values.assignee && (
        <CheckField
          label="Queue it now"
          hint="Otherwise it stays in the backlog."
          value={queues}
          onValue={setQueues}
        />
      )}
    </FormDialog>
  );
}
