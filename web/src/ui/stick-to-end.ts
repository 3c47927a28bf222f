import { useLayoutEffect, useRef } from 'preact/hooks';

const NEAR_PX = 40;

/** Props for a scrolling log that shows its end, unless the reader has scrolled away from it. A new `subject` starts over. */
export function useStickToEnd(wanted = true, subject?: unknown) {
  const ref = useRef<HTMLDivElement>(null);
  const stuck = useRef(true);
  const lastTop = useRef(0);
  useLayoutEffect(() => {
    stuck.current = wanted;
    if (!wanted) ref.current?.scrollTo(0, 0);
    lastTop.current = 0;
  }, [wanted, subject]);
  const stick = (): void => {
    // In the next frame, where layout is due anyway.
    requestAnimationFrame(() => {
      if (!stuck.current || !ref.current) return;
      ref.current.scrollTo(0, ref.current.scrollHeight);
      // The event for this comes a frame later, by when the reader may have scrolled away again.
      lastTop.current = ref.current.scrollTop;
    });
  };
  useLayoutEffect(() => {
    const [resizes, changes] = [new ResizeObserver(stick), new MutationObserver(stick)];
    resizes.observe(ref.current as Element);
    changes.observe(ref.current as Element, { childList: true, characterData: true, subtree: true });
    return () => {
      resizes.disconnect();
      changes.disconnect();
    };
  }, []);
  const onScroll = (): void => {
    const { scrollTop, scrollHeight, clientHeight } = ref.current as Element;
    if (scrollHeight - scrollTop - clientHeight < NEAR_PX) stuck.current = wanted;
    else if (scrollTop < lastTop.current) stuck.current = false;
    lastTop.current = scrollTop;
  };
  return { ref, onScroll, tabIndex: 0 };
}
