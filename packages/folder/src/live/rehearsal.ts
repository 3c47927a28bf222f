import { changesBetween, draftOperations, draftProject, type FileView, Project } from '@crabrix/project';
import { applyChecked } from '@crabrix/project/yjs';
import { DEFAULT_LIMITS as limits } from '@crabrix/protocol';
import * as Y from 'yjs';
import { following, planIncoming } from '../reconcile/incoming.ts';
import { planOutgoing } from '../reconcile/outgoing.ts';
import type { Base, Sides, Version } from '../reconcile/state.ts';
import { Gate } from './gate.ts';
import { baseOf } from './joining.ts';

const PATH = 'main.rs';
const RECORD = { operationId: '', hash: '', author: { id: '', name: '' }, at: 0 };
/** V8 starts to cache a function's lookups only once it has run about this often. */
const SAVES = 10;

/** Each differs from the one before it by a new line and a changed word. */
function version(save: number): Version {
  const text = `// ${save}\n${'fn kept() {}\n'.repeat(30)}${'fn added() {}\n'.repeat(save)}`;
  return { data: Buffer.from(text), executable: false };
}

/**
 * Takes a few saves from one imaginary folder to another, and gives what arrived. V8 compiles a function at its first
 * call, which would make the first real save several times slower than the rest.
 */
export function rehearse(): Version {
  const project = new Project(new Y.Doc(), limits);
  project.write(draftProject({ name: 'Rehearsal', files: { [PATH]: version(0) } }, limits), RECORD);
  const sides = (base: Base, onDisk: Version): Sides => ({
    bases: new Map([[PATH, base]]),
    departed: new Map(),
    disk: new Map([[PATH, { ...onDisk, state: 'file', byGit: false }]]),
    room: project.view(),
    now: 0,
  });
  const gate = new Gate(() => () => undefined, false);
  let base = baseOf(version(0), (project.view().files[0] as FileView).id);
  for (let save = 1; save <= SAVES; save++) {
    const before = project.view();
    const operations = planOutgoing(sides(base, version(save))).flatMap((change) => change.operations);
    const draft = draftOperations(before, operations, { limits });
    applyChecked(project.doc, project.encode(draft, RECORD, { client: 1, nonce: '' }));
    const paths = changesBetween(before, project.view()).map(({ path }) => path);
    const { passed } = gate.admit(paths, planIncoming(sides(base, base)).changes, project.view(), 0);
    base = following(base, passed[0]?.after ?? base, 0);
  }
  return base;
}
