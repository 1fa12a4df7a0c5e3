// Much at once: a long chat and a long file in a browser, and many listeners.

import { browsingWorkloads } from './browsing.ts';
import { listenerWorkloads } from './listeners.ts';
import type { Workload } from './workload.ts';

export const bulkWorkloads: Workload[] = [...browsingWorkloads, ...listenerWorkloads];
