import type { Crabrix } from '@crabrix/sdk';

type Argument =
  | 'protocol'
  | 'link'
  | 'mode'
  | 'locked'
  | 'participantId'
  | 'text'
  | 'hash'
  | 'pattern'
  | 'id'
  | 'path'
  | 'match'
  | 'anchor'
  | 'head'
  | 'expectedRevision'
  | 'operations'
  | 'target'
  | 'sourceRevision'
  | 'job'
  | 'operation';

/** Not yet checked: the library does that. It also holds the call's `signal`. */
export type Input = Record<Argument | 'signal', never>;

const onJob = (crabrix: Crabrix, input: Input) =>
  crabrix.job(input.target, input.sourceRevision, input.job, input.operation, input);

/** What Go and Rust can ask of the library. Where there is a tool for it, a call has that tool's name and arguments. */
export const CALLS = new Map<string | undefined, (crabrix: Crabrix, input: Input) => Promise<unknown>>(
  Object.entries({
    create: (crabrix, input) => crabrix.create(input as never),
    connect: (crabrix, input) => crabrix.connect(input.link, input),
    handoff: (crabrix, { mode }) => crabrix.share(mode),
    lock: (crabrix, { locked }) => crabrix.lock(locked),
    remove: (crabrix, { participantId }) => crabrix.remove(participantId),
    ask: (crabrix, { text }) => crabrix.ask(text),
    disconnect: (crabrix) => crabrix.disconnect(),
    end_room: (crabrix) => crabrix.endRoom(),
    status: (crabrix, input) => crabrix.status(input),
    snapshot: (crabrix, input) => crabrix.snapshot(input),
    search: (crabrix, input) => crabrix.search(input.pattern, input),
    read_file: (crabrix, input) => (input.id ? crabrix.readById(input.id, input) : crabrix.read(input.path, input)),
    apply_changes: (crabrix, input) => crabrix.apply(input),
    select: (crabrix, { path, match, anchor, head, expectedRevision }) =>
      match ? crabrix.selectMatch(path, match) : crabrix.select(path, anchor, head, expectedRevision),
    plan_changes: (crabrix, { operations }) => crabrix.planChanges(operations),
    apply_operations: (crabrix, input) => crabrix.applyOperations(input as never),
    sync_folder: (crabrix) => crabrix.syncFolder(),
    held_files: (crabrix) => crabrix.heldFiles(),
    accept_held: (crabrix, { path, hash }) => crabrix.acceptHeld(path, hash),
    reject_held: (crabrix, { path, hash }) => crabrix.rejectHeld(path, hash),
    reread_save: (crabrix, { path }) => crabrix.rereadSave(path),
    runtime_clients: (crabrix) => crabrix.runtimeClients(),
    runtime_request: (crabrix, input) => crabrix.requestRuntime(input.target, input.operations, input),
    runtime_start: (crabrix, input) => crabrix.start(input.target, input.operation, input.sourceRevision, input),
    runtime_inspect: onJob,
    runtime_control: onJob,
  } satisfies Record<string, (crabrix: Crabrix, input: Input) => Promise<unknown>>),
);

/** Go's empty string and Rust's `None` stand for an argument that was not given. */
export function withoutBlanks(input: Record<string, unknown> | null | undefined): Input {
  return Object.fromEntries(Object.entries(input ?? {}).filter(([, value]) => (value ?? '') !== '')) as Input;
}
