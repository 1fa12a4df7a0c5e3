import './workers.css';
import { useMutation } from '@tanstack/react-query';
import { Link } from 'wouter';
import { useCanWrite } from '../account/me';
import { Avatar } from '../ui/Bird';
import { Button } from '../ui/Button';
import { toastError } from '../ui/Notice';
import { Badge } from '../ui/Page';
import { StatusBadge } from '../ui/Status';
import { cancelWorker, type Worker } from './queries';

function Status({ worker: { status, waiting_for } }: { worker: Worker }) {
  if (waiting_for === 'approval') return <StatusBadge status="waiting" />;
  if (waiting_for === 'workers') return <Badge tone="good">Waiting for its workers</Badge>;
  return waiting_for ? <Badge tone="good">Waiting</Badge> : <StatusBadge status={status} />;
}

function Row({ worker }: { worker: Worker }) {
  const { id, title, chat_id, agent, finished_at } = worker;
  const stop = useMutation({ mutationFn: () => cancelWorker(id), onError: toastError });
  const outcome = finished_at && (worker.result ?? worker.error);
  const canStop = useCanWrite() && !finished_at;
  return (
    <li className="record">
      <Avatar id={worker.agent_id} size="small" />
      <div className="record-text">
        <div className="truncate">
          {chat_id ? <Link href={`/chats/${chat_id}`}>{title}</Link> : title}
        </div>
        <div className="hint truncate">
          {[agent ?? 'A deleted agent', outcome].filter(Boolean).join(': ')}
        </div>
      </div>
      <div className="record-buttons">
        <Status worker={worker} />
        {canStop && (
          <Button
            tone="quiet"
            small
            aria-label={`Cancel “${title}”`}
            busy={stop.isPending}
            onClick={() => stop.mutate()}
          >
            Cancel
          </Button>
        )}
      </div>
    </li>
  );
}

export function WorkerList({ workers }: { workers: Worker[] }) {
  if (workers.length === 0) return null;
  return (
    <ul className="records workers" aria-label="Workers">
      {workers.map((worker) => (
        <Row key={worker.id} worker={worker} />
      ))}
    </ul>
  );
}
