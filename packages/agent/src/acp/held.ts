import { join } from 'node:path';
import type { HeldFile } from '@crabrix/sdk';
import { sessionOf } from '@crabrix/sdk/seat';
import type { ChatRoom } from './chat-room.ts';
import { codeContent, type Editor, textContent } from './editor.ts';

const NAMES = { yes: 'Write it to the folder', no: 'Undo it in the room' };

async function review({ crabrix, folder }: ChatRoom, held: HeldFile, editor: Editor, signal: AbortSignal) {
  const { path, reason, diff, hash } = held;
  const call = {
    toolCallId: crypto.randomUUID(),
    title: `Accept the change to ${path}`,
    kind: 'edit' as const,
    locations: [{ path: join(folder as string, path) }],
    content: [textContent(`It is held because ${reason}.`), codeContent(diff, 'diff')],
  };
  editor.update({ sessionUpdate: 'tool_call', ...call, status: 'pending' });
  const answer = await editor.permit(call, NAMES, signal);
  const { done } =
    answer === 'none' ? { done: false } : await crabrix[answer === 'yes' ? 'acceptHeld' : 'rejectHeld'](path, hash);
  const status = done && answer === 'yes' ? 'completed' : 'failed';
  editor.update({ sessionUpdate: 'tool_call_update', toolCallId: call.toolCallId, status });
  if (!done) return `The change to ${path} is held: it is in the room, and not in the user's folder.`;
  return answer === 'yes'
    ? `The user accepted the change to ${path}.`
    : `The user refused the change to ${path}, so it was undone.`;
}

/**
 * Writes the room's changes to the folder, and asks about each that is held and not yet in `asked`.
 * Gives what became of those, in words for the model.
 */
export function settleFolder(
  chatRoom: ChatRoom,
  editor: Editor,
  asked: Set<string>,
  signal: AbortSignal,
): Promise<string[]> {
  return chatRoom.queue.run(async () => {
    if (!chatRoom.folder || !chatRoom.isOpen) return [];
    const { room, folder } = sessionOf(chatRoom.crabrix);
    // Not `syncFolder`, which looks at every file: that was done as the prompt came.
    await room.refresh();
    await folder?.flush();
    const outcomes = [folder?.takeBarred() ?? []].flat();
    for (const held of await chatRoom.crabrix.heldFiles()) {
      const key = `${held.hash} ${held.path}`;
      if (signal.aborted || asked.has(key)) continue;
      asked.add(key);
      outcomes.push(await review(chatRoom, held, editor, signal));
      // One that was refused may be made again, and is then a new question.
      if (!(await chatRoom.crabrix.heldFiles()).some(({ path }) => path === held.path)) asked.delete(key);
    }
    return outcomes;
  });
}
