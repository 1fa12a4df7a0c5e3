import './transcript.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useEffect, useEffectEvent, useLayoutEffect, useRef } from 'react';
import { useSearchParams } from 'wouter';
import { useStore } from '../../lib/store';
import { Button } from '../../ui/Button';
import { ErrorNotice, toastError } from '../../ui/Notice';
import { Empty } from '../../ui/Page';
import { compactionsQuery } from '../queries';
import { useChatRights } from '../rights';
import type { Feed } from './feed';
import { LatestButton } from './LatestButton';
import type { Speaker } from './Reply';
import { groupTurns, TurnGroup } from './TurnGroup';
import { hasStarted, isUnfinished, type Turn } from './turns';
import type { StickyScroll } from './useStickyScroll';

/** Older messages are fetched when the reader comes this near the top. */
const PREFETCH_PX = 800;
const LARGEST_PAGE = 200;

interface Props {
  feed: Feed;
  turns: Turn[];
  agent: Speaker;
  scroll: StickyScroll;
}

export function Transcript({ feed, turns, agent, scroll }: Props) {
  const { attach, atBottom, release, toBottom } = scroll;
  const { older } = useStore(feed.state);
  const loadOlder = useMutation({ mutationFn: () => feed.loadOlder() });
  const compactions = useQuery(compactionsQuery(feed.chatId)).data;
  const { canSend } = useChatRights();
  const list = useSteadyTop(feed, turns);
  useFoundMessage(feed, older, release);

  const mayLoad = !!older && !loadOlder.isPending && !loadOlder.isError;
  function loadIfNearTop() {
    const top = list.current?.parentElement?.scrollTop ?? Infinity;
    if (mayLoad && top < PREFETCH_PX) loadOlder.mutate();
  }
  // A reader who reached the top while a page was on its way can scroll no further to ask for the next.
  const onLoadable = useEffectEvent(() => atBottom || loadIfNearTop());
  useEffect(() => void onLoadable(), [mayLoad, older]);

  const current = turns.find(isUnfinished);
  const latest = turns.findLast(hasStarted);
  return (
    <div className="transcript">
      <section
        ref={attach}
        className={`transcript-scroller ${atBottom ? 'stuck' : ''}`}
        aria-label="Messages"
        tabIndex={0}
        onScroll={loadIfNearTop}
      >
        <div ref={list} className="turns">
          {older && (
            <div className="turns-older">
              <ErrorNotice error={loadOlder.error} />
              <Button
                tone="quiet"
                small
                busy={loadOlder.isPending}
                onClick={() => loadOlder.mutate()}
              >
                Earlier messages
              </Button>
            </div>
          )}
          {turns.length === 0 && (
            <Empty title="Nothing said yet" intro={canSend && 'Write the first message below.'} />
          )}
          {groupTurns(turns).map(([key, group]) => (
            <TurnGroup
              key={key}
              turns={group}
              feed={feed}
              agent={agent}
              compactions={compactions}
              current={group.find((turn) => turn === current)}
              latest={group.find((turn) => turn === latest)}
            />
          ))}
        </div>
      </section>
      {!atBottom && <LatestButton onClick={toBottom} />}
    </div>
  );
}

/**
 * Holds what is on screen still when older turns are put above it, which browsers do not do at the
 * very top, and Safari not at all. Returns the list's ref.
 */
function useSteadyTop(feed: Feed, turns: Turn[]) {
  const list = useRef<HTMLDivElement>(null);
  const mark = useRef<{ element: HTMLElement; bottom: number }>(null);

  // The feed tells its watchers before React draws the change.
  useEffect(
    () =>
      feed.state.watch(() => {
        const element = list.current?.querySelector<HTMLElement>('.turn');
        mark.current = element ? { element, bottom: bottomOf(element) } : null;
      }),
    [feed],
  );

  useLayoutEffect(() => {
    const old = mark.current;
    if (!old?.element.isConnected || old.element === list.current?.querySelector('.turn')) return;
    list.current?.parentElement?.scrollBy(0, bottomOf(old.element) - old.bottom);
  }, [turns]);
  return list;
}

/** A page may end inside a turn, which then grows at its top: its bottom is what holds still. */
function bottomOf(turn: HTMLElement): number {
  return turn.getBoundingClientRect().bottom;
}

/** Goes to the message that a search result names, fetching older pages until it is there. */
function useFoundMessage(feed: Feed, older: string | null, release: () => void) {
  const wanted = useSearchParams()[0].get('message');
  const shown = useRef<string>(null);
  useEffect(() => {
    if (!wanted || shown.current === wanted) return;
    const element = document.getElementById(`message-${wanted}`);
    if (!element) {
      if (older) feed.loadOlder(LARGEST_PAGE).catch(toastError);
      return;
    }
    shown.current = wanted;
    const scroller = element.closest('.transcript-scroller');
    element.scrollIntoView({ block: 'start' });
    element.dataset.found = '';
    if (scroller && scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight > 2)
      release();
  }, [feed, older, release, wanted]);
}
