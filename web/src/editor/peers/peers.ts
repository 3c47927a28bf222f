import { EditorView } from '@codemirror/view';
import type { FileView } from '@crabrix/project';
import type { Cancel } from '@crabrix/protocol';
import { type ActivityEvent, FROM_LOG, offsetsOf } from '@crabrix/room';
import { effect, untracked } from '@preact/signals';
import type * as Y from 'yjs';
import type { Session } from '../../room/session.ts';
import { isBehind } from '../binding.ts';
import type { Editor } from '../editor.ts';
import { cursorsMoved } from './cursors.ts';
import { FLASH_MS, flash, type Span, spansOf } from './flash.ts';

/** Shows in the editor what others do: moves their cursors, lights up their commits, and follows one of them. */
export class Peers {
  /** What the update that arrived last did to the open file. The event that names its author comes straight after. */
  private arrived: Span[] | undefined;
  private frame: number | undefined;
  private flashTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly session: Session,
    private readonly editor: Editor,
  ) {
    const { room, people } = session;
    session.untilClosed(
      () => clearTimeout(this.flashTimer),
      room.on('connectionState', () => this.redraw()),
      room.presence.on('leave', () => this.redraw()),
      room.presence.on('state', ({ participant }) => {
        if (participant.id === people.following.id.peek()) this.follow(participant.id);
        this.redraw();
      }),
      room.activity.on('event', (event) => this.happened(event)),
      effect(() => {
        const id = people.following.id.value;
        if (id) untracked(() => this.follow(id));
      }),
      effect(() => {
        const shown = editor.shown.value;
        return shown && this.observe(shown.text);
      }),
    );
  }

  private observe(text: Y.Text): Cancel {
    const observer = (event: Y.YTextEvent, { origin }: Y.Transaction): void => {
      if (origin !== FROM_LOG) return;
      this.arrived = spansOf(event.delta);
      queueMicrotask(() => (this.arrived = undefined));
    };
    text.observe(observer);
    return () => text.unobserve(observer);
  }

  private redraw(): void {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = undefined;
      this.editor.view.dispatch({ effects: cursorsMoved.of(null) });
    });
  }

  private follow(id: string): void {
    const { fileId, selection } = this.session.room.presence.get(id) ?? {};
    if (!this.session.find(fileId)) return;
    this.session.fileId.value = fileId;
    this.editor.whenShown(() => {
      const shown = this.editor.shown.peek();
      this.reveal(shown && selection && offsetsOf(selection, shown.text)?.head);
    });
  }

  /** A file that is not open has no text here to watch, so its two versions are compared. */
  private async followInto(before: FileView | undefined, after: FileView): Promise<void> {
    const { room, fileId } = this.session;
    fileId.value = after.id;
    if (!before || before.binary || after.binary) return;
    await room.load([before, after]);
    const [was, is] = [before.text, after.text];
    let offset = 0;
    while (offset < is.length && was[offset] === is[offset]) offset++;
    if (fileId.peek() === after.id && was !== is) this.editor.whenShown(() => this.reveal(offset));
  }

  private reveal(offset: number | undefined): void {
    if (offset === undefined) return;
    const { view } = this.editor;
    view.dispatch({ effects: EditorView.scrollIntoView(Math.min(offset, view.state.doc.length), { yMargin: 120 }) });
  }

  private happened(event: ActivityEvent): void {
    if (event.kind !== 'edit' || event.own) return;
    const { people, fileId } = this.session;
    const isFollowed = event.by.id === people.following.id.peek();
    const isHere = event.fileIds.includes(fileId.peek() ?? '');
    const spans = isHere ? this.arrived : undefined;
    this.arrived = undefined;
    if (isFollowed && !isHere) {
      const { before, after } = event.changes.find((change) => change.after?.deleted === false) ?? {};
      if (after) this.followInto(before, after).catch(() => {});
    }
    if (!spans || isBehind(this.editor.view)) return;
    if (isFollowed) this.reveal(spans[0]?.[0]);
    if (event.typing) return;
    const light = (spans: Span[]): void =>
      this.editor.view.dispatch({ effects: flash.of({ spans, hue: people.hue(event.by.id) }) });
    light(spans);
    clearTimeout(this.flashTimer);
    this.flashTimer = setTimeout(() => light([]), FLASH_MS);
  }
}
