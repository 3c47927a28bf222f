import type { Change, Operation } from '@crabrix/sdk';
import { applyArguments, operationsArguments, planArguments } from '@crabrix/sdk/arguments';
import { changesText, lines, withAction } from '../text.ts';
import { defineTool } from '../tool.ts';

export const applyChanges = defineTool({
  name: 'crabrix_apply_changes',
  description:
    'Edit, create, move or delete files, all or nothing. Give each change one of edits (preferred), text, moveTo or delete. Set merge: true when others may be typing. To chat, send message alone. Next: use the returned revision for your next edit or run.',
  input: applyArguments,
  effect: 'overwrites',
  untrusted: true,
  run: (crabrix, input, { signal, brief }) =>
    crabrix.apply({ ...input, changes: input.changes as Change[], signal, brief }),
  text: (result) =>
    lines(`revision ${result.revision}`, result.changed ? 'Applied.' : 'Done; no file changed.', changesText(result)),
});

export const planChanges = defineTool({
  name: 'crabrix_plan_changes',
  description:
    'Preview file operations; changes nothing. Kinds: create {path, text?}, copy {file, path}, write {file, text}, move {file, path}, moveFolder {from, to}, delete {file}, deleteFolder {path}, restore {id, path?}, purge {id}, setEntry {file}, setEdition {edition}, setName {name}. file is {path} or {id}. Next: crabrix_apply_operations.',
  input: planArguments,
  effect: 'reads',
  untrusted: true,
  async run(crabrix, { operations }, { signal, brief }) {
    const plan = await crabrix.planChanges(operations as Operation[], { signal, brief });
    const next = 'Nothing has changed yet. Next: crabrix_apply_operations.';
    return withAction(plan, plan.changed ? next : 'These operations would change nothing.');
  },
  text: (plan) => {
    const { name, edition, entryFile, files, recovery, blocked } = plan.after;
    const paths = (rows: readonly { path: string }[]): string => rows.map(({ path }) => path).join(', ') || 'none';
    return lines(
      `revision ${plan.revision}`,
      `planHash ${plan.planHash}`,
      plan.action,
      changesText(
        plan,
        `afterwards: ${name} (edition ${edition}, entry ${entryFile ?? 'none'}); files: ${paths(files)}; recovery: ${paths(recovery)}`,
        ...blocked.map(({ message }) => `could not run: ${message}`),
      ),
    );
  },
});

export const applyOperations = defineTool({
  name: 'crabrix_apply_operations',
  description:
    'Apply the operations you passed to crabrix_plan_changes, all or nothing. If the outcome is unknown, call again with the same operationId: a repeat is recognised. Next: use the returned revision.',
  input: operationsArguments,
  effect: 'overwrites',
  idempotent: true,
  untrusted: true,
  run: (crabrix, input, { signal, brief }) =>
    crabrix.applyOperations({ ...input, operations: input.operations as Operation[], signal, brief }),
  text: (result) =>
    lines(
      `revision ${result.revision}`,
      result.alreadyApplied
        ? 'Already applied earlier; nothing changed now.'
        : result.changed
          ? 'Applied.'
          : 'Nothing to change.',
      changesText(result),
    ),
});
