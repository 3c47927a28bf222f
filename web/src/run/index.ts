import { Runtime } from '@crabrix/runtime';
import { effect } from '@preact/signals';
import type { Editor } from '../editor/editor.ts';
import type { Session } from '../room/session.ts';
import { listenFor } from '../room/shortcuts.ts';
import { report } from '../ui/toasts.tsx';
import { STEPS } from './pane/debugger.tsx';
import { Runner } from './runner.ts';

export { Grants } from './grants.tsx';
export { OutputPane } from './pane/output-pane.tsx';

/** The page's side of rust-analyzer loads only in a room where someone provides it. */
function awaitAnalyst(session: Session, editor: Editor, runtime: Runtime): void {
  const look = (): void => {
    if (runtime.controller.analysts.length === 0 || !session.canEdit.peek()) return;
    stop();
    import('../analysis/index.tsx').then(({ openAnalysis }) => openAnalysis(session, editor, runtime), report);
  };
  const stop = runtime.controller.on('change', look);
  look();
}

/** Gives the visit an identity and offers this tab's engine. The toolchain is downloaded only when a job needs it. */
export async function openRunner(session: Session, editor: Editor): Promise<Runner> {
  const runtime = await Runtime.open(session.room);
  const runner = new Runner(session, editor, runtime);
  awaitAnalyst(session, editor, runtime);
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
