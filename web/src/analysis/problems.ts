import type { Extension } from '@codemirror/state';
import type { Diagnostic } from '@crabrix/runtime';
import { effect, signal } from '@preact/signals';
import { findingsIn } from '../run/marks/findings.ts';
import type { Analysis } from './analysis.ts';

const PAUSE_MS = 400;
const PATIENCE_MS = 15_000;

/** rust-analyzer's own errors in the open file, asked for whenever the room has changed. */
export class Problems {
  private readonly found = signal<{ fileId: string; marks: Extension } | undefined>(undefined);
  private timer: ReturnType<typeof setTimeout> | undefined;
  private isAsking = false;

  constructor(private readonly analysis: Analysis) {
    const { session, editor, isReady } = analysis;
    session.untilClosed(
      () => clearTimeout(this.timer),
      session.room.on('change', () => this.later()),
      effect(() => {
        if (isReady.value && editor.shown.value) this.later();
        else this.found.value = undefined;
      }),
    );
  }

  marksIn(fileId: string): Extension {
    return this.found.value?.fileId === fileId ? this.found.value.marks : [];
  }

  /** Others' typing does not put it off, or a busy room would never see any. */
  private later(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      if (this.isAsking || this.analysis.editor.view.composing) this.later();
      else void this.refresh();
    }, PAUSE_MS);
  }

  private async refresh(): Promise<void> {
    const { analysis } = this;
    const { session, editor } = analysis;
    const file = session.file.peek();
    if (!file?.path.endsWith('.rs') || editor.shown.peek()?.fileId !== file.id) return;
    this.isAsking = true;
    const problems = await analysis.glance('problems', 0, PATIENCE_MS);
    this.isAsking = false;
    if (editor.shown.peek()?.fileId !== file.id) return;
    if (!problems?.length) {
      this.found.value = undefined;
      return;
    }
    if (editor.view.composing) return this.later();
    const { doc } = analysis.view.state;
    const placeOf = (position: unknown): [line: number, column: number] | [null, null] => {
      const offset = analysis.offsetOf(file.id, position);
      if (offset === undefined) return [null, null];
      const { number, from } = doc.lineAt(offset);
      return [number, [...doc.sliceString(from, offset)].length + 1];
    };
    const diagnostics = problems.map(({ from, to, level, message }): Diagnostic => {
      const [[line, column], [endLine, endColumn]] = [placeOf(from), placeOf(to)];
      return { level, code: null, message, rendered: message, path: file.path, line, column, endLine, endColumn };
    });
    this.found.value = { fileId: file.id, marks: findingsIn({ source: session.currentView(), diagnostics }, file.id) };
  }
}
