import { ChartGantt } from 'lucide-react';
import { lazy, Suspense, useState } from 'react';
import { IconButton } from '../../ui/Button';

const Timeline = lazy(() => import('./Timeline'));

export function TimelineButton({ runId }: { runId: string }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <IconButton small label="Timeline" icon={ChartGantt} onClick={() => setOpen(true)} />
      {open && (
        <Suspense>
          <Timeline runId={runId} onClose={() => setOpen(false)} />
        </Suspense>
      )}
    </>
  );
}
