import { memo, useMemo, useState, useSyncExternalStore } from 'react';
import type { Compaction } from '../../api/types';
import { lazyPart } from '../../lib/lazy';
import { CompactionMark } from './CompactionMark';
import { DeliveryState } from './DeliveryState';
import type { Feed } from './feed';
import { layOut, withStep } from './parts';
import { Editor, Question } from './Question';
import { Reply, type Speaker } from './Reply';
import { Ended, Queued, Working } from './RunState';
import { Trigger } from './Trigger';
import { awaitsModel, hasStarted, isUnfinished, type Turn } from './turns';

const TurnEdits = lazyPart(() => import('../../workspace/edits/TurnEdits'));
const TurnWorkers = lazyPart(() => import('../../workers/TurnWorkers'));

/** The message of a run that was started to summarise the chat. */
const COMPACT = '/compact';

const watchNothing = () => () => {};

interface Props {
  turn: Turn;
  feed: Feed;
  agent: Speaker;
  /** The whole chat's. */
  compactions?: Compaction[];
  /** It is being answered, or is next. */
  isCurrent: boolean;
  /** No later turn has started. */
  isLatest: boolean;
}

export const TurnView = memo(function TurnView({
  turn,
  feed,
  agent,
  compactions,
  isCurrent,
  isLatest,
}: Props) {
  const { run, messages, number } = turn;
  const [editing, setEditing] = useState<string>();
  const stored = useMemo(
    () => layOut(messages, compactions?.filter(({ turn }) => turn === number) ?? []),
    [messages, compactions, number],
  );
  // A turn with no run was over before it was fetched, and there may be thousands of those.
  const watch = run ? feed.streams.watch : watchNothing;
  const streamed = useSyncExternalStore(watch, () => feed.streams.get().get(turn.key));

  const text = run?.partial_text || streamed?.text || '';
  const reasoning = streamed?.reasoning ?? '';
  const streaming = isCurrent && awaitsModel(turn);
  const parts =
    streaming || text || reasoning ? withStep(stored, { text, reasoning, calls: [] }) : stored;
  const isRequestedSummary = messages[0]?.text === COMPACT;
  const isMarked = isRequestedSummary && stored.some(({ kind }) => kind === 'compaction');
  // A branch would send the command to the model as text, and Covey's words as the person's.
  const asked = messages.findLast(({ role }) => role === 'user');
  const question = isRequestedSummary || asked?.origin ? undefined : asked;
  const spawns = messages.filter(({ tool, is_error }) => tool === 'spawn_workers' && !is_error);
  const hasCalls = messages.some(({ tool_calls }) => tool_calls?.length);
  const unsent = !isCurrent && !hasStarted(turn);

  return (
    <article className={`turn ${unsent ? 'unsent' : ''} ${isLatest ? 'latest' : ''}`}>
      {parts.map((part, place) => {
        if (part.kind === 'compaction') {
          const isRunsError =
            isRequestedSummary && run?.status === 'failed' && part.compaction.error !== null;
          return !isRunsError && <CompactionMark key={place} compaction={part.compaction} />;
        }
        if (isMarked) return null;
        if (part.kind === 'reply') {
          return (
            <Reply
              key={place}
              agent={agent}
              steps={part.steps}
              question={question}
              status={run?.status}
              streaming={streaming && part === parts.at(-1)}
            />
          );
        }
        if (isRequestedSummary && isCurrent) return null;
        const { message } = part;
        if (message.origin)
          return <Trigger key={message.id} {...message} origin={message.origin} />;
        return message.id === editing ? (
          <Editor key={message.id} message={message} onClose={() => setEditing(undefined)} />
        ) : (
          <Question
            key={message.id}
            message={message}
            onEdit={unsent || !question ? undefined : () => setEditing(message.id)}
          />
        );
      })}
      {spawns[0]?.run_id && <TurnWorkers runId={spawns[0].run_id} calls={spawns.length} />}
      {hasCalls && !isUnfinished(turn) && <TurnEdits chatId={feed.chatId} runId={turn.key} />}
      {run && isCurrent && <Working run={run} />}
      {run && !isCurrent && isUnfinished(turn) && <Queued run={run} />}
      {(run?.status === 'failed' || run?.status === 'cancelled') && (
        <Ended
          run={run}
          canRetry={(isLatest || unsent) && ['person', 'schedule', 'results'].includes(run.origin)}
          onEdit={question && (() => setEditing(question.id))}
        />
      )}
      <DeliveryState runId={turn.key} />
    </article>
  );
});
