import { fileAt } from '@crabrix/project';
import { parseLink } from '@crabrix/protocol';
import { joinRoom } from '@crabrix/room';
import { Runtime } from '@crabrix/runtime';
import { AnalysisClient, cursorAt } from '@crabrix/runtime/analysis';
import { environment } from '@crabrix/sdk/environment';
import { expect, onTestFinished } from 'vitest';

/** An editor who types and asks questions, without a page. */
export async function enter(link: string, name: string) {
  const room = await joinRoom(parseLink(link), { environment, presence: { name, kind: 'person' } });
  onTestFinished(() => room.leave());
  const runtime = await Runtime.open(room);
  const client = new AnalysisClient(room, runtime.controller.rpc);
  const file = (path: string) => fileAt(room.live.project.view(), path)!;
  /** The question for the place just after some words. */
  const about = (kind, path: string, words: string, rest = {}) => {
    const { id, text } = file(path);
    expect(text).toContain(words);
    return { kind, at: cursorAt(room.live.project, id, text.indexOf(words) + words.length), ...rest };
  };
  const put = (question): Promise<any> =>
    client.ask(runtime.controller.analysts[0]!, question, AbortSignal.timeout(60_000));
  return {
    room,
    runtime,
    about,
    put,
    file,
    ask: (...question: Parameters<typeof about>) => put(about(...question)),
    commit: (change) => client.commit(change, AbortSignal.timeout(60_000)),
    typeAfter(path: string, words: string, typed: string) {
      const { id, text } = file(path);
      room.live.type(id, text.indexOf(words) + words.length, 0, typed);
    },
  };
}
