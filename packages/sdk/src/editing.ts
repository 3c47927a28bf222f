import {
  type Change,
  checkMessage,
  diffViews,
  draftChanges,
  draftOperations,
  type Operation,
  operationsHash,
  planHash,
} from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import type { Committed } from '@crabrix/room';
import type * as z from 'zod';
import { type applyArguments, OPERATION_FIELDS, type operationsArguments, type planArguments } from './arguments.ts';
import type { Applied, OperationsApplied, Plan } from './types.ts';
import type { Visit } from './visit.ts';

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

function applied(visit: Visit, { draft, before, after }: Committed, expectedRevision?: string): Applied {
  const base = expectedRevision && expectedRevision !== before.revision && visit.revisions.recall(expectedRevision);
  return {
    revision: visit.handOut(after).revision,
    changed: !!draft?.changed,
    files: draft?.files ?? [],
    normalized: draft?.normalized ?? [],
    ...(draft && base && { diff: diffViews(base, before) }),
  };
}

export async function apply(
  visit: Visit,
  request: z.output<typeof applyArguments>,
  signal?: AbortSignal,
): Promise<Applied> {
  const { room } = visit;
  const { expectedRevision, merge = false, message, entryFile, name, edition } = request;
  const changes = (request.changes ?? []) as Change[];
  const changesProject = changes.length > 0 || !!(entryFile ?? name ?? edition);
  if (!changesProject && message) return applied(visit, await room.say(message, signal));
  if (!expectedRevision) {
    throw new CrabrixError('INVALID_ARGUMENT', 'expectedRevision is needed, unless a message is all you send.', {
      action: 'Pass the revision from your last status, read or change.',
    });
  }
  const committed = await room.commit({
    merge,
    signal,
    message: message && checkMessage(message),
    draft(view) {
      const base = visit.revisions.base(view, expectedRevision, merge);
      return draftChanges(view, { changes, entryFile, name, edition }, { limits: room.limits, base });
    },
  });
  return applied(visit, committed, expectedRevision);
}

export function plan(visit: Visit, given: GivenOperations): Plan {
  const operations = operationsFrom(given);
  const view = visit.handOut();
  const { changed, files, normalized, after } = draftOperations(view, operations, { limits: visit.room.limits });
  return { revision: view.revision, planHash: planHash(view.revision, operations), changed, files, normalized, after };
}

export async function applyOperations(
  visit: Visit,
  request: z.output<typeof operationsArguments>,
  signal?: AbortSignal,
): Promise<OperationsApplied> {
  const { room } = visit;
  const { expectedRevision, operationId, merge = false, message } = request;
  const operations = operationsFrom(request.operations);
  const committed = await room.commit({
    merge,
    signal,
    message: message && checkMessage(message),
    once: { operationId, hash: operationsHash(operations) },
    draft(view) {
      const base = visit.revisions.base(view, expectedRevision, merge);
      if (planHash(expectedRevision, operations) !== request.planHash) {
        throw new CrabrixError('PLAN_CHANGED', 'planHash is not that of these operations at this revision.');
      }
      return draftOperations(view, operations, { limits: room.limits, base });
    },
  });
  return { ...applied(visit, committed, expectedRevision), alreadyApplied: !committed.draft };
}
