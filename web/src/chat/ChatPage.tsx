import './chat.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useEffect, useMemo, useState } from 'react';
import { useMe } from '../account/me';
import { agentsQuery } from '../agents/queries';
import { hasStatus } from '../api/error';
import { useSettled, useTitle } from '../lib/hooks';
import { lazyPart } from '../lib/lazy';
import { useStore } from '../lib/store';
import { Button } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { ErrorNotice, Notice, toastError } from '../ui/Notice';
import { useFolderOf } from '../workspace/frame/folder';
import { workspaceOpen } from '../workspace/frame/open';
import { ChatHeader } from './ChatHeader';
import { ChatMode } from './ChatMode';
import { ChatNotes } from './ChatNotes';
import { Composer } from './composer/Composer';
import { draftOf } from './composer/draft';
import { MissingChat } from './MissingChat';
import { cancelRun, chatQuery, chatTitle, sendMessage } from './queries';
import { AccessContext, useRights } from './rights';
import { UnsentContext, useUnsent } from './transcript/DeliveryState';
import { Feed } from './transcript/feed';
import { Transcript } from './transcript/Transcript';
import { isUnfinished } from './transcript/turns';
import { useStickyScroll } from './transcript/useStickyScroll';

const MissionBanner = lazyPart(() => import('../missions/MissionBanner'));
const ChatWorkspace = lazyPart(() => import('../workspace/frame/ChatWorkspace'));
const FaceBanner = lazyPart(() => import('../workers/FaceBanner'));

export function ChatPage({ id }: { id: string }) {
  const me = useMe();
  const chat = useQuery(chatQuery(id));
  const agent = useQuery(agentsQuery).data?.find(({ id }) => id === chat.data?.agent_id);
  const { agent_id, agent_name, access, face, graph_id } = chat.data ?? {};
  const speaker = useMemo(
    () => ({ id: agent_id ?? '', name: agent_name ?? 'Agent' }),
    [agent_id, agent_name],
  );
  const { canSend, canCancel, isMine } = useRights(access);

  const [feed] = useState(() => new Feed(id));
  useEffect(() => feed.start(), [feed]);
  const { turns, connected, error } = useStore(feed.state);
  const folder = useFolderOf(chat.data);
  const showsWorkspace = useStore(workspaceOpen);
  const unsent = useUnsent(chat.data);
  const scroll = useStickyScroll();
  const stop = useMutation({ mutationFn: cancelRun, onError: toastError });
  // Most drops mend at once and are not worth a notice.
  const offline = useSettled(!connected, 1500) && !connected && !error;
  useTitle(chat.data ? chatTitle(chat.data) : 'Chat');

  if (hasStatus(chat.error, 404) || hasStatus(error, 404)) return <MissingChat id={id} />;

  const current = turns?.find(isUnfinished)?.run;
  // Drawn before the header and the composer, the messages would jump when those came.
  const shown = chat.isFetched || chat.data ? turns : undefined;
  const waiting = current?.status === 'waiting';
  return (
    <AccessContext value={access}>
      <div className="chat">
        {chat.data && <ChatHeader chat={chat.data} agent={agent} />}
        {chat.data?.has_mission && <MissionBanner chatId={id} />}
        {face && graph_id && (access === 'owner' || face === 'room') && (
          <FaceBanner face={face} graphId={graph_id} />
        )}
        <UnsentContext value={unsent}>
          <Loaded query={{ data: shown, error, refetch: feed.restart }}>
            {(turns) => <Transcript feed={feed} turns={turns} agent={speaker} scroll={scroll} />}
          </Loaded>
        </UnsentContext>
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
          {!chat.data && turns && <ErrorNotice error={chat.error} />}
          {offline && <Notice>Reconnecting… Replies carry on, and will appear here.</Notice>}

          {chat.data && <ChatNotes chat={chat.data} waiting={waiting ? current : undefined} />}
          {canSend && (
            <Composer
              draft={draftOf(me.id, id)}
              place={{ chat_id: id }}
              agentName={speaker.name}
              send={(message) => sendMessage(id, message)}
              onSent={scroll.toBottom}
              stopping={stop.isPending}
              queues={!!current && !waiting}
              behindOthers={current && !isMine(current)}
              onStop={current && canCancel(current) ? () => stop.mutate(current.id) : undefined}
            >
              {chat.data && <ChatMode chat={chat.data} />}
            </Composer>
          )}
        </div>
      </div>
      {folder && showsWorkspace && <ChatWorkspace {...folder} />}
    </AccessContext>
  );
}
