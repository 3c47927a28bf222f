import { Crabrix, type JobStatus } from '@crabrix/sdk';
import { writeTree } from '../../support/commands.ts';
import { type Running, serve } from './command.ts';
import { type Answer, answer, type Interface } from './driver.ts';
import { until } from './peer.ts';
import { newFolder } from './places.ts';

const WAIT = { waitMs: 25_000 };

/** `pair` and `join`, and what a person types there. Jobs are a guest's, on the machine that they offer. */
export const pair: Interface = {
  lacks: /search|status|read|snapshot|go to|select|^save|apply|plan|^diff|question|from a folder|rescan/,
  async start(relay) {
    const guest = new Crabrix({ name: 'Controller', prefetch: false });
    let [running, link, target] = [undefined as Running | undefined, '', ''];

    async function enter(...args: string[]): Promise<Answer> {
      await running?.close();
      return answer(async () => {
        running = await serve([...args, '--json'], { CRABRIX_RELAY: relay });
        return JSON.parse(running.first);
      });
    }
    const type = (line: string, reply: RegExp): Promise<Answer> => answer(() => running!.type(line, reply));

    async function getGrant(): Promise<string> {
      await guest.connect(link);
      await until('the offer', async () => (await guest.runtimeClients()).clients.length > 0);
      const { fingerprint } = (await guest.runtimeClients()).clients[0]!;
      const operations = ['check', 'clippy', 'run', 'test', 'format', 'debug'] as const;
      const approving = running!.next(/\[y\/N\]/).then(() => running!.type('y', /Granted/));
      await Promise.all([guest.requestRuntime(fingerprint, [...operations], WAIT), approving]);
      return fingerprint;
    }
    async function atRest(job: JobStatus): Promise<JobStatus> {
      if (job.outcome || job.state === 'paused' || (job.interactive && job.state === 'running')) return job;
      return atRest(await guest.inspect(target, job.sourceRevision, job.job, 'status', WAIT));
    }

    const calls: Record<string, (input: any) => Promise<Answer>> = {
      create: ({ files }) => enter('pair', writeTree(newFolder(), files)),
      connect(input) {
        ({ link } = input);
        return enter('join', link, input.folder ?? newFolder());
      },
      lock: ({ locked }) => (locked ? type('lock', /Locked/) : type('unlock', /Unlocked/)),
      remove: ({ participantId }) => type(`remove ${participantId}`, /Removed/),
      async handoff() {
        const { ms, result } = await type('links', /To edit/);
        return { ms, result: { link: /http\S+/.exec(result)?.[0] } };
      },
      // It prints nothing, and commands are obeyed in order.
      apply_changes: ({ message }) => type(`say ${message}\nlinks`, /To edit/),
      async sync_folder() {
        await until('the held file', async () => /Type a/.test(await running!.type('d', /Type a|Nothing is held/)));
        return { ms: 0, result: {} };
      },
      accept_held: () => type('a', /Accepted/),
      async runtime_start({ operation, sourceRevision, ...options }) {
        target ||= await getGrant();
        return answer(() => guest.start(target, operation, sourceRevision, { ...options, ...WAIT }).then(atRest));
      },
      runtime_control: ({ job, sourceRevision, operation, ...options }) =>
        answer(() => guest.control(target, sourceRevision, job, operation, { ...options, ...WAIT })),
    };
    return {
      call: (tool, input) => calls[tool]!(input),
      async close() {
        guest.close();
        await running?.close();
      },
    };
  },
};
