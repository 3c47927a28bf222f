import { Compartment, EditorState, type Extension, type StateEffect, type Text } from '@codemirror/state';
import { drawSelection, EditorView, keymap, type ViewUpdate } from '@codemirror/view';
import type { FileView } from '@crabrix/project';
import { OwnUndo } from '@crabrix/project/yjs';
import { type LiveDocument, offsetsOf, type Selection, selectionIn } from '@crabrix/room';
import { computed, effect, signal, untracked } from '@preact/signals';
import type { FunctionComponent } from 'preact';
import { ySyncAnnotation, yUndoManagerKeymap } from 'y-codemirror.next';
import type * as Y from 'yjs';
import { OnDemand } from '../on-demand.ts';
import { keys } from '../preferences.ts';
import type { Session } from '../room/session.ts';
import { report } from '../ui/toasts.tsx';
import { basics } from './basics.ts';
import { binding, COMPOSITION_POLL_MS, catchUp } from './binding.ts';
import { extraCursors } from './extra-cursors.ts';
import { guard, mayGrow } from './guard.ts';
import { languageOf } from './languages/index.ts';
import { cursors } from './peers/cursors.ts';
import { flashes } from './peers/flash.ts';
import { adoptEditorStyles } from './style-sheet.ts';
import { ownUndo } from './undo.ts';

/** What is kept of a file while another is open, or while its document is replaced. */
interface Memory {
  selection?: Selection;
  scroll?: StateEffect<unknown>;
}

/** What rust-analyzer adds, once someone has provided it. */
interface AnalysisParts {
  extension(fileId: string): Extension;
  Status: FunctionComponent;
  Actions: FunctionComponent;
}

const vimKeys = signal<Extension>([]);

const search = new OnDemand(() => import('./search.ts'));

function loadVim(): void {
  import('./vim.ts').then((loaded) => (vimKeys.value = loaded.vimKeys), report);
}

/** While text changes, the status bar catches up this often. Drawing it at each key takes a tenth of the key's time. */
const POSITION_MS = 300;

const MODIFIERS = ['Shift', 'Control', 'Alt', 'Meta'];

