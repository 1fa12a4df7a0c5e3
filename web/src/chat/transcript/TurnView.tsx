import { useMutation } from '@tanstack/react-query';
import { Clock, Pencil, RotateCcw } from 'lucide-react';
import { memo, useState, useSyncExternalStore } from 'react';
import { useCanWrite } from '../../account/me';
import type { Run } from '../../api/types';

import { Button } from '../../ui/Button';
import { Notice, toastError } from '../../ui/Notice';
import { cancelRun, retryRun } from '../queries';
import { Failure } from './Failure';
import type { Feed } from './feed';
import { Editor, Question } from './Question';
import { Reply, type Speaker } from './Reply';
import { hasStarted, isUnfinished, type Turn } from './turns';

interface Props {
  turn: Turn;
  feed: Feed;
  agent: Speaker;
  /** It is being answered, or is next. */
  isCurrent: boolean;
  /** No later turn has started. */
  isLatest: boolean;
}

export const TurnView = memo(function TurnView({ turn, feed, agent, isCurrent, isLatest }: Props) {
  const { run, messages } = turn;
  const streamed = useSyncExternalStore(feed.streams.watch, () => feed.streams.get().get(turn.key));
  const [editing, setEditing] = useState<string>();
  const questions = messages.filter(({ role }) => role === 'user');
  const reply = messages.find(({ role }) => role === 'assistant');
  const text = reply?.text ?? (run?.partial_text || streamed?.text || '');
  const reasoning = reply?.reasoning ?? streamed?.reasoning ?? '';
  const unsent = !isCurrent && !hasStarted(turn);

  return (
    <article className={`turn ${unsent ? 'unsent' : ''} ${isLatest ? 'latest' : ''}`}>
      {questions.map((message) =>
        message.id === editing ? (
          <Editor key={message.id} message={message} onClose={() => setEditing(undefined)} />
        ) : (
          <Question
            key={message.id}
            message={message}
            onEdit={unsent ? undefined : () => setEditing(message.id)}
          />
        ),
      )}
      {(reply || isCurrent || text || reasoning) && (
        <Reply
          agent={agent}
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
        <Ended
          run={run}
          canRetry={isLatest || unsent}
          onEdit={() => setEditing(questions.at(-1)?.id)}
        />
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
function Ended({ run, canRetry, onEdit }: { run: Run; canRetry: boolean; onEdit: () => void }) {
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
    <Failure error={run.error ?? 'The reply failed.'}>
      {button && (
        <>
          {button}
          <Button small icon={Pencil} onClick={onEdit}>
            Edit
          </Button>
        </>
      )}
    </Failure>
  );
}
