import './search.css';
import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { type KeyboardEvent, useState } from 'react';
import { Link } from 'wouter';
import { api, itemsOf, unwrap } from '../api/client';
import { chatTitle } from '../chat/queries';
import { formatDay } from '../lib/format';
import { useSettled } from '../lib/hooks';
import { Button } from '../ui/Button';
import { Dialog } from '../ui/Dialog';
import { Loaded } from '../ui/Loaded';

export function SearchDialog({ onClose }: { onClose: () => void }) {
  const [text, setText] = useState('');
  const words = useSettled(text.trim(), 150);
  return (
    <Dialog kind="wide" title="Search your chats" onClose={onClose}>
      <div className="stack tight" onKeyDown={moveFocus}>
        <input
          className="control"
          aria-label="Words to find"
          placeholder="Words from any message"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        {words && <Results words={words} onOpen={onClose} />}
      </div>
    </Dialog>
  );
}

/** Arrow keys step through the field and the results; Enter in the field opens the first. */
function moveFocus(event: KeyboardEvent<HTMLElement>) {
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>('input, a')];
  const at = stops.indexOf(event.target as HTMLElement);
  if (event.nativeEvent.isComposing) return;
  if (event.key === 'ArrowDown') stops[at + 1]?.focus();
  else if (event.key === 'ArrowUp') stops[at - 1]?.focus();
  else if (event.key === 'Enter' && at === 0) stops[1]?.click();
  else return;
  event.preventDefault();
}

function Results({ words, onOpen }: { words: string; onOpen: () => void }) {
  const found = useInfiniteQuery({
    queryKey: ['search', words],
    queryFn: ({ pageParam, signal }) =>
      unwrap(
        api.GET('/api/search', { params: { query: { q: words, cursor: pageParam } }, signal }),
      ),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    select: itemsOf,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return (
    <Loaded query={found}>
      {(hits) => (
        <>
          {hits.length === 0 && (
            <p className="loading" role="status">
              {/\s/.test(words)
                ? 'No message holds all of these words. Try fewer.'
                : 'No message holds this word.'}
            </p>
          )}
          {hits.map((hit) => (
            <Link
              key={hit.message_id}
              className="hit"
              href={`/chats/${hit.chat_id}?message=${hit.message_id}`}
              onClick={onOpen}
            >
              <span className="row">
                <strong className="grow truncate">{chatTitle({ title: hit.chat_title })}</strong>
                <span className="hint">{formatDay(hit.created_at)}</span>
              </span>
              <span className="soft">
                {hit.role === 'user' && 'You: '}
                <Marked text={hit.snippet} words={words} />
              </span>
            </Link>
          ))}
          {found.hasNextPage && (
            <Button tone="quiet" busy={found.isFetching} onClick={() => void found.fetchNextPage()}>
              More results
            </Button>
          )}
        </>
      )}
    </Loaded>
  );
}

function Marked({ text, words }: { text: string; words: string }) {
  const pattern = words.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, '|');
  // Splitting on a group leaves the matches at the odd places.
  return text
    .split(new RegExp(`(${pattern})`, 'i'))
    .map((part, place) => (place % 2 ? <mark key={place}>{part}</mark> : part));
}
