// The fields that a swarm's forms share.
import { CheckField, SelectField, TextField, type Bound } from '../ui/Field';

export function NameField(field: Bound & { label: string; hint?: string }) {
  return <TextField required autoCapitalize="none" spellCheck={false} {...field} />;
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
