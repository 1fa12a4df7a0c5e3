import type { Agent, Provider } from '../api/types';
import { SelectField } from '../ui/Field';

export type ModelChoice = Pick<Agent, 'provider_id' | 'model'>;

/** Every model on offer, real ones first. */
export function modelChoices(providers: Provider[]): ModelChoice[] {
  return providers
    .toSorted((a, b) => Number(a.kind === 'scripted') - Number(b.kind === 'scripted'))
    .flatMap(({ id, models }) => models.map((model) => ({ provider_id: id, model: model.id })));
}

export function isSameModel(a: ModelChoice, b: ModelChoice): boolean {
  return a.provider_id === b.provider_id && a.model === b.model;
}

const encode = ({ provider_id, model }: ModelChoice) => JSON.stringify({ provider_id, model });

interface Props {
  label: string;
  providers: Provider[];
  value: ModelChoice;
  onValue: (value: ModelChoice) => void;
}

export function ModelField({ label, providers, value, onValue }: Props) {
  const listed = modelChoices(providers).some((choice) => isSameModel(choice, value));
  return (
    <SelectField
      label={label}
      value={encode(value)}
      onValue={(text) => onValue(JSON.parse(text) as ModelChoice)}
    >
      {!listed && <option value={encode(value)}>{value.model}</option>}
      {providers.map(({ id: provider_id, name, models }) =>
        models.map(({ id: model }) => {
          const choice = encode({ provider_id, model });
          return (
            <option key={choice} value={choice}>
              {model} · {name}
            </option>
          );
        }),
      )}
    </SelectField>
  );
}
