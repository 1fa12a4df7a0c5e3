// Turns that the five workloads leave out.

import type { Workload } from './workload.ts';

export const longTurnWorkloads: Workload[] = [];
