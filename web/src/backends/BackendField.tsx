import { useQuery } from '@tanstack/react-query';
import { NamedOptions, SelectField } from '../ui/Field';
import { backendsQuery } from './queries';

interface Props {
  /** Empty for the built-in sandbox. */
  value: string;
  onValue: (id: string) => void;
}

/** Shows nothing where there is no choice. */
export function BackendField(props: Props) {
  const choices = useQuery(backendsQuery).data?.filter(({ open_to }) => open_to !== 'nobody') ?? [];
  const elsewhere = ' Whoever runs that machine can read the files.';
  return (
    choices.length > 0 && (
      <SelectField
        label="Where it runs"
        hint={`Its files stay there for good.${props.value ? elsewhere : ''}`}
        {...props}
      >
        <option value="">This server</option>
        <NamedOptions of={choices} />
      </SelectField>
    )
  );
}
