import { X } from 'lucide-react';
import type { Model } from '../api/types';
import { formatCount } from '../lib/format';
import { IconButton } from '../ui/Button';
import { NumberField } from '../ui/Field';
import { Disclosure } from '../ui/Page';

interface Props {
  model: Model;
  onChange: (model: Model) => void;
  onRemove: () => void;
}

export function ModelRow({ model, onChange, onRemove }: Props) {
  const bind = (name: Exclude<keyof Model, 'id'>) => ({
    value: model[name] ?? null,
    onValue: (value: number | null) => onChange({ ...model, [name]: value }),
    placeholder: 'Unknown',
  });
  return (
    <li>
      <Disclosure
        summary={
          <>
            <strong className="truncate">{model.id}</strong>
            <span className="hint">{describe(model)}</span>
          </>
        }
      >
        <div className="model-fields">
          <NumberField label="Input price" min={0} step="any" {...bind('input_usd_per_mtok')} />
          <NumberField label="Output price" min={0} step="any" {...bind('output_usd_per_mtok')} />
          <NumberField
            label="Cached input price"
            min={0}
            step="any"
            {...bind('cached_usd_per_mtok')}
          />
          <NumberField label="Context window" min={1} {...bind('context_tokens')} />
          <NumberField label="Longest reply" min={1} {...bind('max_output_tokens')} />
        </div>
        <p className="hint">Prices are US dollars for a million tokens; sizes are tokens.</p>
      </Disclosure>
      <IconButton small label={`Remove ${model.id}`} icon={X} onClick={onRemove} />
    </li>
  );
}

function describe({
  context_tokens,
  input_usd_per_mtok: input,
  output_usd_per_mtok: output,
}: Model): string {
  const price = input == null || output == null ? 'No price' : `$${input} in, $${output} out`;
  return context_tokens ? `${formatCount(context_tokens)} context · ${price}` : price;
}
