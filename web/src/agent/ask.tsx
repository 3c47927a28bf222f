import { MAX_MESSAGE_LENGTH } from '@crabrix/project';
import { useSignal } from '@preact/signals';
import { Sparkles } from 'lucide-preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import type { Editor } from '../editor/editor.ts';
import type { Session } from '../room/session.ts';
import { FormDialog, showDialog } from '../ui/dialog.tsx';
import { report } from '../ui/toasts.tsx';
import { type Agent, agentsIn, destinationOf } from './agents.ts';

/** The message is in everyone's chat, and the agent can read the rest for itself. */
const MAX_QUOTED_LINES = 12;
const MAX_QUOTED_LENGTH = 1200;
const MAX_QUESTION_LENGTH = MAX_MESSAGE_LENGTH / 2;

function excerptOf(text: string): string {
  const whole = text.trimEnd();
  const start = whole.split('\n', MAX_QUOTED_LINES).join('\n').slice(0, MAX_QUOTED_LENGTH);
  return start.length < whole.length ? `${start.toWellFormed()}\n…` : whole;
}

interface Subject {
  session: Session;
  quote: string;
  question: string;
}

function AskDialog({ session, quote, question }: Subject) {
  const [agents, chosenId, input] = [agentsIn(session), useSignal(''), useRef<HTMLInputElement>(null)];
  const agent: Agent | undefined = agents.find(({ id }) => id === chosenId.value) ?? agents[0];
  useLayoutEffect(() => input.current?.select(), []);
  const submit = async (): Promise<void> => {
    session.people.outgoing.send(`@${agent?.name} ${input.current?.value.trim()}\n${quote}`).catch(report);
    session.pane.value = 'people';
  };
  return (
    <FormDialog title="Ask the agent" verb="Ask" disabled={!agent} submit={submit}>
      <label class="field">
        Your request
        <input ref={input} defaultValue={question} maxLength={MAX_QUESTION_LENGTH} required autocomplete="off" />
      </label>
      {agents.length > 1 && (
        <label class="field">
          Agent
          <select value={agent?.id} onChange={({ currentTarget }) => (chosenId.value = currentTarget.value)}>
            {agents.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
        </label>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <section class="agent-quote" aria-label="Quoted text" tabIndex={0}>
        {quote}
      </section>
      <p class="muted">
        {agent ? `Everyone in the room sees this, and it goes to ${destinationOf(agent)}.` : 'The agent has left.'}
      </p>
    </FormDialog>
  );
}

function AskButton({ session, subject }: { session: Session; subject(): Omit<Subject, 'session'> }) {
  if (!session.canEdit.value || agentsIn(session).length === 0) return null;
  const ask = (): void => showDialog(<AskDialog session={session} {...subject()} />);
  return (
    <button type="button" class="button small ask-agent" onClick={ask}>
      <Sparkles />
      Ask the agent
    </button>
  );
}

/** `text` is a compiler's error or what a failed test printed. */
export function AskAboutError({ session, text }: { session: Session; text: string }) {
  return <AskButton session={session} subject={() => ({ quote: excerptOf(text), question: 'Fix this.' })} />;
}

export function AskAboutSelection({ session, editor }: { session: Session; editor: Editor }) {
  const hasSelection = useSignal(false);
  useEffect(() => {
    const look = (): void => {
      hasSelection.value = !editor.view.state.selection.main.empty;
    };
    look();
    // Every change of the selection is announced to the room.
    return session.room.presence.on('change', look);
  }, [session, editor]);
  const subject = (): Omit<Subject, 'session'> => {
    const { state } = editor.view;
    const { from, to } = state.selection.main;
    const [first, last] = [from, Math.max(from, to - 1)].map((offset) => state.doc.lineAt(offset).number);
    const place = `${session.file.peek()?.path}:${first}${last === first ? '' : `-${last}`}`;
    return { quote: `${place}\n${excerptOf(state.sliceDoc(from, to))}`, question: 'Explain this.' };
  };
  return hasSelection.value && editor.shown.value ? <AskButton session={session} subject={subject} /> : null;
}
