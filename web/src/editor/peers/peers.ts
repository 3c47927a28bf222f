import { EditorView } from '@codemirror/view';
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
  /** What the update that arrived last did to each file. The event that names its author comes straight after. */
  private readonly arrived = new Map<string, Span[]>();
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
        return shown && this.observe(shown.fileId, shown.text);
      }),
    );
  }

  private observe(fileId: string, text: Y.Text | undefined): Cancel {
    const observer = (event: Y.YTextEvent, { origin }: Y.Transaction): void => {
      if (origin !== FROM_LOG) return;
      this.arrived.set(fileId, spansOf(event.delta));
      queueMicrotask(() => this.arrived.clear());
    };
    text?.observe(observer);
    return () => text?.unobserve(observer);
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
    // The editor takes up the file once the signals have settled.
    queueMicrotask(() => {
      const shown = this.editor.shown.peek();
      this.reveal(shown && selection && offsetsOf(selection, shown.text)?.head);
    });
  }

  private reveal(offset: number | undefined): void {
    if (offset !== undefined)
      this.editor.view.dispatch({ effects: EditorView.scrollIntoView(offset, { yMargin: 120 }) });
  }

  private happened(event: ActivityEvent): void {
    if (event.kind !== 'edit' || event.own) return;
    const { people, fileId, view } = this.session;
    const isFollowed = event.by.id === people.following.id.peek();
    if (isFollowed && !event.fileIds.includes(fileId.peek() ?? '')) {
      fileId.value = view.peek().files.find(({ id }) => event.fileIds.includes(id))?.id ?? fileId.peek();
    }
    const open = fileId.peek() ?? '';
    const spans = event.fileIds.includes(open) ? this.arrived.get(open) : undefined;
    this.arrived.clear();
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
