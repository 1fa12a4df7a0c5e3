import { useInfiniteQuery, type UseInfiniteQueryResult } from '@tanstack/react-query';
import { GitBranch, Users } from 'lucide-react';
import { Fragment } from 'react';
import { useCanWrite } from '../account/me';
import { itemsOf } from '../api/client';
import type { Chat } from '../api/types';
import { useRunsThatNeedMe } from '../inbox/queries';
import { Button } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { NavLink } from '../shell/NavLink';
import { chatsQuery, chatTitle, sharedChatsQuery } from './queries';

const DAY_MS = 86_400_000;

interface Props {
  onNavigate?: () => void;
}

function periodOf(chat: Chat): string {
  const days = (new Date().setHours(0, 0, 0, 0) - Date.parse(chat.updated_at)) / DAY_MS;
  if (days <= 0) return 'Today';
  if (days <= 1) return 'Yesterday';
  return days <= 7 ? 'Past week' : 'Earlier';
}

const useWaitingChats = () => new Set(useRunsThatNeedMe().map((run) => run.chat_id));

export function ChatList({ onNavigate }: Props) {
  const query = useInfiniteQuery({ ...chatsQuery, select: itemsOf });
  const waiting = useWaitingChats();
  const canWrite = useCanWrite();
  return (
    <Loaded query={query}>
      {(chats) => {
        const periods = chats.map(periodOf);
        return (
          <>
            {canWrite && chats.length === 0 && (
              <p className="hint">Your chats will be listed here.</p>
            )}
            {chats.map((chat, place) => (
              <Fragment key={chat.id}>
                {periods[place] !== periods[place - 1] && <h2>{periods[place]}</h2>}
                <ChatLink chat={chat} waits={waiting.has(chat.id)} onNavigate={onNavigate} />
              </Fragment>
            ))}
            <More query={query} label="Older chats" />
          </>
        );
      }}
    </Loaded>
  );
}

export function SharedChatList({ onNavigate }: Props) {
  const query = useInfiniteQuery({ ...sharedChatsQuery, select: itemsOf });
  const waiting = useWaitingChats();
  if (!query.data?.length) return null;
  return (
    <div role="group" aria-label="Shared with you">
      <h2>Shared with you</h2>
      {query.data.map((chat) => (
        <ChatLink key={chat.id} chat={chat} waits={waiting.has(chat.id)} onNavigate={onNavigate} />
      ))}
      <More query={query} label="More shared chats" />
    </div>
  );
}

function ChatLink({ chat, waits, onNavigate }: Props & { chat: Chat; waits: boolean }) {
  return (
    <NavLink href={`/chats/${chat.id}`} onClick={onNavigate}>
      <span className="grow truncate">{chatTitle(chat)}</span>
      {chat.shared && chat.access === 'owner' && <Users role="img" aria-label="Shared" />}
      {chat.parent_id && <GitBranch role="img" aria-label="Branch" />}
      {waits && <span className="waiting-dot" role="img" aria-label="Waiting for you" />}
      {chat.busy && !waits && <span className="busy-dot" role="img" aria-label="Replying" />}
    </NavLink>
  );
}

function More({ query, label }: { query: UseInfiniteQueryResult; label: string }) {
  return (
    query.hasNextPage && (
      <Button
        tone="quiet"
        small
        busy={query.isFetchingNextPage}
        onClick={() => void query.fetchNextPage()}
      >
        {label}
      </Button>
    )
  );
}
