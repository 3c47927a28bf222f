import { effect, signal, useSignal } from '@preact/signals';
import { X } from 'lucide-preact';
import { type ComponentChildren, Fragment, type VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { inOneLine } from '../explanation.ts';
import { IconButton } from './icon-button.tsx';

const shown = signal<VNode | undefined>(undefined);

export function showDialog(dialog: VNode): void {
  shown.value = dialog;
}

export function closeDialog(): void {
  // Closing it first hands the focus back to where it came from.
  document.querySelector<HTMLDialogElement>('dialog:modal')?.close();
  shown.value = undefined;
}

export function Dialogs() {
  // A key of its own, or one dialog would inherit the state of another.
  return <Fragment key={shown.value}>{shown.value}</Fragment>;
}

export function Dialog({ title, wide, children }: { title: string; wide?: boolean; children: ComponentChildren }) {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => element.current?.showModal(), []);
  return (
    <dialog ref={element} class={wide ? 'dialog wide' : 'dialog'} aria-labelledby={id} onCancel={closeDialog}>
      <h2 id={id}>{title}</h2>
      {children}
      <IconButton icon={X} label="Close" onClick={closeDialog} />
    </dialog>
  );
}

interface FormProps {
  title: string;
  verb: string;
  danger?: boolean;
  wide?: boolean;
  disabled?: boolean;
  children: ComponentChildren;
  /** The dialog closes when this succeeds, and shows why when it does not. Closing the dialog fires the signal. */
  submit(signal: AbortSignal): Promise<unknown>;
  done?(): void;
  /** What it says while `submit` takes long. */
  waiting?: ComponentChildren;
}

export function FormDialog({ title, verb, danger, wide, disabled, children, submit, done, waiting }: FormProps) {
  const busy = useSignal(false);
  const problem = useSignal('');
  const onSubmit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (busy.value) return;
    const own = shown.value;
    const cancelled = new AbortController();
    const stopWatching = effect(() => void (shown.value === own || cancelled.abort()));
    busy.value = true;
    problem.value = '';
    try {
      await submit(cancelled.signal);
      if (shown.value !== own) return;
      closeDialog();
      done?.();
    } catch (error) {
      if (shown.value === own) problem.value = inOneLine(error);
    } finally {
      stopWatching();
      busy.value = false;
    }
  };
  return (
    <Dialog title={title} wide={wide}>
      <form onSubmit={onSubmit}>
        {children}
        <Problem text={problem.value} />
        {busy.value && (
          <p class="note info delayed" role="status">
            {waiting ?? 'Waiting for the relay…'}
          </p>
        )}
        <div class="actions">
          <button type="button" class="button" onClick={closeDialog}>
            Cancel
          </button>
          <button
            type="submit"
            class={danger ? 'button danger' : 'button primary'}
            aria-busy={busy.value}
            disabled={disabled}
          >
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

export function Problem({ text }: { text: string }) {
  return text ? (
    <p class="note problem" role="alert">
      {text}
    </p>
  ) : null;
}

interface PromptProps extends Pick<FormProps, 'title' | 'verb' | 'done'> {
  label: string;
  initial: string;
  hint?: string;
  /** What is selected at first; all of it by default. */
  selected?: [from: number, to: number];
  submit(value: string, signal: AbortSignal): Promise<unknown>;
}

/** Asks for one line of text. */
export function Prompt({ label, initial, hint, selected = [0, initial.length], submit, ...form }: PromptProps) {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.setSelectionRange(...selected), []);
  return (
    <FormDialog {...form} submit={(signal) => submit(input.current?.value.trim() ?? '', signal)}>
      <label class="field">
        {label}
        <input ref={input} defaultValue={initial} required autocomplete="off" autocapitalize="off" spellcheck={false} />
      </label>
      {hint && <p class="muted">{hint}</p>}
    </FormDialog>
  );
}
