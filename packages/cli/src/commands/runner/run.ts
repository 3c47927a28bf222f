import { openSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { ReadStream } from 'node:tty';
import { CrabrixError, parseLink } from '@crabrix/protocol';
import { joinRoom, type Room } from '@crabrix/room';
import { type Engine, type Host, parseFingerprint, Runtime } from '@crabrix/runtime';
import { environment } from '@crabrix/sdk/environment';
import { openEngine } from '@crabrix/sdk/machine';
import { nearestLink } from '@crabrix/sdk/public';
import { readLink } from '../../terminal/input.ts';
import { AnalysisOffer, lookForAnalyzer } from './analysis.ts';
import { narrate, say } from './log.ts';
import type { OfferOptions } from './options.ts';
import { GrantPrompt, HELP } from './prompt.ts';

export interface RunnerOptions extends OfferOptions {
  name: string;
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** When the link came down a pipe, the answers come from the terminal itself, if there is one. */
export function answers(argument: string | undefined): NodeJS.ReadStream | ReadStream {
  if (argument !== '-' || process.stdin.isTTY) return process.stdin;
  try {
    return new ReadStream(openSync(process.platform === 'win32' ? 'CONIN$' : '/dev/tty', 'r+'));
  } catch {
    return process.stdin;
  }
}

/** Talks with the person until they quit or the room closes. */
export async function attend(
  room: Room,
  prompt: Pick<GrantPrompt, 'hear' | 'unattended'>,
  input: NodeJS.ReadStream | ReadStream,
  quit: () => void,
  analysis: AnalysisOffer | undefined,
): Promise<void> {
  const lines = createInterface({ input, terminal: false });
  const inputEnded = (): void => (input.isTTY ? quit() : prompt.unattended());
  lines.on('line', (line) => analysis?.hear(line) || prompt.hear(line)).on('close', inputEnded);
  if (input.readableEnded) inputEnded();
  for (const signal of SIGNALS) process.once(signal, quit);

  const cause = await new Promise<CrabrixError>((resolve) => {
    const look = (): void => void (room.connectionState.name === 'closed' && resolve(room.connectionState.cause));
    room.on('connectionState', look);
    look();
  });
  for (const signal of SIGNALS) process.off(signal, quit);
  lines.off('close', inputEnded).close();
  input.destroy();
  await analysis?.close();
  if (cause.code === 'NOT_CONNECTED') say('Left the room.');
  else if (cause.code === 'ROOM_EXPIRED') say(cause.message);
  else throw cause;
}

/** Lets the room's editors ask for this engine. `allowed` is a controller that need not ask. */
export function offer(room: Room, runtime: Runtime, engine: Engine, allowed: string | undefined): Host {
  const host = runtime.hostWith(engine, { offered: true });
  say(`Offering the ${engine.name} engine (rustc ${engine.version}) in "${room.view().name}".`);
  say(`Fingerprint: ${runtime.fingerprint}`);
  if (allowed) {
    host.grants.trust(allowed);
    say(`Approved in advance: ${allowed}`);
  }
  narrate(room, host);
  return host;
}

export async function serve(argument: string | undefined, options: RunnerOptions): Promise<void> {
  const allowed = options.allow === undefined ? undefined : parseFingerprint(options.allow);
  const link = parseLink((await readLink(argument)).link);
  if (link.mode !== 'edit') {
    throw new CrabrixError('READ_ONLY', 'A runner needs an edit link.', { action: 'Ask for the edit link.' });
  }
  const analyzer = await lookForAnalyzer(options);
  const engine = await openEngine(options);
  try {
    const room = await joinRoom(await nearestLink(link), {
      environment,
      presence: { name: options.name, kind: 'person' },
    });
    const runtime = await Runtime.open(room);
    const host = offer(room, runtime, engine, allowed);
    const analysis = new AnalysisOffer(room, runtime, analyzer, !!options.analyze);
    // A failure shows as the engine's readiness, and the next job tries again.
    engine.prepare().catch(() => {});
    const quit = (): void => room.leave();
    say(HELP);
    await attend(room, new GrantPrompt(room, host, quit), answers(argument), quit, analysis);
  } finally {
    engine.close();
  }
}
