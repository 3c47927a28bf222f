// The same steps as scenario.go and scenario.rs. All three print transcript.txt.
import { Crabrix } from 'crabrix';

const SOURCE = `fn main() {
    let line = std::io::stdin().lines().next().unwrap().unwrap();
    println!("{} {}", line.to_uppercase(), 6 * 9);
}
`;
// In JSON this is twice as long.
const LARGE = '"\n'.repeat(32 * 1024);

const refusal = (call) => call.catch((error) => error);

const ada = new Crabrix({ name: 'Ada', allowRun: true });
const room = await ada.create({ name: 'Scenario', files: { 'main.rs': SOURCE } });
console.log(`created ${room.name} with ${room.entryFile}`);

const bo = new Crabrix({ name: 'Bo' });
const joined = await bo.connect(room.link);
console.log(`joined to ${joined.mode} with ${joined.participants.length} people`);

const first = await ada.apply({ expectedRevision: room.revision, changes: [{ path: 'notes.md', text: 'Notes\n' }] });
const fix = {
  expectedRevision: joined.revision,
  changes: [{ path: 'main.rs', edits: [{ oldText: '9', newText: '7' }] }],
};
const stale = await refusal(bo.apply(fix));
const isCurrent = stale.details.revision === first.revision;
console.log(`stale edit: ${stale.code}, retryable ${stale.retryable}, names the current revision ${isCurrent}`);
const [merged] = (await bo.apply({ ...fix, merge: true })).files;
console.log(`merged: ${merged.kind} ${merged.path} +${merged.linesAdded} -${merged.linesRemoved}`);

const operations = [{ kind: 'move', file: { path: 'main.rs' }, path: 'src/main.rs' }];
const plan = await bo.planChanges(operations);
console.log(`planned: ${plan.files[0].kind} ${plan.files[0].from} to ${plan.after.entryFile}`);
const move = { operations, expectedRevision: plan.revision, planHash: plan.planHash, operationId: 'move' };
const moved = await bo.applyOperations(move);
const again = await bo.applyOperations(move);
console.log(`applied: already ${moved.alreadyApplied}, then already ${again.alreadyApplied}`);

const last = await bo.apply({ expectedRevision: moved.revision, changes: [{ path: 'large.txt', text: LARGE }] });
const { text } = await bo.read('large.txt');
console.log(`large file: ${text.length} bytes, intact ${text === LARGE}`);

const missing = await refusal(bo.read('missing.rs'));
console.log(`missing file: ${missing.code}, retryable ${missing.retryable}, has a next step ${!!missing.action}`);

await bo.say('ready');
let { cursor } = room;
for (let message; !message; ) {
  const status = await ada.status({ since: cursor, waitMs: 25_000 });
  message = status.events.find((event) => event.kind === 'message');
  if (message) console.log(`heard ${message.by}: ${message.text}`);
  cursor = status.cursor;
}

let job = await ada.start('self', 'run', last.revision, { stdin: 'hello\n' });
while (!job.outcome) job = await ada.inspect('self', last.revision, job.job, 'status', { waitMs: 25_000 });
const isSame = job.sourceRevision === last.revision;
console.log(`ran that revision ${isSame}, ok ${job.outcome === 'ok'}, exit ${job.exitCode}: ${job.stdout.trim()}`);

await ada.endRoom();
console.log(`after the end: ${(await refusal(ada.status())).code}, ${(await ada.snapshot()).files.length} files kept`);
ada.close();
bo.close();
