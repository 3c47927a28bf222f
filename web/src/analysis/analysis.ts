import type { EditorView } from '@codemirror/view';
import type { Runtime } from '@crabrix/runtime';
import {
  AnalysisClient,
  type Analyst,
  cursorAt,
  type Findings,
  type Question,
  Unanswerable,
} from '@crabrix/runtime/analysis';
import { computed, signal } from '@preact/signals';
import { catchUp } from '../editor/binding.ts';
import type { Editor } from '../editor/editor.ts';
import { Explained } from '../explanation.ts';
import type { Session } from '../room/session.ts';

type Kind = Question['kind'];
type Rest<Of extends Kind> = Omit<Extract<Question, { kind: Of }>, 'kind' | 'at'>;

const RANK = { ready: 0, indexing: 1, failed: 2 };
/** An answer that comes later than this would only be in the way. */
const PATIENCE_MS = 2000;

/** Says rust-analyzer's refusal to the person as it is. */
export function explained(error: unknown): never {
  throw error instanceof Unanswerable ? new Explained(error.message) : error;
}

/** The page's client for whoever provides rust-analyzer. */
export class Analysis {
  readonly client: AnalysisClient;
  readonly analyst = signal<Analyst | undefined>(undefined);
  readonly isReady = computed(
    () => this.analyst.value?.state === 'ready' && this.session.connectionState.value.name === 'connected',
  );

  constructor(
    readonly session: Session,
    readonly editor: Editor,
    { controller }: Runtime,
  ) {
    this.client = new AnalysisClient(session.room, controller.rpc);
    const choose = (): void => {
      const [best] = controller.analysts.sort((a, b) => RANK[a.state] - RANK[b.state]);
      if (JSON.stringify(best) !== JSON.stringify(this.analyst.peek())) this.analyst.value = best;
    };
    session.untilClosed(controller.on('change', choose));
    choose();
  }

  /** The question as it stands now, to be put at any later time. */
  question<Of extends Kind>(kind: Of, offset: number, rest?: Rest<Of>): Question & { kind: Of } {
    const at = cursorAt(this.session.live.peek().project, this.editor.shown.peek()?.fileId ?? '', offset);
    return { kind, at, ...rest } as Question & { kind: Of };
  }

  async ask<Asked extends Question>(question: Asked, signal: AbortSignal): Promise<Findings[Asked['kind']]> {
    const analyst = this.analyst.peek();
    if (!analyst) throw new Explained('Nobody here provides rust-analyzer any more.');
    return this.client.ask(analyst, question, signal).catch(explained);
  }

  /** For help that nobody asked for: undefined, and no word to the person, unless it comes soon. */
  async glance<Of extends Kind>(kind: Of, offset: number, ms = PATIENCE_MS): Promise<Findings[Of] | undefined> {
    if (!this.isReady.peek()) return undefined;
    return this.ask(this.question(kind, offset), AbortSignal.timeout(ms)).catch(() => undefined) as Promise<
      Findings[Of]
    >;
  }

  /** The view, with offsets that are those of the shared text. */
  get view(): EditorView {
    catchUp(this.editor.view);
    return this.editor.view;
  }

  offsetOf(fileId: string, position: unknown): number | undefined {
    return this.session.live.peek().project.offset(fileId, position);
  }
}
