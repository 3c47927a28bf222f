import type { Room } from '@crabrix/room';
import { ENDINGS, type GrantRequest, type Host, type LocalJob, type Readiness } from '@crabrix/runtime';
import { printableLine } from '../../terminal/output.ts';

let print = (line: string): void => console.log(line);

/** For a command whose stdout is for its results. */
export function sayThrough(output: typeof print): void {
  print = output;
}

export const NO_SANDBOX =
  "There is no sandbox: the room's code, which any editor can change, can do whatever you can here.";

/** Everything that a runner shows goes through here, so that no peer's text can act on the terminal. */
export function say(line = ''): void {
  print(printableLine(line));
}

/** The fingerprint comes first and the name is quoted, so that a name cannot pass for either. */
export function who({ controller, name }: GrantRequest): string {
  return `${controller.fingerprint} (${JSON.stringify(name)})`;
}

export function grantLine(room: Room, grant: GrantRequest): string {
  const seconds = Math.max(0, Math.round((grant.expiresAt - room.now()) / 1000));
  const left = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
  return `${who(grant)} may ${grant.operations.join(', ')} for ${left}`;
}

export function jobLine({ id, operation, sourceRevision, grant, progress }: LocalJob): string {
  const { state, outcome, exitCode } = progress;
  const result = `${outcome ?? state}${exitCode ? `, exit code ${exitCode}` : ''}`;
  return `Job ${id}, ${operation} of ${sourceRevision.slice(0, 8)}${grant ? ` for ${who(grant)}` : ''}: ${result}`;
}

function readinessLine(readiness: Readiness): string {
  if (readiness.state === 'failed')
    return `The engine did not load, and tries again at the next job: ${readiness.message}`;
  if (readiness.state !== 'loading') return `The engine is ${readiness.state}.`;
  const { step, loaded, total } = readiness;
  if (step === 'starting' || total === 0) return 'Loading the engine.';
  return `Downloading the toolchain: ${Math.floor((10 * loaded) / total) * 10}%`;
}

/** Prints grants, jobs, the engine's loading and the connection as they change. */
export function narrate(room: Room, host: Host): void {
  const saying =
    (last = '') =>
    (line: string): void => {
      if (line !== last) say(line);
      last = line;
    };
  const [ofEngine, ofConnection] = [saying(), saying()];
  if (host.engine.fallback) say(host.engine.fallback);
  if (!host.engine.sandboxed) say(NO_SANDBOX);
  host.engine.onReadiness((readiness) => room.connectionState.name === 'closed' || ofEngine(readinessLine(readiness)));
  room.on(
    'connectionState',
    ({ name }) => name === 'closed' || ofConnection(name === 'connected' ? 'Connected again.' : 'Reconnecting.'),
  );
  host.grants.on('granted', (grant) => say(`Granted: ${grantLine(room, grant)}.`));
  host.grants.on('ended', ({ grant, ending }) => say(`Ended for ${who(grant)}: ${ENDINGS[ending]}`));
  host.on('job', (job) => {
    say(jobLine(job));
    job.on('change', () => job.ended && say(jobLine(job)));
  });
}
