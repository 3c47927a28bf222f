import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { fileAt } from '@crabrix/project';
import { parseLink } from '@crabrix/protocol';
import { joinRoom } from '@crabrix/room';
import { Runtime } from '@crabrix/runtime';
import { AnalysisClient, cursorAt } from '@crabrix/runtime/analysis';
import { environment } from '@crabrix/sdk/environment';
import { RUST_SRC_PATH } from '../../../analysis/project.ts';
import { median, timed } from '../../figures.ts';
import { serve } from '../command.ts';
import { STEPS } from '../samples.ts';
import type { Rows } from '../steps.ts';

const PATIENCE_MS = 300_000;
const QUESTIONS: Record<string, (finding: any) => unknown> = {
  completions: ({ items }) => items.some(({ label }: any) => label === 'probe'),
  hover: (parts) => parts.some(({ text }: any) => text.includes('u64')),
  definition: ({ places }) => places.length === 1,
  references: ({ total }) => total > STEPS,
  rename: ({ edits }) => edits.length === 1,
  problems: (problems) => problems.every(({ level }: any) => level !== 'error'),
};

/** A guest types a key and asks `crabrix runner --analyze`, through the client that the page uses. */
export async function measureAnalysis({ peer, figures }: Rows): Promise<void> {
  if (existsSync(RUST_SRC_PATH)) process.env.RUST_SRC_PATH ??= RUST_SRC_PATH;
  await peer.create();
  const room = await joinRoom(parseLink(peer.link), { environment, presence: { name: 'Guest', kind: 'person' } });
  const { controller } = await Runtime.open(room);
  await room.loadedView();
  const runner = await serve(['runner', peer.link, '--analyze']);
  try {
    const isReady = (): boolean => controller.analysts.some(({ state }) => state !== 'indexing');
    figures['indexing*'] = await timed(() => room.watch.until(isReady, PATIENCE_MS));
    const client = new AnalysisClient(room, controller.rpc);
    const { id, text } = fileAt(room.view(), peer.sample.entryFile)!;
    for (const [kind, isRight] of Object.entries(QUESTIONS)) {
      const ask = async (): Promise<void> => {
        room.live.type(id, text.length, 0, '\n');
        const at = cursorAt(room.live.project, id, text.indexOf('probe +=') + 3);
        const question: any = { kind, at, ...(kind === 'rename' && { name: 'sonde' }) };
        const finding = await client.ask(controller.analysts[0]!, question, AbortSignal.timeout(PATIENCE_MS));
        assert(isRight(finding), `${kind}: ${JSON.stringify(finding)}`);
      };
      const taken: number[] = [];
      while (taken.length < STEPS) taken.push(await timed(ask));
      figures[kind] = median(taken);
    }
  } finally {
    room.leave();
    await runner.close();
  }
}
