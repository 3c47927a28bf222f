import { type ChangeSet, type Extension, RangeSet, StateField, type Text } from '@codemirror/state';
import { Decoration, EditorView, GutterMarker, gutterLineClass } from '@codemirror/view';
import { fileById, type ProjectView } from '@crabrix/project';
import type { Diagnostic } from '@crabrix/runtime';
import { offsetAt } from '../../editor/editor.ts';
import { changesFrom, textOf } from './mapping.ts';

/** What a compiler said of one state of the project. */
export interface Findings {
  source: ProjectView;
  diagnostics: Diagnostic[];
}

interface Underline {
  from: number;
  to: number;
  diagnostic: Diagnostic;
}

class FlaggedLine extends GutterMarker {
  constructor(override readonly elementClass: string) {
    super();
  }
}

export function errorsFirst(diagnostics: Diagnostic[]): Diagnostic[] {
  return diagnostics.toSorted((a, b) => a.level.localeCompare(b.level));
}

export function toneOf({ level }: Diagnostic): string {
  return level === 'error' ? 'problem' : 'warning';
}

/** A span with no text, as for a missing `;` or `}`, takes in the last character before it. */
function underline(doc: Text, diagnostic: Diagnostic): Underline[] {
  const { line, column, endLine, endColumn } = diagnostic;
  if (!line || !column) return [];
  const [from, to] = [offsetAt(doc, line, column), offsetAt(doc, endLine ?? line, endColumn ?? column)];
  if (doc.sliceString(from, to).trim()) return [{ from, to, diagnostic }];
  const before = doc.sliceString(0, from).trimEnd();
  const last = [...before.slice(-2)].at(-1) ?? '';
  return last ? [{ from: before.length - last.length, to: before.length, diagnostic }] : [];
}

/** A mark moves with its text, and goes once that text is edited. */
function follow(underlines: Underline[], changes: ChangeSet): Underline[] {
  return underlines.flatMap(({ from, to, diagnostic }) => {
    let isEdited = false;
    changes.iterChanges((start, end, _from, _to, inserted) => {
      const isBeside = start === end && (start === from || start === to) && !inserted.toString().trim();
      const pushesDown = end === from && inserted.lines > 1 && !inserted.line(inserted.lines).text.trim();
      isEdited ||= start <= to && end >= from && !isBeside && !pushesDown;
    });
    return isEdited ? [] : { from: changes.mapPos(from, 1), to: changes.mapPos(to, -1), diagnostic };
  });
}

/** The worst mark of each line, by the line's start. */
function byLine(doc: Text, underlines: Underline[]): [number, Diagnostic][] {
  return [...new Map(underlines.toReversed().map(({ from, diagnostic }) => [doc.lineAt(from).from, diagnostic]))];
}

/** Underlines, captions and coloured line numbers for one file. */
export function findingsIn({ source, diagnostics }: Findings, fileId: string): Extension {
  const file = fileById(source, fileId);
  const own = errorsFirst(diagnostics.filter(({ path }) => path === file?.path));
  if (own.length === 0) return [];
  const field = StateField.define<Underline[]>({
    create({ doc }) {
      const compiled = textOf(file);
      if (!compiled) return [];
      const underlines = own.flatMap((diagnostic) => underline(compiled, diagnostic));
      return follow(underlines, changesFrom(compiled, doc));
    },
    update: (before, { docChanged, changes }) => (docChanged ? follow(before, changes) : before),
  });
  const decorations = EditorView.decorations.compute([field], (state) => {
    const underlines = state.field(field);
    const squiggles = underlines.map(({ from, to, diagnostic }) => {
      const attributes = { title: diagnostic.rendered };
      return Decoration.mark({ class: `squiggle ${toneOf(diagnostic)}`, attributes }).range(from, to);
    });
    const captions = byLine(state.doc, underlines).map(([from, diagnostic]) => {
      const attributes = { 'data-caption': diagnostic.message };
      return Decoration.line({ class: `captioned ${toneOf(diagnostic)}`, attributes }).range(from);
    });
    return Decoration.set([...squiggles, ...captions], true);
  });
  const numbers = gutterLineClass.compute([field], (state) => {
    const lines = byLine(state.doc, state.field(field));
    return RangeSet.of(
      lines.map(([from, each]) => new FlaggedLine(`flagged ${toneOf(each)}`).range(from)),
      true,
    );
  });
  return [field, decorations, numbers];
}
