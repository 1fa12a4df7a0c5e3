// The answers that are to come: who is writing, who waits for an approval, and who is next.
import { useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { useMe } from '../account/me';
import type { Room } from '../api/types';
import { Feed } from '../chat/transcript/feed';
import RunApproval from '../inbox/RunApproval';
import { useStore } from '../lib/store';
import { Markdown } from '../markdown/Markdown';
import { Avatar } from '../ui/Bird';
import { stopQuery } from '../usage/stop';

type Answer = Room['answers'][number];

/** Each takes one of the browser's six connections. */
const MOST_STREAMED = 2;

export function Answers({ room }: { room: Room }) {
  const me = useMe();
  const isStopped = Boolean(useQuery(stopQuery).data?.scope);
  const begun = room.answers.filter(({ status }) => status !== 'queued');
  const next = room.answers.filter(({ status }) => status === 'queued').map(({ name }) => name);
  const streamed = begun.filter(({ status }) => status === 'answering').slice(0, MOST_STREAMED);

  function describe({ status, waiting_for, user_id }: Answer) {
    if (status === 'answering') return 'is answering';
    if (waiting_for !== 'approval') return 'is waiting';
    const person = room.people.find(({ id }) => id === user_id)?.name ?? 'the sender';
    return `is waiting for approval from ${user_id === me.id ? 'you' : person}`;
  }

  return (
    <>
      {begun.map((answer) => (
        <div key={answer.id} className="room-message room-answer">
          <Avatar id={answer.agent_id} />
          <div className="grow">
            <p className="room-byline row wrap" role="status">
              <strong className="truncate">{answer.name}</strong>{' '}
              <span className="hint">{describe(answer)}</span>
              <span className={answer.status === 'waiting' ? 'waiting-dot' : 'busy-dot'} />
            </p>
            {streamed.includes(answer) && <Streamed answer={answer} />}
            {answer.waiting_for === 'approval' && answer.user_id === me.id && answer.run_id && (
              <RunApproval run={{ id: answer.run_id }} />
            )}
          </div>
        </div>
      ))}
      {next.length > 0 && (
        <p className="hint">
          {isStopped ? 'Once the emergency stop is lifted' : 'Next'}:{' '}
          {[...new Set(next)].join(', ')}
        </p>
      )}
    </>
  );
}

function Streamed({ answer: { chat_id, run_id } }: { answer: Answer }) {
  const [feed] = useState(() => new Feed(chat_id));
  useEffect(() => feed.start(), [feed]);
  const streamed = useStore(feed.streams).get(run_id ?? '')?.text;
  const turn = useStore(feed.state).turns?.find(({ key }) => key === run_id);
  // Between the reply's end and its posting, the chat has it as a message.
  const text = streamed ?? turn?.messages.findLast(({ role }) => role === 'assistant')?.text ?? '';
  return !'PASS'.startsWith(text.trim()) && <Markdown text={text} growing />;
}
