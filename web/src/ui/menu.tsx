import { useSignal } from '@preact/signals';
import { Check, Ellipsis, type LucideIcon } from 'lucide-preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { arrowKeys } from './arrow-keys.ts';

const MARGIN = 8;

export interface MenuItem {
  label: string;
  icon: LucideIcon;
  /** Makes it a toggle. */
  checked?: boolean;
  danger?: boolean;
  /** Draws a line above it. */
  apart?: boolean;
  run(): void;
}

export function Menu({ label, items }: { label: string; items: (MenuItem | false)[] }) {
  const id = useId();
  const open = useSignal(false);
  const button = useRef<HTMLButtonElement>(null);
  const list = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    if (!open.value || !list.current || !button.current) return;
    const { right, bottom } = button.current.getBoundingClientRect();
    const { offsetWidth, offsetHeight, style } = list.current;
    style.left = `${Math.max(MARGIN, right - offsetWidth)}px`;
    style.top = `${Math.max(MARGIN, Math.min(bottom + 4, innerHeight - offsetHeight - MARGIN))}px`;
    list.current.querySelector('button')?.focus();
  }, [open.value]);

  const entry = ({ label, icon: Icon, checked, danger, apart, run }: MenuItem) => (
    <button
      key={label}
      type="button"
      {...(checked === undefined ? { role: 'menuitem' } : { role: 'menuitemcheckbox', 'aria-checked': checked })}
      class={`${danger ? 'danger' : ''} ${apart ? 'apart' : ''}`}
      onClick={() => {
        list.current?.hidePopover();
        run();
      }}
    >
      <Icon />
      <span>{label}</span>
      {checked && <Check />}
    </button>
  );

  return (
    <>
      <button
        ref={button}
        type="button"
        class="icon-button menu-button"
        aria-label={label}
        aria-haspopup="menu"
        popovertarget={id}
      >
        <Ellipsis />
      </button>
      <div
        ref={list}
        id={id}
        class="menu"
        popover="auto"
        role="menu"
        aria-label={label}
        onKeyDown={(event) => (event.key === 'Tab' ? list.current?.hidePopover() : arrowKeys('button')(event))}
        onToggle={({ newState }) => {
          open.value = newState === 'open';
        }}
      >
        {open.value && items.map((item) => item && entry(item))}
      </div>
    </>
  );
}
