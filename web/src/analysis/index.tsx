import { EditorView } from '@codemirror/view';
import type { Runtime } from '@crabrix/runtime';
import { ArrowRightToLine, Lightbulb, ListTree, PencilLine, ScanSearch } from 'lucide-preact';
import type { Editor } from '../editor/editor.ts';
import { knowingCompletion } from '../editor/languages/rust.ts';
import type { Session } from '../room/session.ts';
import { listenFor, SHORTCUTS } from '../room/shortcuts.ts';
import '../styles/analysis.css';
import { Menu } from '../ui/menu.tsx';
import { notify } from '../ui/toasts.tsx';
import { Analysis } from './analysis.ts';
import { findReferences, goToDefinition, quickFix, rename } from './commands.tsx';
import { completionFrom } from './completion.ts';
import { Problems } from './problems.ts';
import { hovers, signatures } from './tooltips.tsx';

const COMMANDS = [
  ['Go to definition', ArrowRightToLine, goToDefinition],
  ['Find references', ListTree, findReferences],
  ['Rename everywhere', PencilLine, rename],
  ['Quick fix', Lightbulb, quickFix],
] as const;

function Status({ analysis }: { analysis: Analysis }) {
  const analyst = analysis.analyst.value;
  if (!analyst) return null;
  const { name, state, remark } = analyst;
  const trouble = { ready: remark ? ', with a problem' : '', indexing: ', indexing…', failed: ' has stopped' }[state];
  const words = `${name}’s rust-analyzer${trouble}`;
  const explain = () =>
    notify({ text: remark ?? `${words.replace('…', '')}. It serves every editor.`, problem: !!remark });
  return (
    <button type="button" class="analyst" data-state={remark ? 'failed' : state} title={remark} onClick={explain}>
      <ScanSearch />
      <span>{words}</span>
    </button>
  );
}

/** Gives the editor rust-analyzer's help for as long as someone provides it. */
export function openAnalysis(session: Session, editor: Editor, runtime: Runtime): void {
  const analysis = new Analysis(session, editor, runtime);
  const problems = new Problems(analysis);
  const isRust = (fileId = editor.shown.value?.fileId): boolean => !!session.find(fileId)?.path.endsWith('.rs');
  const isUsable = (): boolean => !!analysis.analyst.value && session.canEdit.value && isRust();
  const always = [
    knowingCompletion.of(completionFrom(analysis)),
    hovers(analysis),
    signatures(analysis),
    EditorView.domEventHandlers({
      mousedown(event, view) {
        const offset = (event.ctrlKey || event.metaKey) && isUsable() ? view.posAtCoords(event) : null;
        if (offset !== null) goToDefinition(analysis, offset);
        return offset !== null;
      },
    }),
  ];
  session.untilClosed(
    listenFor(() => Object.fromEntries(COMMANDS.map(([name, , run]) => [name, isUsable() && (() => run(analysis))]))),
  );
  const items = COMMANDS.map(([name, icon, run]) => ({
    label: `${name} (${SHORTCUTS[name]})`,
    icon,
    run: () => run(analysis),
  }));
  editor.analysis.value = {
    extension: (fileId) => (isRust(fileId) ? [always, problems.marksIn(fileId)] : []),
    Status: () => <Status analysis={analysis} />,
    Actions: () => (isUsable() ? <Menu label="Code actions" items={items} /> : null),
  };
}
