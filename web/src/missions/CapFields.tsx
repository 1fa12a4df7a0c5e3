import './missions.css';
import type { Mission } from '../api/types';
import { DurationField } from '../autonomy/DurationField';
import { NumberField } from '../ui/Field';
import { formatUsed, type Measure } from './measures';

interface Props {
  value: Mission['budget'];
  onValue: (caps: Mission['budget']) => void;
  used?: Mission['used'];
}

export function CapFields({ value, onValue, used }: Props) {
  const bind = (measure: Measure, hint: string) => ({
    value: value[measure] ?? null,
    onValue: (cap: number | null) => onValue({ ...value, [measure]: cap }),
    hint: used?.turns ? `So far: ${formatUsed(used, measure)}.` : hint,
  });
  return (
    <div className="cap-fields">
      <NumberField
        label="Most dollars"
        min={0}
        step="any"
        {...bind('usd', 'Needs a model with a known price.')}
      />
      <NumberField label="Most turns" min={1} {...bind('turns', 'A turn may use many tools.')} />
      <DurationField
        label="Most time"
        {...bind('seconds', 'The clock stops while it is paused.')}
      />
      <NumberField label="Most tokens" min={1} {...bind('tokens', 'Input and output together.')} />
    </div>
  );
}
