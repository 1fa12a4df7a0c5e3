import { useQuery } from '@tanstack/react-query';
import { NamedOptions, SelectField } from '../ui/Field';
import { agentsQuery } from './queries';

interface Props {
  agentId?: string;
  value: string | null;
  onValue: (value: string | null) => void;
}

export function LeadField({ agentId, value, onValue }: Props) {
  const agents = useQuery(agentsQuery).data ?? [];
  const others = agents.filter(({ id, access }) => access === 'owner' && id !== agentId);
  if (others.length === 0) return null;
  return (
    <SelectField
      label="Reports to"
      hint="That agent may send this one as a worker, and so make use of its tools."
      value={value ?? ''}
      onValue={(id) => onValue(id || null)}
    >
      <option value="">Nobody</option>
      <NamedOptions of={others} />
    </SelectField>
  );
}
