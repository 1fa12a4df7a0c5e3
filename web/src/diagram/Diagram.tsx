import { lazyPage } from '../lib/lazy';

export type { DiagramEdge, DiagramNode } from './types';

/** Draws a directed graph, which may have cycles. The layout library is fetched on first use. */
export const Diagram = lazyPage(() => import('./Drawing'));
