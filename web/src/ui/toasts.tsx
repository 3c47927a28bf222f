import { signal } from '@preact/signals';
import { X } from 'lucide-preact';
import { inOneLine } from '../explanation.ts';
import { IconButton } from './icon-button.tsx';

const SHOWN_MS = 8000;

interface Toast {
  text: string;
  problem?: boolean;
  action?: { label: string; run(): void };
}

const shown = signal<Toast | undefined>(undefined);
let timer: ReturnType<typeof setTimeout> | undefined;

export function notify(toast: Toast | undefined): void {
  shown.value = toast;
  clearTimeout(timer);
  if (toast) timer = setTimeout(() => notify(undefined), SHOWN_MS);
}

export function report(error: unknown): void {
  notify({ text: inOneLine(error), problem: true });
}

export function Toasts() {
  const toast = shown.value;
  const act = (): void => {
    notify(undefined);
    toast?.action?.run();
  };
  return (
    <div class="toasts" aria-live="polite">
      {toast && (
        <div class={toast.problem ? 'toast problem' : 'toast'}>
          <p role={toast.problem ? 'alert' : undefined}>{toast.text}</p>
          {toast.action && (
            <button type="button" class="button small" onClick={act}>
              {toast.action.label}
            </button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={() => notify(undefined)} />
        </div>
      )}
    </div>
  );
}
