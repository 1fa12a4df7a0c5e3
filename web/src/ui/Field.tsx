import './field.css';
import { ChevronDown } from 'lucide-react';
import { type ComponentProps, type ReactNode, useId } from 'react';

interface Labelled {
  label: string;
  hint?: ReactNode;
}

export interface Bound<Value = string> {
  value: Value;
  onValue: (value: Value) => void;
}

type Props<Tag extends 'input' | 'textarea' | 'select', Value> = Labelled &
  Bound<Value> &
  Omit<ComponentProps<Tag>, 'value'>;

interface ControlProps {
  id: string;
  className: string;
  'aria-describedby'?: string;
}

function Field({
  label,
  hint,
  children,
}: Labelled & { children: (control: ControlProps) => ReactNode }) {
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, className: 'control', 'aria-describedby': hintId })}
      {hint && (
        <p id={hintId} className="hint">
          {hint}
        </p>
      )}
    </div>
  );
}

export function TextField({ label, hint, onValue, ...rest }: Props<'input', string>) {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <input {...control} {...rest} onChange={(event) => onValue(event.target.value)} />
      )}
    </Field>
  );
}

/** It grows with its text, from `rows` lines. */
export function TextArea({ label, hint, rows = 3, onValue, ...rest }: Props<'textarea', string>) {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <textarea
          rows={rows}
          style={{ minHeight: `min(${rows}lh + 0.8rem + 2px, 50dvh)` }}
          {...control}
          {...rest}
          onChange={(event) => onValue(event.target.value)}
        />
      )}
    </Field>
  );
}

/** An empty field is null. */
export function NumberField({ value, onValue, ...rest }: Props<'input', number | null>) {
  return (
    <TextField
      type="number"
      {...rest}
      value={String(value ?? '')}
      onValue={(text) => onValue(text === '' ? null : Number(text))}
    />
  );
}

export function SelectField<Value extends string>({
  label,
  hint,
  onValue,
  ...rest
}: Props<'select', Value>) {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <div className="select">
          <select
            {...control}
            {...rest}
            onChange={(event) => onValue(event.target.value as Value)}
          />
          <ChevronDown />
        </div>
      )}
    </Field>
  );
}

/** A SelectField's options, from their labels by value. */
export function Options({ of }: { of: Record<string, string> }) {
  return Object.entries(of).map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));
}

/** A SelectField's options, for records that may still be loading. */
export function NamedOptions({ of }: { of: { id: string; name: string }[] | undefined }) {
  return of?.map(({ id, name }) => (
    <option key={id} value={id}>
      {name}
    </option>
  ));
}

export function CheckField({ label, hint, value, onValue }: Labelled & Bound<boolean>) {
  const hintId = useId();
  return (
    <div className="check-field">
      <label className="row">
        <input
          type="checkbox"
          checked={value}
          aria-describedby={hintId}
          onChange={(event) => onValue(event.target.checked)}
        />
        {label}
      </label>
      <p id={hintId} className="hint">
        {hint}
      </p>
    </div>
  );
}
