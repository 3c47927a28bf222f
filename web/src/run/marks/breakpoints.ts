import { type ChangeSet, type Extension, Prec, RangeSet, StateField, type Text } from '@codemirror/state';
import { EditorView, GutterMarker, gutter, lineNumbers } from '@codemirror/view';
import { fileById, type ProjectView } from '@crabrix/project';
import type { SourceLocation } from '@crabrix/runtime';
import { movedTo } from '../../editor/moved.ts';
import { changesFrom, textOf } from './mapping.ts';

class BreakpointMarker extends GutterMarker {
  override elementClass = 'breakpoint';
}

const BREAKPOINT = new BreakpointMarker();

/** One file's breakpoints, with the text whose lines they number. */
interface Stops {
  doc: Text;
  lines: number[];
}

/** A breakpoint goes where its line's code goes, and ends when all of that is deleted or replaced. */
function follow({ doc, lines }: Stops, after: Text, changes: ChangeSet = changesFrom(doc, after)): Stops {
  const moved = lines.flatMap((number) => {
    const { to, text } = doc.line(number);
    const from = to - text.trimStart().length;
    let isGone = false;
    changes.iterChangedRanges((start, end) => {
      isGone ||= start <= from && to <= end && start < end;
    });
    const offset = isGone ? movedTo(doc, changes, from) : changes.mapPos(from, 1);
    return offset === undefined ? [] : after.lineAt(offset).number;
  });
  return { doc: after, lines: [...new Set(moved)].sort((a, b) => a - b) };
}

/** This person's breakpoints. The gutter and a job both read them from here, so what is drawn is what is used. */
export class Breakpoints {
  private readonly byFile = new Map<string, Stops>();

  in(view: ProjectView): SourceLocation[] {
    return [...this.byFile].flatMap(([id, stops]) => {
      const file = fileById(view, id);
      const doc = textOf(file);
      return file && doc && !file.deleted ? follow(stops, doc).lines.map((line) => ({ path: file.path, line })) : [];
    });
  }

  toggle(fileId: string, doc: Text, line: number): void {
    const { lines } = this.at(fileId, doc);
    const toggled = lines.includes(line) ? lines.filter((other) => other !== line) : [...lines, line];
    this.byFile.set(fileId, { doc, lines: toggled });
  }

  extension(fileId: string, clicked: (offset: number) => void): Extension {
    const stops = StateField.define<Stops>({
      create: ({ doc }) => this.at(fileId, doc),
      update: (before, { docChanged, newDoc, changes }) => (docChanged ? follow(before, newDoc, changes) : before),
    });
    const markers = ({ state }: EditorView): RangeSet<GutterMarker> =>
      RangeSet.of(state.field(stops).lines.map((line) => BREAKPOINT.range(state.doc.line(line).from)));
    const click = (_view: EditorView, { from }: { from: number }): boolean => {
      clicked(from);
      return true;
    };
    return [
      stops,
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged && this.byFile.has(fileId)) this.byFile.set(fileId, state.field(stops));
      }),
      Prec.high(gutter({ class: 'breakpoints', markers, renderEmptyElements: true, domEventHandlers: { click } })),
      // The gutter alone is too narrow for a finger.
      lineNumbers({ domEventHandlers: { click } }),
    ];
  }

  private at(fileId: string, doc: Text): Stops {
    const known = this.byFile.get(fileId);
    const stops = known ? follow(known, doc) : { doc, lines: [] };
    if (known) this.byFile.set(fileId, stops);
    return stops;
  }
}
