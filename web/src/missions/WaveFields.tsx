import './missions.css';
import { useQuery } from '@tanstack/react-query';
import { agentsQuery } from '../agents/queries';
import type { WaveSettings } from '../api/types';
import { CheckField, NamedOptions, NumberField, SelectField } from '../ui/Field';

interface Props {
  value: WaveSettings;
  onValue: (waves: WaveSettings) => void;
}

export function MaxWavesField({ value, onValue }: Props) {
  return (
    <NumberField
      label="Most waves"
      required
      min={1}
      max={50}
      hint="Recovery waves count too."
      value={value.max_waves ?? null}
      onValue={(most) => onValue({ ...value, max_waves: most ?? undefined })}
    />
  );
}

export function WaveFields({ value, onValue }: Props) {
  const agents = useQuery(agentsQuery).data ?? [];
  return (
    <>
      <div className="cap-fields">
        <NumberField
          label="Workers in a wave"
          required
          min={1}
          max={7}
          hint="They work at once, in the same folder."
          value={value.workers ?? null}
          onValue={(workers) => onValue({ ...value, workers: workers ?? undefined })}
        />
        <MaxWavesField value={value} onValue={onValue} />
      </div>
      <SelectField
        label="Who does the tasks"
        value={value.agent_id ?? ''}
        onValue={(id) => onValue({ ...value, agent_id: id || null })}
      >
        <option value="">The mission’s own agent</option>
        <NamedOptions of={agents} />
      </SelectField>
      <CheckField
        label="Checkpoints"
        hint="It waits for you after each wave."
        value={value.checkpoints ?? false}
        onValue={(checkpoints) => onValue({ ...value, checkpoints })}
      />
    </>
  );
}
