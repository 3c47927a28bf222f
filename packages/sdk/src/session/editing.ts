import {
  type Change,
  checkMessage,
  type Draft,
  draftChanges,
  draftOperations,
  NotLoaded,
  type Operation,
  type Outline,
  operationsHash,
  planHash,
} from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import type { Committed } from '@crabrix/room';
import type * as z from 'zod';
import {
  type applyArguments,
  OPERATION_FIELDS,
  type operationsArguments,
  type planArguments,
} from '../arguments/rooms.ts';
import { Budget } from '../reading/budget.ts';
import type { Applied, CallOptions, OperationsApplied, Plan } from '../types/rooms.ts';
import type { RoomSession } from './session.ts';

/** The characters of a brief result that one list may take. */
const LIST_SHARE = 4000;

type GivenOperations = z.output<typeof planArguments>['operations'];

/** Keeps only the fields of each kind, so that padding changes neither the meaning nor the hash. */
function operationsFrom(given: GivenOperations): Operation[] {
  return given.map((operation) => {
    const fields = OPERATION_FIELDS[operation.kind].flat().filter((field) => operation[field] != null);
    return {
      kind: operation.kind,
      ...Object.fromEntries(fields.map((field) => [field, operation[field]])),
    } as Operation;
  });
}

/** The new revision holds others' changes too, which a caller who was not shown them would go on to overwrite. */
async function applied(
  session: RoomSession,
  { draft, before, after }: Committed,
  known: string | undefined,
  brief: boolean | undefined,
): Promise<Applied> {
  const diff = draft && known && known !== before.revision && (await session.diffSince(known, before));
  const budget = Budget.for(brief, before, after);
  return {
    revision: session.handOut(after).revision,
    ...changesOf(draft, budget),
    ...(diff && { diff: budget?.clipDiff(diff, budget.left) ?? diff }),
  };
}

function changesOf(draft: Draft | undefined, budget: Budget | undefined): Omit<Applied, 'revision'> {
  const { changed = false, files: all = [], normalized = [] } = draft ?? {};
  const files = budget?.take(all, LIST_SHARE) ?? all;
  const more = files.length < all.length && { moreFiles: all.length - files.length };
  return { changed, files, ...more, normalized: budget?.take(normalized, LIST_SHARE / 2) ?? normalized };
}

/** A conflict's usual next step, a new `expectedRevision` or a merge, suits `apply` alone. */
export function onConflict<T>(action: string, task: () => T): T {
  try {
    return task();
  } catch (error) {
    if (!(error instanceof CrabrixError) || error.code !== 'REVISION_CONFLICT') throw error;
    throw new CrabrixError(error.code, error.message, { action, details: error.details });
  }
}

export async function apply(
  session: RoomSession,
  request: z.output<typeof applyArguments>,
  { signal, brief }: CallOptions,
): Promise<Applied> {
  const { room } = session;
  const { expectedRevision, merge = false, message, entryFile, name, edition } = request;
  const changes = (request.changes ?? []) as Change[];
  const changesProject = changes.length > 0 || !!(entryFile ?? name ?? edition);
  if (!changesProject && message) {
    const known = expectedRevision ?? session.lastRevision;
    return applied(session, await room.say(message, signal), known, brief);
  }
  if (!expectedRevision) {
    throw new CrabrixError(
      'INVALID_ARGUMENT',
      changesProject ? 'A change needs expectedRevision.' : 'There is no change and no message.',
      {
        action: 'Give changes with the revision of your last read or edit as expectedRevision, or a message alone.',
      },
    );
  }
  // Merged edits need the newest text, not that revision, which never comes if it is from before this session.
  const needsNoBase = merge && changes.every(({ edits }) => edits?.length);
  if (needsNoBase && !session.knows(expectedRevision)) await room.refresh();
  else await session.catchUp(expectedRevision, signal);
  // For the diff in the conflict that is about to follow.
  if (!merge) await session.recall(expectedRevision, room.view());
  const committed = await room.commit({
    merge,
    signal,
    message: message && checkMessage(message),
    draft(view) {
      const base = session.revisions.base(view, expectedRevision, merge);
      return draftChanges(view, { changes, entryFile, name, edition }, { limits: room.limits, base });
    },
  });
  return applied(session, committed, expectedRevision, brief);
}

export async function plan(session: RoomSession, given: GivenOperations, options: CallOptions): Promise<Plan> {
  const { room } = session;
  const operations = operationsFrom(given);
  const view = session.handOut();
  let draft: Draft;
  try {
    draft = draftOperations(view, operations, { limits: room.limits });
  } catch (error) {
    if (!(error instanceof NotLoaded)) throw error;
    await room.load(error.contents, options);
    return plan(session, given, options);
  }
  const budget = Budget.for(options.brief, view);
  const changes = changesOf(draft, budget);
  const after = budget ? briefOutline(draft, budget) : draft.after;
  return { revision: view.revision, planHash: planHash(view.revision, operations), ...changes, after };
}

function briefOutline({ after, files }: Draft, budget: Budget): Outline {
  const paths = new Set(files.map(({ path }) => path));
  const changed = (rows: Outline['files']) =>
    budget.take(
      rows.filter(({ path }) => paths.has(path)),
      LIST_SHARE,
    );
  const blocked = budget.take(after.blocked, LIST_SHARE);
  return { ...after, files: changed(after.files), recovery: changed(after.recovery), blocked };
}

export async function applyOperations(
  session: RoomSession,
  request: z.output<typeof operationsArguments>,
  { signal, brief }: CallOptions,
): Promise<OperationsApplied> {
  const { room } = session;
  const { expectedRevision, operationId, merge = false, message } = request;
  const operations = operationsFrom(request.operations);
  const planAgain = 'plan the operations again and use the new revision and planHash.';
  const action = merge ? `Allow for the diff, then ${planAgain}` : `Call again with merge: true, or ${planAgain}`;
  await session.catchUp(expectedRevision, signal);
  const committed = await room.commit({
    merge,
    signal,
    message: message && checkMessage(message),
    once: { operationId, hash: operationsHash(operations) },
    draft: (view) =>
      onConflict(action, () => {
        const base = session.revisions.base(view, expectedRevision, merge);
        if (planHash(expectedRevision, operations) !== request.planHash) {
          throw new CrabrixError('PLAN_CHANGED', 'planHash is not that of these operations at this revision.');
        }
        return draftOperations(view, operations, { limits: room.limits, base });
      }),
  });
  return { ...(await applied(session, committed, expectedRevision, brief)), alreadyApplied: !committed.draft };
}
