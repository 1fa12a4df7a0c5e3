import { ChartGantt } from 'lucide-react';
import { useState } from 'react';
import { lazyPart } from '../../lib/lazy';
import { IconButton } from '../../ui/Button';

const Timeline = lazyPart(() => import('./Timeline'));

export function TimelineButton({ runId }: { runId: string }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <IconButton small label="Timeline" icon={ChartGantt} onClick={() => setOpen(true)} />
      {open && <Timeline runId={runId} onClose={() => setOpen(false)} />}
    </>
  );
}
