import { Badge } from '../ui/Page';
import type { Swarm } from './queries';

export function SwarmBadges({ swarm }: { swarm: Pick<Swarm, 'status' | 'rehearsal'> }) {
  return (
    <>
      {swarm.status === 'paused' ? (
        <Badge tone="warm">Paused</Badge>
      ) : (
        <Badge tone="good">Running</Badge>
      )}{' '}
      {swarm.rehearsal && <Badge>Rehearsal</Badge>}
    </>
  );
}
