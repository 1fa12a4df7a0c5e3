// What stands under a turn that has no whole reply: why not, and what can be done about it.
import { useMutation } from '@tanstack/react-query';
import { Clock, Pencil, RotateCcw } from 'lucide-react';
import type { Run } from '../../api/types';
import { formatMoment } from '../../lib/format';
import { lazyPart } from '../../lib/lazy';
import { useSenderName } from '../../sharing/people';
import { Button } from '../../ui/Button';
import { Notice, toastError } from '../../ui/Notice';
import { cancelRun, retryRun } from '../queries';
import { useChatRights } from '../rights';
import { TimelineButton } from '../timeline/TimelineButton';
import { Failure } from './Failure';

const RunApproval = lazyPart(() => import('../../inbox/RunApproval'));

export function Working({ run }: { run: Run }) {
  const timeline = run.steps > 0 && <TimelineButton runId={run.id} />;
  const until = run.wakes_at && formatMoment(run.wakes_at);
  const isOwn = useChatRights().isMine(run);
  const sender = useSenderName(isOwn ? undefined : run);
  if (run.waiting_for && !isOwn) {
    return (
      <div className="turn-state row hint">
        <Clock />
        {run.waiting_for === 'timer'
          ? `Waiting until ${until}.`
          : `Waiting for ${sender}’s ${run.waiting_for}.`}
        {timeline}
      </div>
    );
  }
  switch (run.waiting_for) {
    case 'approval':
      return <RunApproval key={run.wakes_at} run={run} />;
    case 'answer':
      return (
        <div className="turn-state row hint">
          Waiting for your answer. Write it below.{timeline}
        </div>
      );
    case 'timer':
      return (
        <div className="turn-state row hint">
          <Clock />
          Waiting until {until}. A message from you ends the wait.{timeline}
        </div>
      );
    case 'workers':
    case 'terminals':
      return (
        <div className="turn-state row hint">
          <Clock />
          {run.notice} It goes on by {until} at the latest.{timeline}
        </div>
      );
    default:
      if (run.notice) return <Notice>{run.notice}</Notice>;
      return timeline && <div className="turn-state row hint">Working{timeline}</div>;
  }
}

export function Queued({ run }: { run: Run }) {
  const remove = useMutation({ mutationFn: () => cancelRun(run.id), onError: toastError });
  const { canCancel } = useChatRights();
  return (
    <div className="turn-state row hint">
      <Clock />
      Queued
      {canCancel(run) && (
        <Button tone="quiet" small busy={remove.isPending} onClick={() => remove.mutate()}>
          Remove
        </Button>
      )}
    </div>
  );
}

export function Ended({
  run,
  canRetry,
  onEdit,
}: {
  run: Run;
  canRetry: boolean;
  onEdit?: () => void;
}) {
  const retry = useMutation({ mutationFn: () => retryRun(run.id), onError: toastError });
  const button = useChatRights().canRedo(run) && canRetry && (
    <Button small icon={RotateCcw} busy={retry.isPending} onClick={() => retry.mutate()}>
      {run.started_at ? 'Retry' : 'Send again'}
    </Button>
  );

  const timeline = run.steps > 0 && <TimelineButton runId={run.id} />;

  if (run.status === 'cancelled') {
    return (
      <div className="turn-state row wrap hint">
        {run.started_at ? 'Stopped' : 'Not sent'}
        {run.notice && `. ${run.notice}`}
        {button}
        {timeline}
      </div>
    );
  }
  return (
    <Failure run={run}>
      {button && (
        <>
          {button}
          {onEdit && (
            <Button small icon={Pencil} onClick={onEdit}>
              Edit
            </Button>
          )}
          {timeline}
        </>
      )}
    </Failure>
  );
}
