import { type ReactNode, useEffect, useState } from 'react';
import type { Turn } from './turns';

const GROUP_SIZE = 25;

/** Groups by turn number, so that a turn stays in its group as others come and go. */
export function groupTurns(turns: Turn[]): [number, Turn[]][] {
  const groups = new Map<number, Turn[]>();
  for (const turn of turns) {
    const key = Math.floor(turn.number / GROUP_SIZE);
    groups.set(key, [...(groups.get(key) ?? []), turn]);
  }
  return [...groups];
}

/**
 * Once it has been drawn and its height is known, the browser skips it while it is out of view. A
 * skipped group keeps that height, so it is drawn again when older messages join it.
 */
export function TurnGroup({ turns, children }: { turns: Turn[]; children: ReactNode }) {
  const size = turns.reduce((sum, turn) => sum + turn.messages.length, 0);
  const [measuredSize, setMeasuredSize] = useState<number>();
  useEffect(() => {
    let frame = requestAnimationFrame(() => {
      frame = requestAnimationFrame(() => setMeasuredSize(size));
    });
    return () => cancelAnimationFrame(frame);
  }, [size]);
  return <div className={`turn-group ${measuredSize === size ? 'measured' : ''}`}>{children}</div>;
}
