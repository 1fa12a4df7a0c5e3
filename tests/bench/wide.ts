// Every operation, command and page, on a new installation and on a large one.

import type { Workload } from './workload.ts';

export const wideWorkloads: Workload[] = [];
