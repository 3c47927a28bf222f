import { type Signal, useSignal } from '@preact/signals';
import type { RefObject } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import type { Session } from '../room/session.ts';
import { type Agent, agentsIn } from './agents.ts';

interface Props {
  session: Session;
  draft: Signal<string>;
  input: RefObject<HTMLTextAreaElement | null>;
}

/** Offers the agents' names while the word before the caret begins with `@`. */
export function Mentions({ session, draft, input }: Props) {
  const id = useId();
  const caret = useSignal<number | undefined>(undefined);
  const position = useSignal(0);
  const typed = /(?<!\w)@([^@\n]*)$/.exec(draft.value.slice(0, caret.value ?? 0))?.[1];
  const matches = agentsIn(session).filter(
    ({ name }) => typed !== undefined && name.toLowerCase().startsWith(typed.toLowerCase()),
  );
  const chosen = matches[position.value % matches.length];

  const complete = ({ name }: Agent): void => {
    const box = input.current as HTMLTextAreaElement;
    const end = caret.value ?? 0;
    box.setRangeText(`${name} `, end - (typed?.length ?? 0), end, 'end');
    [draft.value, caret.value] = [box.value, box.selectionStart];
  };

  const onKey = useRef((_event: KeyboardEvent): void => {});
  onKey.current = (event) => {
    const { key } = event;
    if (!chosen || event.isComposing || event.shiftKey) return;
    if (key === 'Tab' || (key === 'Enter' && typed !== chosen.name)) complete(chosen);
    else if (key === 'ArrowDown') position.value++;
    else if (key === 'ArrowUp') position.value += matches.length - 1;
    else {
      if (/^(Escape|Arrow|Home|End)/.test(key)) caret.value = undefined;
      return;
    }
    // Before the box's own handler, which would send the message.
    event.preventDefault();
    event.stopImmediatePropagation();
  };

  useLayoutEffect(() => {
    const [box, listening] = [input.current as HTMLTextAreaElement, new AbortController()];
    const { signal } = listening;
    box.addEventListener('keydown', (event) => onKey.current(event), { signal, capture: true });
    box.addEventListener('input', () => (caret.value = box.selectionStart), { signal });
    box.addEventListener('click', () => (caret.value = box.selectionStart), { signal });
    box.addEventListener('blur', () => (caret.value = undefined), { signal });
    return () => listening.abort();
  }, [input]);

  const active = chosen && `${id}-${matches.indexOf(chosen)}`;
  useLayoutEffect(() => {
    if (!active) return;
    const [box, relations] = [input.current, Object.entries({ 'aria-controls': id, 'aria-activedescendant': active })];
    for (const [name, value] of relations) box?.setAttribute(name, value);
    return () => {
      for (const [name] of relations) box?.removeAttribute(name);
    };
  }, [active]);

  if (!chosen) return null;
  return (
    <div id={id} class="mentions" role="listbox" aria-label="Agents">
      {matches.map((agent, index) => (
        <button
          key={agent.id}
          id={`${id}-${index}`}
          type="button"
          role="option"
          tabIndex={-1}
          aria-selected={agent === chosen}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => complete(agent)}
        >
          @{agent.name} <span class="muted">{agent.assistant.model}</span>
        </button>
      ))}
    </div>
  );
}
