// What the dialogs for installing and for settings have in common.
import type { Extension, ExtensionManifest } from '../api/types';
import { TextField } from '../ui/Field';
import { Badge } from '../ui/Page';

export type Values = Record<string, string>;

/** With `granted`, those that the installed version did not ask for are marked. */
export function Asks({ asks, granted }: { asks: string[]; granted?: string[] }) {
  if (asks.length === 0) return <p>It only adds tools, skills and panels, with no network.</p>;
  return (
    <>
      <p>Besides adding tools, skills and panels, it asks to:</p>
      <ul className="extension-asks">
        {asks.map((ask) => (
          <li key={ask}>
            {ask} {granted && !granted.includes(ask) && <Badge tone="warm">New</Badge>}
          </li>
        ))}
      </ul>
    </>
  );
}

export const Digest = ({ digest }: { digest: string }) => (
  <p className="hint extension-digest">Digest {digest}</p>
);

interface FieldsProps {
  manifest: ExtensionManifest;
  saved?: Extension['values'];
  /** Only those that were edited. */
  values: Values;
  onValues: (values: Values) => void;
}

export function ConnectionFields({ manifest, saved, values, onValues }: FieldsProps) {
  return manifest.fields?.map(({ name, label, hint, secret, required }) => {
    const old = saved?.[name];
    const isKept = old === null && !(name in values);
    return (
      <TextField
        key={name}
        label={required ? label : `${label} (optional)`}
        hint={hint}
        type={secret ? 'password' : 'text'}
        autoComplete={secret ? 'new-password' : 'off'}
        required={required && !isKept}
        placeholder={isKept ? 'Saved. Type to replace it.' : undefined}
        value={values[name] ?? (typeof old === 'string' ? old : '')}
        onValue={(value) => onValues({ ...values, [name]: value })}
      />
    );
  });
}