/** One CodeMirror view, bound to whichever file the session has open. */
export class Editor {
  readonly view: EditorView;
  readonly position = signal('Ln 1, Col 1');
  /** What running adds to a file: breakpoints and diagnostics. */
  readonly additions = signal<(fileId: string) => Extension>(() => []);
  readonly analysis = signal<AnalysisParts | undefined>(undefined);
  /** The file in `view`, set once it is there. */
  readonly shown = signal<{ fileId: string; text: Y.Text } | undefined>(undefined);
  private readonly memories = new Map<string, Memory>();
  private readonly undoManagers = new WeakMap<Y.Text, OwnUndo>();
  private readonly settings = new Compartment();
  private deferred: { fileId: string | undefined; work(): void }[] = [];
  private announced = '';
  private positioning: ReturnType<typeof setTimeout> | undefined;
  private reconfiguring: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly session: Session) {
    adoptEditorStyles();
    this.view = new EditorView();
    const find = (): boolean => {
      this.search();
      return true;
    };
    const path = computed(() => session.file.value?.path ?? '');
    const settings = computed((): Extension => {
      const canEdit = session.canEdit.value;
      return [
        keys.value === 'vim' ? vimKeys.value : [],
        // The browser shows no caret in text that cannot be edited, and Vim hides the browser's selection.
        canEdit && keys.value !== 'vim' ? extraCursors : drawSelection(),
        canEdit ? keymap.of(yUndoManagerKeymap) : [],
        search.loaded.value?.searching ?? [],
        keymap.of([{ key: 'Mod-f', run: find }]),
        EditorState.readOnly.of(!canEdit),
        EditorView.editable.of(canEdit),
        EditorView.contentAttributes.of({ 'aria-label': 'Code', tabindex: '0' }),
        languageOf(path.value),
        this.additions.value(session.fileId.value ?? ''),
        this.analysis.value?.extension(session.fileId.value ?? '') ?? [],
      ];
    });
    session.untilClosed(
      () => clearTimeout(this.reconfiguring),
      () => clearTimeout(this.positioning),
      () => this.view.destroy(),
      effect(() => {
        if (keys.value === 'vim') loadVim();
      }),
      effect(() => {
        const [live, file, extension] = [session.live.value, session.file.value, settings.value];
        // Read only so that this effect runs again once the content has arrived.
        session.content.state.value;
        untracked(() => this.show(live, file, extension));
      }),
    );
  }

  /** Opens a file and puts the cursor on a line, both from 1. The column counts code points, as rustc does. */
  goTo(path: string, line: number, column = 1): void {
    this.reveal(path, line, column, 'center');
    this.focus();
  }

  /** The same, leaving the focus where it is. */
  reveal(path: string, line: number, column = 1, y: 'center' | 'nearest' = 'nearest'): void {
    const file = this.session.at(path);
    if (!file) return;
    this.session.open(file.id);
    this.whenShown(() => {
      const anchor = offsetAt(this.view.state.doc, line, column);
      this.view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y, yMargin: 60 }) });
    });
  }

  /** Runs `work` once the open file's text is in the view, unless another file is opened first. */
  whenShown(work: () => void): void {
    const fileId = this.session.fileId.peek();
    if (fileId && fileId === this.shown.peek()?.fileId) work();
    else this.deferred.push({ fileId, work });
  }

  search(): void {
    search.use(({ openSearchPanel }) => openSearchPanel(this.view));
  }

  /** After the next frame, by when its pane is shown. A touch screen is spared the keyboard. */
  focus(): void {
    if (matchMedia('(pointer: coarse)').matches) return;
    const before = document.activeElement;
    // By the time that a file has been fetched, the person may be typing elsewhere.
    const take = (): void => {
      if (document.activeElement === before || document.activeElement === document.body) this.view.focus();
    };
    this.whenShown(() => {
      take();
      requestAnimationFrame(() => this.view.hasFocus || take());
    });
  }

  /** New settings redraw the lines, which would break a composition, so they wait for its end. */
  private reconfigure(settings: Extension): void {
    const { view } = this;
    if (this.settings.get(view.state) === settings) return;
    if (view.compositionStarted) this.reconfiguring = setTimeout(() => this.reconfigure(settings), COMPOSITION_POLL_MS);
    else {
      catchUp(view);
      view.dispatch({ effects: this.settings.reconfigure(settings) });
    }
  }

  private show(live: LiveDocument, file: FileView | undefined, settings: Extension): void {
    const { view } = this;
    clearTimeout(this.reconfiguring);
    const fileId = file?.id;
    const text = file?.loaded ? live.open(file.id) : undefined;
    this.deferred = this.deferred.filter((waiting) => waiting.fileId === fileId);
    const before = this.shown.value;
    if (text && text === before?.text) {
      this.reconfigure(settings);
      return;
    }
    catchUp(view);
    if (before) this.memoryOf(before.fileId).scroll = view.scrollSnapshot();
    if (!text || !fileId) {
      view.setState(EditorState.create());
      this.shown.value = undefined;
      this.showPosition();
      if (fileId) this.announce(fileId, undefined);
      return;
    }
    const { selection, scroll } = this.memoryOf(fileId);
    const undoManager = this.undoManagers.get(text) ?? new OwnUndo(text, (growth) => mayGrow(live, fileId, growth));
    this.undoManagers.set(text, undoManager);
    undoManager.stopCapturing();
    const { following } = this.session.people;
    const extensions = [
      this.settings.of(settings),
      basics,
      guard(live, fileId),
      binding(text, undoManager),
      ownUndo.of(undoManager),
      cursors(this.session, fileId, text),
      flashes,
      // Not a change of selection: the browser makes those by itself when lines are redrawn.
      EditorView.domEventObservers({
        mousedown: () => following.interrupt(),
        keydown: ({ key }) => void (MODIFIERS.includes(key) || following.interrupt()),
      }),
      EditorView.updateListener.of((update) => this.updated(update)),
    ];
    view.setState(
      EditorState.create({ doc: text.toString(), selection: selection && offsetsOf(selection, text), extensions }),
    );
    this.shown.value = { fileId, text };
    view.dispatch({ effects: scroll ?? EditorView.scrollIntoView(0) });
    this.showPosition();
    this.announce(fileId, selection);
    for (const { work } of this.deferred.splice(0)) work();
  }

  private memoryOf(fileId: string): Memory {
    const memory = this.memories.get(fileId) ?? {};
    this.memories.set(fileId, memory);
    return memory;
  }

  private updated({ selectionSet, docChanged, transactions }: ViewUpdate): void {
    const isPeers = transactions.some((transaction) => transaction.annotation(ySyncAnnotation));
    const isSearch = transactions.some((transaction) => transaction.isUserEvent('select.search'));
    if ((docChanged && !isPeers) || isSearch) this.session.people.following.interrupt();
    if (selectionSet || (docChanged && !isPeers)) this.cursorMoved();
    if (docChanged) this.positioning ??= setTimeout(() => this.showPosition(), POSITION_MS);
    else if (selectionSet) this.showPosition();
  }

  private cursorMoved(): void {
    const shown = this.shown.peek();
    if (!shown) return;
    const { anchor, head } = this.view.state.selection.main;
    const selection = selectionIn(shown.text, anchor, head);
    this.memoryOf(shown.fileId).selection = selection;
    this.announce(shown.fileId, selection);
  }

  /** There is no selection in a file until the person has put the cursor somewhere. */
  private announce(fileId: string, selection: Selection | undefined): void {
    const { room } = this.session;
    // A position names the character after it, so plain typing announces nothing. Fifty viewers' carets would be noise.
    const presence = { fileId, selection: room.link.mode === 'edit' ? selection : undefined };
    const announced = JSON.stringify(presence);
    if (announced !== this.announced) room.presence.set(presence);
    this.announced = announced;
  }

  private showPosition(): void {
    clearTimeout(this.positioning);
    this.positioning = undefined;
    const { doc, selection } = this.view.state;
    const line = doc.lineAt(selection.main.head);
    this.position.value = `Ln ${line.number}, Col ${selection.main.head - line.from + 1}`;
  }
}

/** The nearest offset to a line and a column of code points, both from 1. */
export function offsetAt(doc: Text, line: number, column: number): number {
  const { from, text } = doc.line(Math.max(1, Math.min(line, doc.lines)));
  return from + [...text].slice(0, Math.max(0, column - 1)).join('').length;
}
