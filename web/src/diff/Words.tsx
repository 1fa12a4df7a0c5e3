// How a text differs from an earlier version of itself.

import './words.css';
import { diffLines, diffWordsWithSpace, type Change } from 'diff';
import { useMemo } from 'react';

const CONTEXT_CHARACTERS = 120;
/** More edits than this cannot be read one by one, and take quadratic time to find. */
const LEGIBLE = { maxEditLength: 300 };

interface Pair {
  from: string;
  to: string;
}

export function Swap({ from, to }: Pair) {
  return (
    <>
      <del>{from}</del> → <ins>{to}</ins>
    </>
  );
}

/** Joins changes that only spaces separate, or old and new words would alternate. */
function intoPhrases(changes: Change[]): (Pair | string)[] {
  const parts: (Pair | string)[] = [];
  for (const [place, { value, added, removed }] of changes.entries()) {
    const last = parts.at(-1);
    const isGap = value === ' ' && typeof last === 'object' && place < changes.length - 1;
    if (!added && !removed && !isGap) {
      parts.push(value);
      continue;
    }
    const phrase = typeof last === 'object' ? last : { from: '', to: '' };
    if (phrase !== last) parts.push(phrase);
    if (!added) phrase.from += value;
    if (!removed) phrase.to += value;
  }
  return parts;
}

export function Words({ from, to }: Pair) {
  const parts = useMemo(() => {
    const changes = diffWordsWithSpace(from, to, LEGIBLE) ?? diffLines(from, to, LEGIBLE);
    return changes && intoPhrases(changes);
  }, [from, to]);
  return (
    <div className="changed-prose" tabIndex={0}>
      {parts?.map((part, place) => <Part key={place} part={part} />) ?? (
        <Swap from={from} to={to} />
      )}
    </div>
  );
}

function Part({ part }: { part: Pair | string }) {
  if (typeof part === 'object') {
    return (
      <>
        {part.from && <del>{part.from}</del>}
        {part.to && <ins>{part.to}</ins>}
      </>
    );
  }
  if (part.length < 3 * CONTEXT_CHARACTERS) return part;
  return `${part.slice(0, CONTEXT_CHARACTERS)} […] ${part.slice(-CONTEXT_CHARACTERS)}`;
}
