import { type Signal, useSignal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { closeDialog, Dialog } from '../ui/dialog.tsx';
import '../styles/find.css';

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 };

interface Props<Item> {
  title: string;
  placeholder: string;
  query: Signal<string>;
  /** The index of the item that Enter chooses. */
  active?: Signal<number>;
  items: readonly Item[];
  draw(item: Item): ComponentChildren;
  choose(item: Item): void;
  status: string;
  /** Switches beside the field. */
  children?: ComponentChildren;
}

/** A field with a list under it, from which the arrow keys and Enter choose. */
export function Picker<Item>({
  title,
  placeholder,
  query,
  items,
  draw,
  choose,
  status,
  children,
  ...rest
}: Props<Item>) {
  const id = useId();
  const field = useRef<HTMLInputElement>(null);
  const first = useSignal(0);
  const active = rest.active ?? first;
  const at = Math.min(active.value, items.length - 1);
  useLayoutEffect(() => field.current?.select(), []);
  useLayoutEffect(() => void document.getElementById(`${id}-${at}`)?.scrollIntoView({ block: 'nearest' }), [at, items]);

  const pick = (index: number): void => {
    const item = items[index];
    if (!item) return;
    active.value = index;
    closeDialog();
    choose(item);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = STEPS[event.key];
    if (event.isComposing || (!step && event.key !== 'Enter')) return;
    event.preventDefault();
    if (step) active.value = Math.max(0, Math.min(items.length - 1, at + step));
    else pick(at);
  };
  const onInput = (): void => {
    query.value = field.current?.value ?? '';
    active.value = 0;
  };
  return (
    <Dialog title={title} wide>
      <div class="picker-field">
        <input
          ref={field}
          role="combobox"
          aria-label={title}
          aria-expanded={items.length > 0}
          aria-controls={id}
          aria-activedescendant={at < 0 ? undefined : `${id}-${at}`}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          placeholder={placeholder}
          value={query.value}
          onInput={onInput}
          onKeyDown={onKeyDown}
        />
        {children}
      </div>
      <div id={id} class="picker-list" role="listbox" aria-label="Results" hidden={items.length === 0}>
        {items.map((item, index) => (
          <button
            key={index}
            id={`${id}-${index}`}
            type="button"
            role="option"
            tabIndex={index === at ? 0 : -1}
            aria-selected={index === at}
            onClick={() => pick(index)}
          >
            {draw(item)}
          </button>
        ))}
      </div>
      <p class="muted" role="status">
        {status}
      </p>
    </Dialog>
  );
}
