import { lazy, Suspense } from 'react';
import { Loading } from '../ui/Loaded';
import type { DiagramProps } from './types';

export type { DiagramEdge, DiagramNode } from './types';

const Drawing = lazy(() => import('./Drawing'));

/** Draws a directed graph, which may have cycles. The layout library is fetched on first use. */
export function Diagram(props: DiagramProps) {
  return (
    <Suspense fallback={<Loading />}>
      <Drawing {...props} />
    </Suspense>
  );
}
