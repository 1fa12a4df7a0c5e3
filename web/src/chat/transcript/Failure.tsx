import type { ReactNode } from 'react';
import type { Run } from '../../api/types';
import { lazyPart } from '../../lib/lazy';
import { Notice } from '../../ui/Notice';
import { Prose } from '../../ui/Prose';

const Remedy = lazyPart(() => import('./Remedy'));

/** A run's error has a line for each model: "Cause. Advice. (What the provider said) Effect." */
const PARTS = /^(.*?\.)(?: |$)(.*?)(?:\((.*)\)(.*))?$/;

export function Failure({ run, children }: { run: Run; children: ReactNode }) {
  const error = run.error ?? 'The reply failed.';
  return (
    <Notice tone="error">
      <div className="stack tight">
        {error.split('\n').map((line, place) => {
          const [, cause = line, advice, said, effect] = PARTS.exec(line) ?? [];
          return (
            <div key={place}>
              <strong>{cause}</strong>
              {advice && (
                <p>
                  <Prose text={advice} />
                </p>
              )}
              {effect && <p>{effect}</p>}
              {said && <p className="hint">{said}</p>}
            </div>
          );
        })}
        <div className="remedies row wrap">
          <Remedy run={run} />
          {children}
        </div>
      </div>
    </Notice>
  );
}
