// The fields that a swarm's forms share.
import type { Agent } from '../api/types';
import { CheckField, SelectField, TextField } from '../ui/Field';

interface Bound<Value = string> {
  value: Value;
  onValue: (value: Value) => void;
}

export function NameField(field: Bound & { label: string; hint?: string }) {
  return <TextField required autoCapitalize="none" spellCheck={false} {...field} />;
}

export function AgentField({ agents, ...field }: Bound & { label: string; agents: Agent[] }) {
  return (
    <SelectField {...field}>
      {agents.map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ))}
    </SelectField>
  );
}

export function MemberField({ names, ...field }: Bound & { label: string; names: string[] }) {
  return (
    <SelectField {...field}>
      {names.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </SelectField>
  );
}

export function RehearsalField(field: Bound<boolean>) {
  return (
    <CheckField
      label="Only rehearse it"
      hint="A script answers in place of each model, so it costs nothing. Objects run for real."
      {...field}
    />
  );
}
