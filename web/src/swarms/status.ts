import type { Member } from './queries';

/** What one member, or a group, is doing: in words, and as a tone. */
export function statusOf(members: Member[]) {
  const working = members.filter(({ status }) => status === 'working').length;
  const queued = members.reduce((sum, member) => sum + member.queued, 0);
  const doing = members.length > 1 ? `${working} running` : 'Running';
  const parts = [working > 0 && doing, queued > 0 && `${queued} queued`].filter(Boolean);
  const tone = working > 0 ? 'good' : '';
  return { text: parts.join(', ') || 'Idle', tone } as const;
}
