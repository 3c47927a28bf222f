import { setTimeout as sleep } from 'node:timers/promises';
import { type LiveFolder, ORIGINALS_DAYS } from '@crabrix/folder';
import { parseLink } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import { type Engine, parseFingerprint, Runtime } from '@crabrix/runtime';
import { Crabrix, type CrabrixOptions, type FolderOptions } from '@crabrix/sdk';
import { configuredRelay } from '@crabrix/sdk/local-relay';
import { openEngine } from '@crabrix/sdk/machine';
import { sessionOf } from '@crabrix/sdk/seat';
import { readLink } from '../../terminal/input.ts';
import { counted, note, printJson } from '../../terminal/output.ts';
import { showProgress } from '../../terminal/progress.ts';
import { reportTunnel } from '../../tunnel/report.ts';
import { limitsOf } from '../relay/greeting.ts';
import { AnalysisOffer, lookForAnalyzer } from '../runner/analysis.ts';
import { sayThrough } from '../runner/log.ts';
import { GrantPrompt } from '../runner/prompt.ts';
import { answers, attend, offer } from '../runner/run.ts';
import { reportRoom, withHints } from '../share/report.ts';
import { share } from '../share/run.ts';
import { Log } from './log.ts';
import { type JoinOptions, type LiveOptions, PAIR_MINUTES, type PairOptions } from './options.ts';
import { PairPrompt } from './prompt.ts';

/** How long quitting waits for the last saves to reach the room. */
const LAST_SYNC_MS = 3000;

interface Entrance {
  client: CrabrixOptions;
  /** The argument that gave the link, if one did. */
  linkArgument?: string;
  /** Enters the room, and gives the function that prints the first lines. */
  enter(crabrix: Crabrix, folder: Omit<FolderOptions, 'folder'>): Promise<() => void | Promise<void>>;
}

function summarize(room: Room, folder: LiveFolder, isInStep: boolean): void {
  const { held, outOfStep, conflicts, originals, path } = folder;
  const hasLeft = room.connectionState.name === 'closed' && room.connectionState.cause.code === 'NOT_CONNECTED';
  const kept = `The originals of what was overwritten or deleted, kept for ${ORIGINALS_DAYS} days, are in ${originals}`;
  if (folder.hasVanished) {
    if (originals) note(kept);
    return;
  }
  note(`${path} stays as it is.`);
  if (held.length > 0) note(`${counted(held.length, 'held change')} never reached it.`);
  if (outOfStep.length > 0) note(`Not in step with the room: ${outOfStep.join(', ')}.`);
  if (conflicts.length > 0) note(`Conflict markers remain in ${conflicts.join(', ')}.`);
  if (hasLeft && !isInStep) note('Your latest saves may not have reached the room.');
  if (originals) note(kept);
  if (hasLeft)
    note(
      `The room lives until ${new Date(room.link.expiresAt).toLocaleString()}. To resume, run crabrix join with its link and this folder.`,
    );
}

/** Stays in the room until the person quits, the room closes or the folder goes. */
async function stay(options: LiveOptions, { client, linkArgument, enter }: Entrance): Promise<void> {
  const { acceptAll, exclude, sourceOnly, json = false } = options;
  const allowed = options.allow === undefined ? undefined : parseFingerprint(options.allow);
  const analyzer = options.run || options.analyze ? await lookForAnalyzer(options) : undefined;
  const engine: Engine | undefined = options.run ? await openEngine(options) : undefined;
  const crabrix = new Crabrix(client);
  const log = new Log(json);
  crabrix.on('folder', (event) => log.folder(event));
  sayThrough(note);
  try {
    const printFirst = await enter(crabrix, { acceptAll, exclude, sourceOnly }).finally(showProgress(crabrix));
    const { room, folder } = sessionOf(crabrix) as { room: Room; folder: LiveFolder };
    room.presence.set({ kind: 'person' });
    await printFirst();
    log.follow(room, folder);
    reportTunnel(crabrix, json);
    const runtime = analyzer && (await Runtime.open(room));
    const host = engine && runtime && offer(room, runtime, engine, allowed);
    const analysis = runtime && new AnalysisOffer(room, runtime, analyzer, !!options.analyze);
    const state = folder.interruption
      ? `${folder.path} is not in step yet`
      : `Keeping ${folder.path} in step with the room`;
    note(`${state}. Type help for the commands.`);
    if (acceptAll) note('With --accept-all, any editor can run code on this machine through your tools.');

    let isInStep = false;
    const quit = (): void => {
      const last = folder.sync().then(() => (isInStep = true));
      void Promise.race([last.catch(() => {}), sleep(LAST_SYNC_MS, undefined, { ref: false })]).then(() =>
        room.leave(),
      );
    };
    folder.on('notice', ({ kind }) => kind === 'stopped' && room.leave());
    const grants = host && new GrantPrompt(room, host, quit);
    const prompt = new PairPrompt({ crabrix, room, folder, grants, quit });
    await attend(room, prompt, answers(linkArgument), quit, analysis).finally(() => summarize(room, folder, isInStep));
    if (folder.hasVanished) await folder.sync();
  } finally {
    crabrix.close();
    engine?.close();
  }
}

export async function pair(folder: string, options: PairOptions): Promise<void> {
  if (options.dryRun) return share(folder, options);
  const relay = configuredRelay(options);
  const { minLifetimeMinutes, maxLifetimeMinutes } = await limitsOf(relay);
  const lifetimeMinutes = options.minutes ?? Math.max(minLifetimeMinutes, Math.min(PAIR_MINUTES, maxLifetimeMinutes));
  await stay(options, {
    client: { name: options.as, relay, public: options.public, tunnel: options.tunnel },
    async enter(crabrix, choices) {
      const request = { ...choices, folder, name: options.name, entryFile: options.entry, lifetimeMinutes };
      const room = await crabrix.create(request).catch(withHints);
      return () => reportRoom(crabrix, room, options);
    },
  });
}

export async function join(argument: string | undefined, folder: string, options: JoinOptions): Promise<void> {
  const { link, creatorKey } = await readLink(argument);
  const { mode } = parseLink(link);
  await stay(
    { ...options, run: options.run && mode === 'edit', analyze: options.analyze && mode === 'edit' },
    {
      client: { name: options.name },
      linkArgument: argument,
      async enter(crabrix, choices) {
        const {
          name,
          revision,
          expiresAt,
          files,
          folder: state,
        } = await crabrix.connect(link, { ...choices, folder, creatorKey });
        return () => {
          if (options.json) printJson({ name, mode, revision, expiresAt, folder: state });
          note(
            `Joined "${name}", a room of ${counted(files.length, 'file')} that expires at ${new Date(expiresAt).toLocaleString()}.`,
          );
          if (mode === 'view') note('This is a view link: the folder follows the room, and your saves stay here.');
        };
      },
    },
  );
}
