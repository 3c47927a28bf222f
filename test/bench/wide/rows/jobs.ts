import assert from 'node:assert/strict';
import { PROBE_OUTPUT, PROBE_START, UNTIDY } from '../samples.ts';
import type { Steps } from '../steps.ts';

export async function jobs(steps: Steps): Promise<void> {
  const { peer } = steps;
  const { files, entryFile } = peer.sample;
  /** Each job has new source, so none is answered from a cache. */
  const job = async (operation: string, check: (job: any) => unknown, more = {}): Promise<number> => {
    await peer.edit();
    return steps.call('runtime_start', { target: 'self', operation, sourceRevision: peer.revision, ...more }, check);
  };
  const checks: Record<string, (job: any) => unknown> = {
    check: (job) => assert.equal(job.outcome, 'ok', JSON.stringify(job)),
    clippy: (job) => assert.equal(job.outcome, 'ok', JSON.stringify(job)),
    run: (job) => assert.equal(job.stdout, PROBE_OUTPUT, JSON.stringify(job)),
    test: (job) => assert.equal(job.tests?.passed, 1, JSON.stringify(job)),
  };
  // The first job writes the whole project out.
  let mark = '*';
  for (const [operation, check] of Object.entries(checks)) {
    if (await steps.row(`job, first ${operation}${mark}`, () => job(operation, check), 1)) mark = '';
    await steps.row(`job, ${operation}`, () => job(operation, check));
  }
  await steps.row('job, format', async () => {
    await peer.write(UNTIDY, 'fn   tidy( ) { }\n');
    return job('format', ({ formatted, revision }) => {
      assert.deepEqual(formatted, [UNTIDY]);
      return peer.confirm(revision);
    });
  });

  let live: object | undefined;
  const keep = ({ job }: any): void => {
    live = { job, sourceRevision: peer.revision };
  };
  const type = async (): Promise<number> => {
    await job('run', keep, { interactive: true, args: ['echo'] });
    return steps.call('runtime_control', { ...live, operation: 'input', text: 'typed\n' }, ({ stdout }) =>
      assert.equal(stdout, `${PROBE_OUTPUT}typed\n`),
    );
  };
  await steps.row('job, typed input', type, 1);

  let line = files[entryFile]!.split('\n').indexOf(PROBE_START) + 1;
  const isAtLine = (job: any): void => {
    assert.equal(job.location?.line, line, JSON.stringify(job));
    keep(job);
  };
  const debug = (): Promise<number> => job('debug', isAtLine, { breakpoints: [{ path: entryFile, line }] });
  if (!(await steps.row('job, debug to a breakpoint', debug, 1))) return;
  await steps.row('job, debug a step', () => {
    line++;
    return steps.call('runtime_control', { ...live, operation: 'step', mode: 'over' }, isAtLine);
  });
}
