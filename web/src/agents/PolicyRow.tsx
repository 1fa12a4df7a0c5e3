import './policies.css';
import { capitalize, firstSentence } from '../lib/format';

const POLICIES = ['allow', 'ask', 'off'] as const;

export type Policy = (typeof POLICIES)[number];

interface Props {
  name: string;
  description: string;
  policy: Policy | undefined;
  onPolicy: (policy: Policy) => void;
}

export function PolicyRow({ name, description, policy, onPolicy }: Props) {
  return (
    <div className="row">
      <div className="grow">
        <code>{name}</code>
        <p className="hint">{firstSentence(description)}</p>
      </div>
      <div className="segments" role="radiogroup" aria-label={name}>
        {POLICIES.map((choice) => (
          <label key={choice}>
            <input
              type="radio"
              name={`tool-${name}`}
              checked={choice === policy}
              onChange={() => onPolicy(choice)}
            />
            {capitalize(choice)}
          </label>
        ))}
      </div>
    </div>
  );
}
