import { useSignal } from '@preact/signals';
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** Rows drawn beyond each edge. A short list is thus drawn whole. */
const MARGIN_ROWS = 40;

interface Props<Item> {
  class: string;
  label: string;
  /** For rows with no control in them, so that the keyboard can scroll. */
  focusable?: boolean;
  items: Item[];
  /** An `li` with a key. All have one height. */
  row(item: Item): VNode;
  /** The row to scroll to whenever `subject` changes. */
  reveal?: { subject: unknown; index: number };
  children?: ComponentChildren;
}

/** A scrolling list that draws only the rows near its window. */
export function LongList<Item>({ label, focusable, items, row, reveal, children, ...attributes }: Props<Item>) {
  const scroller = useRef<HTMLDivElement>(null);
  const frame = useSignal({ top: 0, rows: 0, rowHeight: 28 });
  const measure = (): void => {
    const { scrollTop, clientHeight } = scroller.current as HTMLElement;
    const rowHeight = scroller.current?.querySelector('li')?.offsetHeight || frame.peek().rowHeight;
    frame.value = { top: Math.floor(scrollTop / rowHeight), rows: Math.ceil(clientHeight / rowHeight), rowHeight };
  };
  useLayoutEffect(() => {
    const resizes = new ResizeObserver(measure);
    resizes.observe(scroller.current as Element);
    return () => resizes.disconnect();
  }, []);
  const { top, rows, rowHeight } = frame.value;
  const isShown = rows > 0;
  useLayoutEffect(() => {
    if (!reveal || reveal.index < 0 || (reveal.index > top && reveal.index < top + rows - 1)) return;
    scroller.current?.scrollTo(0, (reveal.index - rows / 2) * rowHeight);
  }, [reveal?.subject, isShown]);

  // The row that Home or End means may not be drawn yet.
  const onKeyDown = (event: KeyboardEvent): void => {
    const element = scroller.current as HTMLElement;
    const atEnd = event.key === 'End';
    if ((!atEnd && event.key !== 'Home') || (event.target as Element).closest('[popover]')) return;
    event.preventDefault();
    event.stopPropagation();
    element.scrollTo(0, atEnd ? element.scrollHeight : 0);
    measure();
    requestAnimationFrame(() =>
      element.querySelector<HTMLElement>(`li:${atEnd ? 'last' : 'first'}-child :is(button, input)`)?.focus(),
    );
  };

  const from = Math.max(0, Math.min(top, items.length - rows) - MARGIN_ROWS);
  const to = Math.min(items.length, top + rows + MARGIN_ROWS);
  return (
    <div ref={scroller} {...attributes} {...{ onScroll: measure, onKeyDown, tabIndex: focusable ? 0 : undefined }}>
      <ul aria-label={label} style={{ padding: `${from * rowHeight}px 0 ${(items.length - to) * rowHeight}px` }}>
        {items.slice(from, to).map(row)}
      </ul>
      {children}
    </div>
  );
}
