import {
  type EditorState,
  type Extension,
  Prec,
  type Range,
  RangeSet,
  type RangeValue,
  StateField,
  Text,
} from '@codemirror/state';
import { Decoration, EditorView, GutterMarker, gutter, lineNumbers } from '@codemirror/view';
import { lineAt } from '@crabrix/project';
import { offsetsOf, type Selection, selectionIn } from '@crabrix/room';
import type { Diagnostic, SourceLocation } from '@crabrix/runtime';
import { type Editor, offsetAt } from '../editor/editor.ts';
import type { Session } from '../room/session.ts';
import type { Shown } from './shown.ts';

class BreakpointMarker extends GutterMarker {
  override elementClass = 'breakpoint';
}

const BREAKPOINT = new BreakpointMarker();

export function errorsFirst(diagnostics: Diagnostic[]): Diagnostic[] {
  return diagnostics.toSorted((a, b) => a.level.localeCompare(b.level));
}

/** Made from the state that it first meets, then moved along with the text. */
function moving<Value extends RangeValue>(create: (state: EditorState) => Range<Value>[]) {
  return StateField.define<RangeSet<Value>>({
    create: (state) => RangeSet.of<Value>(create(state), true),
    update: (set, { changes }) => set.map(changes),
  });
}

/** Breakpoints, diagnostics and the paused line. They hold on to their text while anyone edits, in any file. */
export class Marks {
  private stops: { fileId: string; at: Selection }[] = [];
  private findings: { fileId: string; at: Selection; diagnostic: Diagnostic }[] = [];
  private paused: SourceLocation | undefined;
  private drawn = '';

  constructor(
    private readonly session: Session,
    private readonly editor: Editor,
    private readonly breakpointsChanged: () => void,
  ) {
    this.redraw();
  }

  breakpoints(): SourceLocation[] {
    return this.session.currentView().files.flatMap(({ id, path, text }) => {
      const lines = this.stops.flatMap((stop) => this.place(stop, id).map(({ anchor }) => lineAt(text, anchor)));
      return [...new Set(lines)].map((line) => ({ path, line }));
    });
  }

  toggleBreakpoint(offset = this.editor.view.state.selection.main.head): void {
    const shown = this.editor.shown.peek();
    if (!shown || !this.session.file.peek()?.path.endsWith('.rs')) return;
    const { from, to, text } = this.editor.view.state.doc.lineAt(offset);
    const elsewhere = this.stops.filter(
      (stop) => !this.place(stop, shown.fileId).some(({ anchor }) => anchor >= from && anchor <= to),
    );
    const code = to - text.trimStart().length;
    const added = { fileId: shown.fileId, at: selectionIn(shown.text, code, code) };
    this.stops = elsewhere.length < this.stops.length ? elsewhere : [...this.stops, added];
    this.redraw();
    this.breakpointsChanged();
  }

  show({ job, source }: Shown): void {
    const drawn = [job.id, job.diagnostics.length, job.progress.pause && job.progress.pauses].join();
    if (drawn === this.drawn) return;
    this.drawn = drawn;
    this.paused = job.progress.pause?.location;
    // A file that changed since the job started would be marked in the wrong places.
    const unchanged = this.session
      .currentView()
      .files.filter(({ path, text }) => source.files.some((file) => file.path === path && file.text === text));
    this.findings = unchanged.flatMap(({ id, path, text }) => {
      const doc = Text.of(text.split('\n'));
      const shared = this.session.live.peek().project.text(id);
      return errorsFirst(job.diagnostics).flatMap((diagnostic) => {
        const { line, column, endLine, endColumn } = diagnostic;
        if (!shared || diagnostic.path !== path || !line || !column) return [];
        const [from, to] = [offsetAt(doc, line, column), offsetAt(doc, endLine ?? line, endColumn ?? column)];
        return [{ fileId: id, at: selectionIn(shared, from, to), diagnostic }];
      });
    });
    this.redraw();
  }

  /** Where a mark is in this file now; empty when it is not there. */
  private place({ fileId, at }: { fileId: string; at: Selection }, inFile: string): { anchor: number; head: number }[] {
    const text = fileId === inFile ? this.session.live.peek().project.text(fileId) : undefined;
    const offsets = text && offsetsOf(at, text);
    return offsets ? [offsets] : [];
  }

  private decorations({ doc }: EditorState, fileId: string): Range<Decoration>[] {
    const ranges: Range<Decoration>[] = [];
    const captioned = new Set<number>();
    for (const finding of this.findings) {
      const { level, message, rendered } = finding.diagnostic;
      const tone = level === 'error' ? 'problem' : 'warning';
      for (const { anchor, head } of this.place(finding, fileId)) {
        const squiggle = Decoration.mark({ class: `squiggle ${tone}`, attributes: { title: rendered } });
        if (head > anchor) ranges.push(squiggle.range(anchor, head));
        const { from } = doc.lineAt(anchor);
        const caption = Decoration.line({ class: `captioned ${tone}`, attributes: { 'data-caption': message } });
        if (!captioned.has(from)) ranges.push(caption.range(from));
        captioned.add(from);
      }
    }
    if (this.paused && this.paused.path === this.session.find(fileId)?.path) {
      ranges.push(Decoration.line({ class: 'paused' }).range(offsetAt(doc, this.paused.line, 1)));
    }
    return ranges;
  }

  private redraw(): void {
    const click = (_view: EditorView, { from }: { from: number }): boolean => {
      this.toggleBreakpoint(from);
      return true;
    };
    this.editor.additions.value = (fileId): Extension => {
      const stops = moving(() =>
        this.stops.flatMap((stop) => this.place(stop, fileId).map(({ anchor }) => BREAKPOINT.range(anchor))),
      );
      const markers = ({ state }: EditorView): RangeSet<GutterMarker> => {
        const starts: Range<GutterMarker>[] = [];
        for (const at = state.field(stops).iter(); at.value; at.next()) {
          starts.push(BREAKPOINT.range(state.doc.lineAt(at.from).from));
        }
        return RangeSet.of(starts);
      };
      const decorations = moving((state) => this.decorations(state, fileId));
      return [
        stops,
        decorations,
        EditorView.decorations.from(decorations),
        Prec.high(gutter({ class: 'breakpoints', markers, renderEmptyElements: true, domEventHandlers: { click } })),
        // The gutter alone is too narrow for a finger.
        lineNumbers({ domEventHandlers: { click } }),
      ];
    };
  }
}
