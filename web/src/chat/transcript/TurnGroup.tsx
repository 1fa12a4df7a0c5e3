import { type ComponentProps, memo, useEffect, useState } from 'react';
import type { Turn } from './turns';
import { TurnView } from './TurnView';

/** Each group costs every frame a little. A plain turn takes four or five numbers. */
const GROUP_SIZE = 100;

/** Groups by turn number, so that a turn stays in its group as others come and go. */
export function groupTurns(turns: Turn[]): [number, Turn[]][] {
  const groups = new Map<number, Turn[]>();
  for (const turn of turns) {
    const key = Math.floor(turn.number / GROUP_SIZE);
    if (!groups.get(key)?.push(turn)) groups.set(key, [turn]);
  }
  return [...groups];
}

type Props = Pick<ComponentProps<typeof TurnView>, 'feed' | 'agent' | 'compactions'> & {
  turns: Turn[];
  /** Each is given only to the group that holds it. */
  current?: Turn;
  latest?: Turn;
};

function isSame(old: Props, next: Props): boolean {
  const keys = ['feed', 'agent', 'compactions', 'current', 'latest'] as const;
  return (
    keys.every((key) => old[key] === next[key]) &&
    old.turns.length === next.turns.length &&
    old.turns.every((turn, place) => turn === next.turns[place])
  );
}

/**
 * Once it has been drawn and its height is known, the browser skips it while it is out of view. A
 * skipped group keeps that height, so it is drawn again when older messages join it.
 */
export const TurnGroup = memo(function TurnGroup({ turns, current, latest, ...shared }: Props) {
  const size = turns.reduce((sum, turn) => sum + turn.messages.length, 0);
  const [measuredSize, setMeasuredSize] = useState<number>();
  useEffect(() => {
    let frame = requestAnimationFrame(() => {
      frame = requestAnimationFrame(() => setMeasuredSize(size));
    });
    return () => cancelAnimationFrame(frame);
  }, [size]);
  return (
    <div className={`turn-group ${measuredSize === size ? 'measured' : ''}`}>
      {turns.map((turn) => (
        <TurnView
          key={turn.key}
          turn={turn}
          isCurrent={turn === current}
          isLatest={turn === latest}
          {...shared}
        />
      ))}
    </div>
  );
}, isSame);
