import type { Extension } from '@codemirror/state';
import { Decoration, EditorView } from '@codemirror/view';
import type { SourceLocation } from '@crabrix/runtime';
import { type Editor, offsetAt } from '../../editor/editor.ts';
import type { Session } from '../../room/session.ts';
import type { Shown } from '../shown.ts';
import { Breakpoints } from './breakpoints.ts';
import { type Findings, findingsIn } from './findings.ts';

/** What running draws in the editor: breakpoints, diagnostics and the paused line. */
export class Marks {
  readonly breakpoints = new Breakpoints();
  private findings: Findings | undefined;
  private paused: SourceLocation | undefined;
  private drawn = '';

  constructor(
    private readonly session: Session,
    private readonly editor: Editor,
    private readonly breakpointsChanged: () => void,
  ) {
    this.redraw();
  }

  toggleBreakpoint(offset = this.editor.view.state.selection.main.head): void {
    const shown = this.editor.shown.peek();
    if (!shown || !this.session.file.peek()?.path.endsWith('.rs')) return;
    const { doc } = this.editor.view.state;
    this.breakpoints.toggle(shown.fileId, doc, doc.lineAt(offset).number);
    this.redraw();
    this.breakpointsChanged();
  }

  showJob({ job, source }: Shown): void {
    const drawn = [job.id, job.diagnostics.length, job.progress.pause && job.progress.pauses].join();
    if (drawn === this.drawn) return;
    this.drawn = drawn;
    this.paused = job.progress.pause?.location;
    this.show({ source, diagnostics: [...job.diagnostics] });
  }

  show(findings: Findings | undefined): void {
    this.findings = findings;
    this.redraw();
  }

  private redraw(): void {
    const { findings, paused } = this;
    this.editor.additions.value = (fileId): Extension => [
      this.breakpoints.extension(fileId, (offset) => this.toggleBreakpoint(offset)),
      findings ? findingsIn(findings, fileId) : [],
      paused && paused.path === this.session.find(fileId)?.path ? pausedAt(paused.line) : [],
    ];
  }
}

function pausedAt(line: number): Extension {
  return EditorView.decorations.compute(['doc'], ({ doc }) =>
    Decoration.set(Decoration.line({ class: 'paused' }).range(offsetAt(doc, line, 1))),
  );
}
