// Much at once: a long chat in a browser, and many listeners.

import type { Workload } from './workload.ts';

export const bulkWorkloads: Workload[] = [];
