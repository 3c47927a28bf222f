import { Runtime } from '@crabrix/runtime';
import { effect } from '@preact/signals';
import type { Editor } from '../editor/editor.ts';
import type { Session } from '../room/session.ts';
import { listenFor } from '../room/shortcuts.ts';
import { STEPS } from './pane/debugger.tsx';
import { Runner } from './runner.ts';

export { Grants } from './grants.tsx';
export { OutputPane } from './pane/output-pane.tsx';

/** Gives the visit an identity and offers this tab's engine. The toolchain loads only when a job needs it. */
export async function openRunner(session: Session, editor: Editor): Promise<Runner> {
  const runner = new Runner(session, editor, await Runtime.open(session.room));
  session.untilClosed(
    effect(() => {
      session.needsAttention.value = runner.requests.value.length > 0;
    }),
    listenFor(() => ({
      Run: () => runner.start({ operation: 'run' }),
      Test: () => runner.start({ operation: 'test' }),
      Debug: () => runner.start({ operation: 'debug' }),
      Stop: () => runner.stop(),
      'Toggle breakpoint': () => runner.marks.toggleBreakpoint(),
      ...Object.fromEntries(
        STEPS.map(([deed, , mode]) => [deed, runner.isDebugging.value && (() => runner.step(mode))]),
      ),
    })),
  );
  return runner;
}
