import { useMutation } from '@tanstack/react-query';
import { Clock, RotateCcw } from 'lucide-react';
import { memo, useSyncExternalStore } from 'react';
import { useCanWrite } from '../../account/me';
import type { Run } from '../../api/types';
import { capitalize } from '../../lib/format';
import { Button } from '../../ui/Button';
import { Notice, toastError } from '../../ui/Notice';
import { cancelRun, retryRun } from '../queries';
import type { Feed } from './feed';
import { Question } from './Question';
import { Reply } from './Reply';
import { hasStarted, isUnfinished, type Turn } from './turns';

interface Props {
  turn: Turn;
  feed: Feed;
  agentName: string;
  /** It is being answered, or is next. */
  isCurrent: boolean;
  /** No later turn has started. */
  isLatest: boolean;
}

export const TurnView = memo(function TurnView({
  turn,
  feed,
  agentName,
  isCurrent,
  isLatest,
}: Props) {
  const { run, messages } = turn;
  const streamed = useSyncExternalStore(feed.streams.watch, () => feed.streams.get().get(turn.key));
  const questions = messages.filter(({ role }) => role === 'user');
  const reply = messages.find(({ role }) => role === 'assistant');
  const text = reply?.text ?? (run?.partial_text || streamed?.text || '');
  const reasoning = reply?.reasoning ?? streamed?.reasoning ?? '';
  const unsent = !isCurrent && !hasStarted(turn);

  return (
    <article className={`turn ${unsent ? 'unsent' : ''} ${isLatest ? 'latest' : ''}`}>
      {questions.map((message) => (
        <Question key={message.id} message={message} canEdit={!unsent} />
      ))}
      {(reply || isCurrent || text || reasoning) && (
        <Reply
          agentName={agentName}
          message={reply}
          question={questions.at(-1)}
          text={text}
          reasoning={reasoning}
          streaming={isCurrent && !reply}
        />
      )}
      {run && isCurrent && run.notice && <Notice>{run.notice}</Notice>}
      {run && !isCurrent && isUnfinished(turn) && <Queued run={run} />}
      {(run?.status === 'failed' || run?.status === 'cancelled') && (
        <Ended run={run} canRetry={isLatest || unsent} />
      )}
    </article>
  );
});

function Queued({ run }: { run: Run }) {
  const remove = useMutation({ mutationFn: () => cancelRun(run.id), onError: toastError });
  const canWrite = useCanWrite();
  return (
    <div className="turn-state row hint">
      <Clock />
      Queued
      {canWrite && (
        <Button tone="quiet" small busy={remove.isPending} onClick={() => remove.mutate()}>
          Remove
        </Button>
      )}
    </div>
  );
}

/** Why a turn has no whole reply. */
function Ended({ run, canRetry }: { run: Run; canRetry: boolean }) {
  const retry = useMutation({ mutationFn: () => retryRun(run.id), onError: toastError });
  const button = useCanWrite() && canRetry && (
    <Button small icon={RotateCcw} busy={retry.isPending} onClick={() => retry.mutate()}>
      {run.started_at ? 'Retry' : 'Send again'}
    </Button>
  );

  if (run.status === 'cancelled') {
    return (
      <div className="turn-state row hint">
        {run.started_at ? 'Stopped' : 'Not sent'}
        {button}
      </div>
    );
  }
  return (
    <Notice tone="error" action={button}>
      <strong>The reply failed.</strong> {capitalize(run.error ?? '')}
    </Notice>
  );
}
