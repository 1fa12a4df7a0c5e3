import './choice.css';
import type { ReactNode } from 'react';

interface Props {
  /** Choices that share a group exclude each other; one without is a checkbox. */
  group?: string;
  checked: boolean;
  onChange: () => void;
  children: ReactNode;
}

/** A card that can be picked. Put several in an element of class `choices`. */
export function Choice({ group, checked, onChange, children }: Props) {
  return (
    <label className="choice">
      {children}
      <input
        type={group ? 'radio' : 'checkbox'}
        name={group}
        checked={checked}
        onChange={onChange}
      />
    </label>
  );
}
