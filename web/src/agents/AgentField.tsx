import type { Agent } from '../api/types';
import { NamedOptions, SelectField } from '../ui/Field';

interface Props {
  agents: Agent[];
  hint?: string;
  value: string;
  onValue: (id: string) => void;
}

export function AgentField({ agents, ...field }: Props) {
  return (
    <SelectField label="Agent" required {...field}>
      {!agents.some(({ id }) => id === field.value) && (
        <option value={field.value}>{field.value ? 'One that is not shared with you' : ''}</option>
      )}
      <NamedOptions of={agents} />
    </SelectField>
  );
}
