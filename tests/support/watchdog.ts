// Ends a process of tests that has stopped moving, which node:test would wait on for ever.

import { afterEach } from 'node:test';

const MINUTES = 10;

const timer = setTimeout(() => {
  const open = process.getActiveResourcesInfo().join(', ');
  console.error(`No test has ended in ${MINUTES} minutes. Still open: ${open}.`);
  process.exit(1);
}, MINUTES * 60_000).unref();

afterEach(() => void timer.refresh());
