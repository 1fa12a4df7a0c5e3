import { useInfiniteQuery } from '@tanstack/react-query';
import { GitBranch } from 'lucide-react';
import { Fragment } from 'react';
import type { Chat } from '../api/types';
import { useRunsThatNeedMe } from '../inbox/queries';
import { Button } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { NavLink } from '../ui/NavLink';
import { chatsQuery, chatTitle } from './queries';

const DAY_MS = 86_400_000;

function periodOf(chat: Chat): string {
  const days = (new Date().setHours(0, 0, 0, 0) - Date.parse(chat.updated_at)) / DAY_MS;
  if (days <= 0) return 'Today';
  if (days <= 1) return 'Yesterday';
  return days <= 7 ? 'Past week' : 'Earlier';
}

export function ChatList({ onNavigate }: { onNavigate?: () => void }) {
  const query = useInfiniteQuery({
    ...chatsQuery,
    select: (data) => data.pages.flatMap((page) => page.items),
  });
  const waiting = new Set(useRunsThatNeedMe().map((run) => run.chat_id));
  return (
    <Loaded query={query}>
      {(chats) => {
        const periods = chats.map(periodOf);
        return (
          <>
            {chats.length === 0 && <p className="hint">Your chats will be listed here.</p>}
            {chats.map((chat, place) => (
              <Fragment key={chat.id}>
                {periods[place] !== periods[place - 1] && <h2>{periods[place]}</h2>}
                <NavLink href={`/chats/${chat.id}`} onClick={onNavigate}>
                  <span className="grow truncate">{chatTitle(chat)}</span>
                  {chat.parent_id && <GitBranch role="img" aria-label="Branch" />}
                  {waiting.has(chat.id) && (
                    <span className="waiting-dot" role="img" aria-label="Waiting for you" />
                  )}
                  {chat.busy && !waiting.has(chat.id) && (
                    <span className="busy-dot" role="img" aria-label="Replying" />
                  )}
                </NavLink>
              </Fragment>
            ))}
            {query.hasNextPage && (
              <Button
                tone="quiet"
                small
                busy={query.isFetchingNextPage}
                onClick={() => void query.fetchNextPage()}
              >
                Older chats
              </Button>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
