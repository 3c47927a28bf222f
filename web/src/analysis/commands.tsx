import { EditorView } from '@codemirror/view';
import type { Place, ProjectChange } from '@crabrix/runtime/analysis';
import { useSignal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { Picker } from '../find/picker.tsx';
import { Prompt, showDialog } from '../ui/dialog.tsx';
import { notify } from '../ui/toasts.tsx';
import { count } from '../wording.ts';
import { type Analysis, explained } from './analysis.ts';
import { typeEdits } from './completion.ts';
import { SourceDialog } from './source-dialog.tsx';

interface ChoiceProps<Item> {
  title: string;
  status: string;
  items: Item[];
  textOf(item: Item): string;
  draw?(item: Item): ComponentChildren;
  choose(item: Item): void;
}

function Choice<Item>({ items, textOf, draw = textOf, ...rest }: ChoiceProps<Item>) {
  const query = useSignal('');
  const shown = items.filter((item) => textOf(item).toLowerCase().includes(query.value.toLowerCase()));
  return <Picker {...rest} placeholder="Narrow the list" query={query} items={shown} draw={draw} />;
}

function jump(analysis: Analysis, { fileId, at }: Place): void {
  const { session, editor } = analysis;
  session.open(fileId);
  editor.whenShown(() => {
    const { view } = analysis;
    const anchor = analysis.offsetOf(fileId, at) ?? 0;
    view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: 'center' }) });
  });
  editor.focus();
}

function showPlaces(analysis: Analysis, title: string, places: Place[], total = places.length): void {
  const nameOf = ({ fileId, line }: Place): string => `${analysis.session.find(fileId)?.path}:${line}`;
  showDialog(
    <Choice
      title={title}
      items={places}
      status={`${total > places.length ? `${places.length} of ` : ''}${count(total, 'place')}`}
      textOf={(place) => `${nameOf(place)} ${place.preview}`}
      draw={(place) => (
        <>
          <span class="muted">{nameOf(place)}</span> <code>{place.preview}</code>
        </>
      )}
      choose={(place) => jump(analysis, place)}
    />,
  );
}

const cursorOf = ({ view }: Analysis): number => view.state.selection.main.head;

export function goToDefinition(analysis: Analysis, offset = cursorOf(analysis)): void {
  const question = analysis.question('definition', offset);
  void analysis.session.waiting.attempt('Go to definition', async (signal) => {
    const { places, source } = await analysis.ask(question, signal);
    if (source) showDialog(<SourceDialog {...source} />);
    else if (places.length > 1) showPlaces(analysis, 'Definitions', places);
    else if (places[0]) jump(analysis, places[0]);
    else notify({ text: 'rust-analyzer knows no definition here.' });
  });
}

export function findReferences(analysis: Analysis): void {
  const question = analysis.question('references', cursorOf(analysis));
  void analysis.session.waiting.attempt('Find references', async (signal) => {
    const { places, total } = await analysis.ask(question, signal);
    if (total > 0) showPlaces(analysis, 'References', places, total);
    else notify({ text: 'rust-analyzer knows no references here.' });
  });
}

async function commit({ client }: Analysis, change: ProjectChange, signal: AbortSignal): Promise<void> {
  const paths = await client.commit(change, signal).catch(explained);
  notify({ text: paths.length === 1 ? `Changed ${paths[0]}.` : `Changed ${count(paths.length, 'file')}.` });
}

export function rename(analysis: Analysis): void {
  const { state } = analysis.view;
  const word = state.wordAt(cursorOf(analysis));
  if (!word) return void notify({ text: 'Put the cursor on the name to change.' });
  const question = analysis.question('rename', word.from + 1, { name: '' });
  showDialog(
    <Prompt
      title="Rename everywhere"
      verb="Rename"
      label="New name"
      initial={state.sliceDoc(word.from, word.to)}
      submit={async (name, signal) => commit(analysis, await analysis.ask({ ...question, name }, signal), signal)}
      done={() => analysis.editor.focus()}
    />,
  );
}

export function quickFix(analysis: Analysis): void {
  const { session, editor } = analysis;
  const { from, to } = analysis.view.state.selection.main;
  const question = analysis.question('fixes', from, { length: to - from });
  const apply = ({ title, change }: { title: string; change: ProjectChange }): void => {
    const [first, ...others] = [...change.edits, ...change.moves, ...change.created];
    const own = others.length === 0 && first && 'fileId' in first && first.fileId === editor.shown.peek()?.fileId;
    void session.waiting.attempt(title, async (signal) =>
      own ? typeEdits(analysis, first.fileId, first.edits) : commit(analysis, change, signal),
    );
    editor.focus();
  };
  void session.waiting.attempt('Quick fix', async (signal) => {
    const fixes = await analysis.ask(question, signal);
    if (fixes.length === 0) return notify({ text: 'rust-analyzer has no fix here.' });
    showDialog(
      <Choice
        title="Quick fix"
        items={fixes}
        status={count(fixes.length, 'choice')}
        textOf={({ title }) => title}
        choose={apply}
      />,
    );
  });
}
