import { Badge } from './Page';

/** How work stands, in the same words and colours whatever kind of work it is. */
export const STATUSES = {
  draft: { name: 'Draft', tone: '' },
  backlog: { name: 'Backlog', tone: '' },
  queued: { name: 'Queued', tone: '' },
  blocked: { name: 'Blocked', tone: 'warm' },
  running: { name: 'Running', tone: 'good' },
  checking: { name: 'Checking', tone: 'good' },
  waiting: { name: 'Needs your approval', tone: 'warm' },
  paused: { name: 'Paused', tone: 'warm' },
  budget_exhausted: { name: 'At its cap', tone: 'warm' },
  completed: { name: 'Completed', tone: 'good' },
  failed: { name: 'Failed', tone: 'bad' },
  cancelled: { name: 'Cancelled', tone: '' },
} as const;

export function StatusBadge({ status }: { status: keyof typeof STATUSES }) {
  return <Badge tone={STATUSES[status].tone}>{STATUSES[status].name}</Badge>;
}
