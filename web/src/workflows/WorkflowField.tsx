import { useQuery } from '@tanstack/react-query';
import { SelectField, type Bound } from '../ui/Field';
import { workflowsQuery } from './queries';

/** Chooses between a prompt, which is the empty value, and a workflow, if there is any. */
export function WorkflowField(field: Bound) {
  const workflows = useQuery(workflowsQuery).data ?? [];
  const isLost = field.value && !workflows.some(({ id }) => id === field.value);
  if (workflows.length === 0 && !isLost) return null;
  return (
    <SelectField
      label="What it starts"
      hint={field.value && 'The agent does the steps that name none.'}
      {...field}
    >
      <option value="">One turn of an agent</option>
      {isLost && <option value={field.value}>A workflow that is gone</option>}
      {workflows.map(({ id, name }) => (
        <option key={id} value={id}>
          Workflow: {name}
        </option>
      ))}
    </SelectField>
  );
}
