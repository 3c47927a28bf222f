import { useSignal } from '@preact/signals';
import { SendHorizontal } from 'lucide-preact';
import { useRef } from 'preact/hooks';
import { Mentions } from '../agent/slots.tsx';
import type { Session } from '../room/session.ts';
import { Problem } from '../ui/dialog.tsx';
import { IconButton } from '../ui/icon-button.tsx';
import { report } from '../ui/toasts.tsx';

export function MessageBox({ session }: { session: Session }) {
  const { maxLength, asks } = session.people.outgoing;
  const draft = useSignal('');
  const input = useRef<HTMLTextAreaElement>(null);
  const excess = draft.value.length - maxLength;
  const send = (): void => {
    const text = draft.value;
    if (!text.trim() || text.length > maxLength) return;
    draft.value = '';
    session.people.outgoing.send(text).catch((error) => {
      draft.value = [text, draft.value].filter(Boolean).join('\n');
      if (error.name !== 'AbortError') report(error);
    });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    send();
  };
  const isOver = session.isOver.value;
  // After the end it stays for as long as it holds what could not be sent.
  if (isOver && !draft.value) return null;
  return (
    <>
      <Problem text={excess > 0 ? `This is ${excess} over the limit of ${maxLength} characters. Shorten it.` : ''} />
      <div class="message-box">
        <textarea
          ref={input}
          rows={1}
          aria-label={asks ? 'Question' : 'Message'}
          placeholder={asks ? 'Ask a question' : 'Message the room'}
          enterkeyhint="send"
          readOnly={isOver}
          value={draft.value}
          onInput={({ currentTarget }) => (draft.value = currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <IconButton
          icon={SendHorizontal}
          label={asks ? 'Ask' : 'Send'}
          disabled={isOver || excess > 0}
          onClick={send}
        />
        {!asks && <Mentions session={session} draft={draft} input={input} />}
      </div>
    </>
  );
}
