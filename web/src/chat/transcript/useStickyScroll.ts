import { useCallback, useRef, useState } from 'react';

/** This near the bottom, scrolling down counts as having reached it. */
const NEAR_PX = 48;

/** Keeps a scroller at its bottom as its content grows, until the reader scrolls up. */
export function useStickyScroll() {
  const scroller = useRef<HTMLElement>(null);
  const stuck = useRef(true);
  /** The fold that was last clicked. Its top is not scrolled out of view. */
  const fold = useRef<Element>(null);
  const [atBottom, setAtBottom] = useState(true);

  const stick = useCallback((on: boolean) => {
    stuck.current = on;
    fold.current = null;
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
      const onClick = ({ target }: Event) => {
        fold.current = (target as Element).closest('details');
      };
      const sizes = new ResizeObserver(() => {
        if (stuck.current) {
          element.scrollTop = element.scrollHeight;
          const hidden = fold.current?.matches('[open]')
            ? element.getBoundingClientRect().top - fold.current.getBoundingClientRect().top
            : 0;
          if (hidden > 0) {
            element.scrollTop -= hidden;
            stick(false);
          }
        }
        lastTop = element.scrollTop;
      });
      [element, ...element.children].forEach((watched) => sizes.observe(watched));
      element.addEventListener('scroll', onScroll, { passive: true });
      element.addEventListener('click', onClick);
      return () => {
        sizes.disconnect();
        element.removeEventListener('click', onClick);
        element.removeEventListener('scroll', onScroll);
      };
    },
    [stick],
  );

  const release = useCallback(() => stick(false), [stick]);
  return { attach, atBottom, release, toBottom: () => stick(true) };
}

export type StickyScroll = ReturnType<typeof useStickyScroll>;
