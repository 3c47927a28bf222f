import { EditorState } from '@codemirror/state';
import { EditorView, highlightActiveLine, lineNumbers } from '@codemirror/view';
import type { Findings } from '@crabrix/runtime/analysis';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { highlighting } from '../editor/languages/highlighting.ts';
import { rustLanguage } from '../editor/languages/rust.ts';
import { Dialog } from '../ui/dialog.tsx';

/** A file of a dependency or of the standard library. */
export function SourceDialog({ name, text, firstLine, offset }: NonNullable<Findings['definition']['source']>) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const anchor = Math.min(offset, text.length);
    const view = new EditorView({
      parent: host.current ?? undefined,
      doc: text,
      selection: { anchor },
      scrollTo: EditorView.scrollIntoView(anchor, { y: 'center', x: 'end' }),
      extensions: [
        EditorState.lineSeparator.of('\n'),
        EditorState.readOnly.of(true),
        EditorView.contentAttributes.of({ 'aria-label': 'Source', inputmode: 'none' }),
        lineNumbers({ formatNumber: (line) => String(line + firstLine - 1) }),
        highlightActiveLine(),
        rustLanguage,
        highlighting,
      ],
    });
    view.focus();
    return () => view.destroy();
  }, []);
  return (
    <Dialog title={name} wide>
      <p class="muted">Outside the room, so read-only.</p>
      <div ref={host} class="editor outside-source" />
    </Dialog>
  );
}
