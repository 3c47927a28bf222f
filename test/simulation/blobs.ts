import type { FileBlob } from '@crabrix/project';
import { keysOf, Tags } from '@crabrix/protocol';
import type { Actor } from './actor.ts';
import type { Run } from './run.ts';
import { noteBlob } from './world.ts';

/** Long enough for the editors to upload what a restored room lacks, and to drop what was purged. */
const TIDY_MS = 3000;

/** Mixed line ends keep even a small text out of the update itself. */
export function upload(actor: Actor, run: Run) {
  const name = run.newName();
  const data = run.world.dice.chance(0.5)
    ? noteBlob(new TextEncoder().encode(`|\r\n${name}\n`))
    : Uint8Array.of(0, ...run.world.dice.bytes(20));
  actor.attempt(actor.room!.operate([{ kind: 'create', path: `${name}.dat`, data }]));
}

/** Purges an uploaded file, which others may be typing in, or replaces a binary one. */
export function discard(actor: Actor, run: Run) {
  const room = actor.room!;
  const { dice } = run.world;
  const uploads = room.view().files.filter(({ path }) => path.endsWith('.dat'));
  if (uploads.length === 0) return;
  const { id, blob, binary } = dice.pick(uploads);
  const replace = [{ kind: 'write' as const, file: { id }, data: Uint8Array.of(0, ...dice.bytes(20)) }];
  const purge = [
    { kind: 'delete' as const, file: { id } },
    { kind: 'purge' as const, id },
  ];
  const purges = !binary || dice.chance(0.5);
  if (purges) run.doom(id);
  if (!binary) for (const editor of run.present('edit')) if (dice.chance(0.5)) editor.type(id);
  const done = room.operate(purges ? purge : replace).then(() => purges && run.purged.push({ by: actor, blob: blob! }));
  actor.attempt(done, /FILE_NOT_FOUND/);
}

/** Every editor types in one file that nobody has edited yet. */
export function firstEdits(run: Run) {
  const editors = run.present('edit');
  const room = editors[0]?.room;
  const file = room?.view().files.find(({ id, binary }) => !binary && !room.project.text(id));
  if (!file) return;
  if (editors.filter((actor) => actor.type(file.id)).length > 1) run.ledger.counts.racingSeeds++;
}

/** A newcomer can fetch all that the store was given or a surviving editor holds, and nothing that was purged is left. */
export async function checkBlobs(run: Run, newcomer: Actor) {
  const { time } = run.world;
  const room = newcomer.room!;
  const wasRestored = run.ledger.counts.restores > 0;
  if (wasRestored && run.mayOutgrow) return;
  if (wasRestored || run.purged.length > 0) await time.pass(TIDY_MS);
  const holders = run.present('edit').filter(({ isSaved }) => isSaved);
  const isHeld = (blob: FileBlob) =>
    holders.some(({ room }) =>
      room!.project.blobsOf(blob.fileId).some(({ name, loaded }) => loaded && name === blob.name),
    );
  const blobs = room.view().files.flatMap(({ id }) => room.project.blobsOf(id));
  const owed = blobs.filter((blob) => !wasRestored || isHeld(blob));
  run.ledger.counts.missingBlobs += blobs.length - owed.length;
  await time.finish(room.load(owed)).catch((error) => run.isExpiring() || run.broken(`Content was lost: ${error}`));

  const purged = run.purged.filter(({ by }) => !wasRestored && holders.includes(by));
  if (purged.length === 0) return;
  const tags = await Tags.for((await keysOf(run.links.view)).contentKey);
  const ids = purged.map(({ blob }) => tags.blobId(blob.name, 0));
  const lacked = await time.finish(run.world.relay!.store.lackedBlobs(room.link.roomId, ids));
  if (Array.isArray(lacked) && lacked.length < ids.length) run.broken('A purged blob is still in the store.');
}
