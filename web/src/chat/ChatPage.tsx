import './chat.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { useCanWrite, useMe } from '../account/me';
import { agentsQuery } from '../agents/queries';
import { hasStatus } from '../api/error';
import { useSettled, useTitle } from '../lib/hooks';
import { useStore } from '../lib/store';
import { Button } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { ErrorNotice, Notice, toastError } from '../ui/Notice';
import { ChatHeader } from './ChatHeader';
import { Composer } from './composer/Composer';
import { draftOf } from './composer/draft';
import { MissingChat } from './MissingChat';
import { cancelRun, chatQuery, chatTitle, sendMessage } from './queries';
import { Feed } from './transcript/feed';
import { Transcript } from './transcript/Transcript';
import { isUnfinished } from './transcript/turns';
import { useStickyScroll } from './transcript/useStickyScroll';

const UNKNOWN_AGENT = { id: '', name: 'Agent' };

export function ChatPage({ id }: { id: string }) {
  const me = useMe();
  const canWrite = useCanWrite();
  const chat = useQuery(chatQuery(id));
  const agent = useQuery(agentsQuery).data?.find(({ id }) => id === chat.data?.agent_id);
  const speaker = agent ?? UNKNOWN_AGENT;

  const [feed] = useState(() => new Feed(id));
  useEffect(() => feed.start(), [feed]);
  const { turns, connected, error } = useStore(feed.state);
  const scroll = useStickyScroll();
  const stop = useMutation({ mutationFn: cancelRun, onError: toastError });
  // Most drops mend at once and are not worth a notice.
  const offline = useSettled(!connected, 1500) && !connected && !error;
  useTitle(chat.data ? chatTitle(chat.data) : 'Chat');

  if (hasStatus(chat.error, 404) || hasStatus(error, 404)) return <MissingChat id={id} />;

  const current = turns?.find(isUnfinished)?.run;
  const waiting = current?.status === 'waiting';
  return (
    <div className="chat">
      {chat.data && <ChatHeader chat={chat.data} agent={agent} />}
      <Loaded query={{ data: turns, error, refetch: feed.restart }}>
        {(turns) => <Transcript feed={feed} turns={turns} agent={speaker} scroll={scroll} />}
      </Loaded>
      <p className="unseen" role="status">
        {current
          ? `${speaker.name} is ${waiting ? 'waiting' : 'replying'}`
          : 'Ready for your message'}
      </p>
      <div className="chat-foot stack tight">
        {turns && (
          <ErrorNotice
            error={error}
            action={
              <Button small onClick={feed.restart}>
                Reconnect
              </Button>
            }
          />
        )}
        {offline && <Notice>Reconnecting… Replies carry on, and will appear here.</Notice>}
        {chat.data?.agent_id === null && (
          <Notice>This chat’s agent was deleted. Choose another at the top to go on.</Notice>
        )}
        {canWrite && waiting && current.waiting_for !== 'answer' && (
          <p className="hint">
            Sending a message skips{' '}
            {current.waiting_for === 'timer' ? 'the wait' : 'the call that awaits approval'}.
          </p>
        )}
        {canWrite && (
          <Composer
            draft={draftOf(me.id, id)}
            agentName={speaker.name}
            send={(message) => sendMessage(id, message)}
            onSent={scroll.toBottom}
            stopping={stop.isPending}
            queues={!!current && !waiting}
            onStop={current && (() => stop.mutate(current.id))}
          />
        )}
      </div>
    </div>
  );
}
