import { createInterface } from 'node:readline';
import { Crabrix } from 'crabrix';

const client = new Crabrix({ relay: process.argv[2], allowRun: true });
const WAIT = { waitMs: 25_000 };

async function atRest(job) {
  if (job.outcome || job.state === 'paused') return job;
  return atRest(await client.inspect('self', job.sourceRevision, job.job, 'status', WAIT));
}

const calls = {
  create: (input) => client.create(input),
  connect: ({ link }) => client.connect(link),
  status: () => client.status(),
  read_file: ({ path }) => client.read(path),
  apply_changes: (input) => client.apply(input),
  plan_changes: ({ operations }) => client.planChanges(operations),
  select: ({ path, match }) => client.selectMatch(path, match),
  handoff: () => client.share(),
  snapshot: () => client.snapshot(),
  runtime_start: ({ operation, sourceRevision, breakpoints }) =>
    client.start('self', operation, sourceRevision, { breakpoints, ...WAIT }).then(atRest),
  runtime_control: ({ job, sourceRevision, operation, mode }) =>
    client.control('self', sourceRevision, job, operation, { mode, ...WAIT }),
};

console.log('{}');
for await (const line of createInterface(process.stdin)) {
  const { tool, ...input } = JSON.parse(line);
  const start = performance.now();
  const result = await calls[tool](input).catch((error) => ({ error }));
  console.log(JSON.stringify({ ms: performance.now() - start, result }));
}
client.close();
