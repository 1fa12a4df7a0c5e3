import { useState } from 'react';
import type { Chat } from '../api/types';
import { formatCost, formatCount } from '../lib/format';
import { lazyPart } from '../lib/lazy';
import { Button } from '../ui/Button';

const MetersPopover = lazyPart(
  () => import('./MetersPopover'),
  ({ trigger }) => trigger,
);

const NEARLY_FULL = 80;

/** How full the model's context is, and what the chat has cost. */
export function Meters({ chat }: { chat: Chat }) {
  const percent = chat.context_tokens
    ? Math.min(100, Math.ceil((100 * chat.context_used) / chat.context_tokens))
    : null;
  const context = percent === null ? `${formatCount(chat.context_used)} tokens` : `${percent}%`;
  const cost = formatCost(chat);
  const [wanted, setWanted] = useState(false);
  const button = (
    <Button tone="quiet" small aria-haspopup="dialog" onClick={() => setWanted(true)}>
      {isContextKnown(chat) && (
        <>
          <span className="unseen">Context</span>
          {percent !== null && <Ring percent={percent} />}
          {context}
        </>
      )}
      <span className={isContextKnown(chat) ? 'meter-cost' : undefined}>
        <span className="unseen">cost</span>
        {cost}
      </span>
    </Button>
  );
  if (!wanted) return button;
  return <MetersPopover chat={chat} percent={percent} cost={cost} trigger={button} />;
}

/** A coding agent keeps its context to itself, so its chat has a cost and no count. */
export const isContextKnown = ({ context_used, usd, unpriced }: Chat) =>
  context_used > 0 || !(usd > 0 || unpriced);

function Ring({ percent }: { percent: number }) {
  return (
    <svg
      className={`ring ${percent >= NEARLY_FULL ? 'plume-1' : 'plume-0'}`}
      viewBox="0 0 16 16"
      aria-hidden
    >
      <circle cx="8" cy="8" r="6.5" opacity="0.22" />
      <circle cx="8" cy="8" r="6.5" pathLength="100" strokeDasharray={`${percent} 100`} />
    </svg>
  );
}
