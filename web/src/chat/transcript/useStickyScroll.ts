import { useCallback, useRef, useState } from 'react';

/** This near the bottom, scrolling down counts as having reached it. */
const NEAR_PX = 48;

/** Keeps a scroller at its bottom as its content grows, until the reader scrolls up. */
export function useStickyScroll() {
  const scroller = useRef<HTMLElement>(null);
  const stuck = useRef(true);
  const [atBottom, setAtBottom] = useState(true);

  const stick = useCallback((on: boolean) => {
    stuck.current = on;
    setAtBottom(on);
    if (on) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, []);

  const attach = useCallback(
    (element: HTMLElement) => {
      scroller.current = element;
      let lastTop = element.scrollTop;
      const onScroll = () => {
        const below = element.scrollHeight - element.clientHeight - element.scrollTop;
        if (element.scrollTop < lastTop && below > 2) stick(false);
        else if (element.scrollTop > lastTop && below < NEAR_PX && !stuck.current) stick(true);
        lastTop = element.scrollTop;
      };
      const sizes = new ResizeObserver(() => {
        if (stuck.current) element.scrollTop = element.scrollHeight;
        lastTop = element.scrollTop;
      });
      [element, ...element.children].forEach((watched) => sizes.observe(watched));
      element.addEventListener('scroll', onScroll, { passive: true });
      return () => {
        sizes.disconnect();
        element.removeEventListener('scroll', onScroll);
      };
    },
    [stick],
  );

  const release = useCallback(() => stick(false), [stick]);
  return { attach, atBottom, release, toBottom: () => stick(true) };
}

export type StickyScroll = ReturnType<typeof useStickyScroll>;
