import { CrabrixError } from '@crabrix/protocol';
import type { Applied } from '@crabrix/sdk';
import { sessionOf } from '@crabrix/sdk/seat';
import { lines, runQuestion } from '@crabrix/tools';
import { answer, type Ending } from '../conversation/answer.ts';
import type { Exchange } from '../conversation/exchange.ts';
import type { Model } from '../conversation/model.ts';
import { systemPrompt } from '../conversation/system-prompt.ts';
import { Toolbox, type ToolResult } from '../tools/toolbox.ts';
import type { ChatRoom } from './chat-room.ts';
import { type Editor, textContent } from './editor.ts';
import { settleFolder } from './held.ts';
import { diffsOf, resultContent, toolCallOf } from './tool-calls.ts';

const ROLE = "You are a coding agent in the user's editor, working on their Rust project.";

/** One request, streamed to the editor as the model works on it. */
export class Turn {
  readonly #toolbox: Toolbox;
  /** The held changes that the person has been asked about during this turn. */
  readonly #asked = new Set<string>();

  constructor(
    private readonly chatRoom: ChatRoom,
    private readonly editor: Editor,
    private readonly signal: AbortSignal,
  ) {
    this.#toolbox = new Toolbox(chatRoom.crabrix, signal);
  }

  async run(model: Model, request: string, history: Exchange[]): Promise<Ending> {
    const { editor, signal } = this;
    await this.#settle();
    try {
      return await answer(model, {
        request,
        history,
        signal,
        system: systemPrompt(ROLE, this.chatRoom.crabrix, true),
        text: (part) => editor.say(part),
        reasoning: (part) => editor.say(part, 'agent_thought'),
        retrying: ({ summary }) => editor.say(`\n\n*${summary} Trying again.*\n\n`),
        useTool: (name, input) => this.#useTool(name, Toolbox.prepare(name, input)),
      });
    } finally {
      await this.#toolbox.close();
      await this.#settle();
    }
  }

  async #useTool(name: string, input: Record<string, unknown>): Promise<ToolResult> {
    const { chatRoom, editor } = this;
    const { room } = sessionOf(chatRoom.crabrix);
    const call = toolCallOf(name, input, chatRoom.folder);
    const { toolCallId, kind, title } = call;
    editor.update({ sessionUpdate: 'tool_call', ...call, status: 'in_progress' });
    if (kind === 'execute') {
      chatRoom.approveRun = async (approval) => {
        const question = { toolCallId, title, kind, content: [textContent(runQuestion(approval))] };
        const names = { yes: `Allow for ${approval.minutes} minutes`, no: 'Do not run it' };
        return (await editor.permit(question, names, AbortSignal.any([this.signal, approval.signal]))) === 'yes';
      };
    }
    const before = room.view();
    const reply = await this.#toolbox.call(name, input);
    const { files = [] } = kind === 'edit' ? (reply.structuredContent as Partial<Applied>) : {};
    const paths = files.map(({ path }) => path);
    const diffs = diffsOf(before, room.view(), paths, chatRoom.folder);
    const text = reply.text();
    // A diff has one path, so it cannot show a move.
    const diffsSayAll = diffs.length > 0 && files.every(({ kind }) => kind !== 'moved');
    const content = diffsSayAll ? diffs : [...diffs, resultContent(text)];
    editor.update({
      sessionUpdate: 'tool_call_update',
      toolCallId,
      status: reply.isError ? 'failed' : 'completed',
      content,
    });
    const notes = kind === 'edit' || input.operation === 'format' ? await this.#settle() : [];
    return { text: lines(text, ...notes), failed: reply.isError };
  }

  /** If the folder cannot be written, person and model are both told, so that neither takes an edit for saved. */
  #settle(): Promise<string[]> {
    return settleFolder(this.chatRoom, this.editor, this.#asked, this.signal).catch((error) => {
      const note = `The folder is not in step with the room: ${CrabrixError.from(error).message}`;
      this.editor.say(`\n\n${note}\n\n`);
      return [note];
    });
  }
}
