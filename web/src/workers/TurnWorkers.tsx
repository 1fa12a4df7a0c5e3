import { useQuery } from '@tanstack/react-query';
import { runWorkersQuery } from './queries';
import { WorkerList } from './WorkerList';

/** Stands under a turn that sent workers, for its own person. */
export default function TurnWorkers({ runId, calls }: { runId: string; calls: number }) {
  return <WorkerList workers={useQuery(runWorkersQuery(runId, calls)).data ?? []} />;
}
