import { Badge } from '../ui/Page';
import { StatusBadge } from '../ui/Status';
import type { Swarm } from './queries';

export function SwarmBadges({ swarm }: { swarm: Pick<Swarm, 'status' | 'rehearsal'> }) {
  return (
    <>
      <StatusBadge status={swarm.status} /> {swarm.rehearsal && <Badge>Rehearsal</Badge>}
    </>
  );
}
