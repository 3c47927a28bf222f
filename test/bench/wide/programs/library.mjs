import { createInterface } from 'node:readline';
import { Crabrix } from 'crabrix';

const relay = process.argv[2];
const client = new Crabrix({ ...(relay === '--public' ? { public: true } : { relay }), allowRun: true });
const WAIT = { waitMs: 25_000 };

async function atRest(job) {
  if (job.outcome || job.state === 'paused' || (job.interactive && job.state === 'running')) return job;
  return atRest(await client.inspect('self', job.sourceRevision, job.job, 'status', WAIT));
}

const calls = {
  create: (input) => client.create(input),
  connect: ({ link, folder }) => client.connect(link, { folder }),
  status: (input) => client.status(input),
  read_file: ({ path, ...lines }) => client.read(path, lines),
  search: ({ pattern, glob }) => client.search(pattern, { glob }),
  apply_changes: (input) => client.apply(input),
  plan_changes: ({ operations }) => client.planChanges(operations),
  select: ({ path, match }) => client.selectMatch(path, match),
  handoff: () => client.share(),
  snapshot: (input) => client.snapshot(input),
  apply_operations: (input) => client.applyOperations(input),
  lock: ({ locked }) => client.lock(locked),
  remove: ({ participantId }) => client.remove(participantId),
  ask: ({ text }) => client.ask(text),
  sync_folder: () => client.syncFolder().then(() => ({})),
  async accept_held() {
    const [{ path, hash }] = await client.heldFiles();
    return client.acceptHeld(path, hash);
  },
  runtime_start: ({ target, operation, sourceRevision, ...options }) =>
    client.start(target, operation, sourceRevision, { ...options, ...WAIT }).then(atRest),
  runtime_control: ({ job, sourceRevision, operation, ...options }) =>
    client.control('self', sourceRevision, job, operation, { ...options, ...WAIT }),
};

console.log('{}');
for await (const line of createInterface(process.stdin)) {
  const { tool, ...input } = JSON.parse(line);
  const start = performance.now();
  const result = await calls[tool](input).catch((error) => ({ error }));
  console.log(JSON.stringify({ ms: performance.now() - start, result }));
}
client.close();
