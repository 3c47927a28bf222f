import {
  applySplices,
  draftOperations,
  fileAt,
  fileById,
  type Operation,
  type Project,
  type Splice,
} from '@crabrix/project';
import type { Room } from '@crabrix/room';
import type { Analyst } from '../controller/directory.ts';
import type { RpcClient } from '../rpc/client.ts';
import { FINDINGS, type Findings, type ProjectChange, type Question, type SpanEdit } from '../rpc/questions.ts';
import { Unanswerable } from './analyzer.ts';

const SAVE_MS = 5000;
/** These are asked at every key without waiting for a save, since the provider waits for the key that the cursor names. */
const HASTY: Question['kind'][] = ['completions', 'signature'];

/** Edits as splices of a file's text as it is now. Throws if any of them has been typed over. */
export function splicesOf(project: Project, fileId: string, edits: SpanEdit[]): Splice[] {
  const file = fileById(project.view(), fileId);
  let end = 0;
  return edits.map(({ was, text, ...span }) => {
    const [from = -1, to = -1] = [project.offset(fileId, span.from), project.offset(fileId, span.to)];
    if (!file || file.deleted || from < end || to < from || file.text.slice(from, to) !== was) {
      throw new Unanswerable(`${file?.path ?? 'A file'} changed there meanwhile, so nothing was done. Try again.`);
    }
    end = to;
    return { from, to, text };
  });
}

/** An editor's side of analysis. It commits what it accepts by itself, so the provider writes nothing. */
export class AnalysisClient {
  constructor(
    private readonly room: Room,
    private readonly rpc: RpcClient,
  ) {}

  async ask<Asked extends Question>(
    { peer }: Analyst,
    question: Asked,
    signal: AbortSignal,
  ): Promise<Findings[Asked['kind']]> {
    const { room } = this;
    if (!HASTY.includes(question.kind) && !(await room.watch.until(() => !room.hasUnsaved, SAVE_MS, signal))) {
      throw new Unanswerable('Your typing has not reached the room yet.');
    }
    const { finding, refusal } = await this.rpc.call(peer, { type: 'analyze', question }, { signal });
    const checked = FINDINGS[question.kind].safeParse(finding);
    if (refusal !== undefined || !checked.success) throw new Unanswerable(refusal ?? 'The answer could not be read.');
    return checked.data as Findings[Asked['kind']];
  }

  /** As one commit. Gives the paths that it changed. */
  async commit({ edits, moves, created }: ProjectChange, signal: AbortSignal): Promise<string[]> {
    const { room } = this;
    const { draft } = await room.commit({
      merge: true,
      signal,
      draft(view) {
        const operations: Operation[] = edits.map(({ fileId, edits }) => {
          const splices = splicesOf(room.project, fileId, edits);
          return {
            kind: 'write',
            file: { id: fileId },
            text: applySplices(fileById(view, fileId)?.text ?? '', splices),
          };
        });
        for (const { from, to } of moves) {
          operations.push(
            fileAt(view, from) ? { kind: 'move', file: { path: from }, path: to } : { kind: 'moveFolder', from, to },
          );
        }
        for (const file of created) operations.push({ kind: 'create', ...file });
        return draftOperations(view, operations, { limits: room.limits });
      },
    });
    return draft?.files.map(({ path }) => path) ?? [];
  }
}
