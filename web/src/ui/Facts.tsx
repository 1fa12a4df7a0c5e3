import type { ReactNode } from 'react';

/** A list of names and values, without those that are empty. */
export function Facts({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="facts stack tight">
      {Object.entries(of).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt className="hint">{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
