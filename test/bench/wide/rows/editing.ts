import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { SPARES } from '../samples.ts';
import type { Steps } from '../steps.ts';

export async function editing(steps: Steps): Promise<void> {
  const { peer } = steps;
  const { script } = peer;
  const confirm = ({ revision }: any): Promise<void> => peer.confirm(revision);
  const apply = (expectedRevision: string, changes: object, merge = false): Promise<number> =>
    steps.call('apply_changes', { expectedRevision, merge, changes }, confirm);

  await steps.row('apply, exact', () => apply(peer.revision, script.next()));
  await steps.row('apply, merged', async () => {
    const { revision } = peer;
    await peer.edit();
    return apply(revision, script.next(), true);
  });
  await peer.edit();
  await steps.row('diff of one file', () =>
    steps.call('diff', {}, (patch) => assert(patch.includes(script.path), patch)),
  );
  const spares = [...SPARES];
  await steps.row("apply, a file's first edit", () =>
    apply(peer.revision, [{ path: spares.pop(), edits: [{ oldText: '_0(', newText: '_first(' }] }]),
  );

  let path = SPARES[0]!;
  const plan = async () => {
    const operations = [{ kind: 'move', file: { path }, path: `probe/spares/${randomUUID()}.rs` }];
    let planHash: string | undefined;
    const ms = await steps.call('plan_changes', { operations }, (result) => {
      assert.equal(result.files[0].path, operations[0]!.path);
      ({ planHash } = result);
    });
    return { ms, operations, planHash };
  };
  await steps.row('plan a rename', async () => (await plan()).ms);
  await steps.row('apply a rename', async () => {
    const { operations, planHash } = await plan();
    path = operations[0]!.path;
    const input = { operations, planHash, expectedRevision: peer.revision, operationId: randomUUID() };
    return steps.call('apply_operations', input, (result) => confirm(result).then(() => peer.client.read(path)));
  });
  await steps.row('message', () => {
    const heard = peer.next('message');
    return steps.call('apply_changes', { message: 'Hello' }, async () => assert.equal((await heard).text, 'Hello'));
  });
}
