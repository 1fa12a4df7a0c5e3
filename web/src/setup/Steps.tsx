import './setup.css';
import { Check } from 'lucide-react';

const STEPS = ['Account', 'Model', 'Agents'] as const;

export function Steps({ at }: { at: (typeof STEPS)[number] }) {
  const current = STEPS.indexOf(at);
  return (
    <ol className="steps" aria-label="Set-up steps">
      {STEPS.map((step, place) => (
        <li key={step} aria-current={place === current ? 'step' : undefined}>
          <span className="step-mark">
            {place < current ? <Check role="img" aria-label="Done" /> : place + 1}
          </span>
          {step}
        </li>
      ))}
    </ol>
  );
}
