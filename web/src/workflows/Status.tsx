import type { WorkflowStep } from '../api/types';
import { Badge } from '../ui/Page';

export const STATUSES = {
  queued: { name: 'Queued', badge: '', tone: '' },
  running: { name: 'Running', badge: 'good', tone: 'busy' },
  waiting: { name: 'Waits for you', badge: 'warm', tone: 'warm' },
  completed: { name: 'Done', badge: 'good', tone: 'good' },
  failed: { name: 'Failed', badge: 'bad', tone: 'bad' },
  cancelled: { name: 'Cancelled', badge: '', tone: 'faint' },
} as const;

export const SOURCES = {
  person: 'Started by you',
  agent: 'Started by an agent',
  schedule: 'Started by a schedule',
  webhook: 'Started by a webhook',
};

export function StatusBadge({ status }: Pick<WorkflowStep, 'status'>) {
  return <Badge tone={STATUSES[status].badge}>{STATUSES[status].name}</Badge>;
}
