import type { AvailableCommand, ContentBlock, StopReason } from '@agentclientprotocol/sdk/unstable';
import { CrabrixError } from '@crabrix/protocol';
import { sessionOf } from '@crabrix/sdk/seat';
import type { Ending } from '../conversation/answer.ts';
import type { Model } from '../conversation/model.ts';
import type { ChatRoom, ChatRooms } from './chat-room.ts';
import type { Editor } from './editor.ts';
import { type Prompt, readPrompt } from './prompt.ts';
import type { ConversationRecord, ConversationStore } from './store.ts';
import { resultContent, toolCallOf } from './tool-calls.ts';
import { Turn } from './turn.ts';

const MAX_TITLE_LENGTH = 80;

const THIS_MACHINE_ONLY =
  "They work on this machine only. For links that work anywhere, add `--public` to this agent's arguments in the editor's settings.";

export const COMMANDS: AvailableCommand[] = [
  { name: 'share', description: 'Give the links to the room that this conversation works in' },
  { name: 'folder', description: "Leave a pasted link's room, and work on this folder again" },
];

const STOP_REASONS: Record<Ending['kind'], StopReason> = {
  answered: 'end_turn',
  failed: 'end_turn',
  stopped: 'cancelled',
  steps: 'max_turn_requests',
  tokens: 'max_tokens',
};

export interface Services {
  model: Model;
  store: ConversationStore;
  chatRooms: ChatRooms;
}

/** One open conversation. Its room is made at the first prompt, so that opening and loading cost nothing. */
export class Session {
  #chatRoom: ChatRoom | undefined;
  #shownRemarks: string[] | undefined;
  #turn: { stop: AbortController; over: Promise<unknown> } | undefined;

  constructor(
    readonly record: ConversationRecord,
    readonly editor: Editor,
    private readonly services: Services,
  ) {}

  /** A prompt that comes during another takes its place. */
  prompt(blocks: ContentBlock[], cancelled: AbortSignal): Promise<StopReason> {
    const [earlier, stop] = [this.cancel(), new AbortController()];
    const signal = AbortSignal.any([stop.signal, cancelled]);
    const over = earlier
      .then(() => this.#answer(readPrompt(blocks, this.record.cwd), signal))
      .catch((error): StopReason => {
        const { message, action } = CrabrixError.from(error);
        if (!signal.aborted) this.editor.say(`\n\n${message} ${action}`);
        return 'end_turn';
      });
    this.#turn = { stop, over };
    return over.then((reason) => (signal.aborted ? 'cancelled' : reason));
  }

  async cancel(): Promise<void> {
    this.#turn?.stop.abort();
    await this.#turn?.over;
  }

  async close(): Promise<void> {
    await this.cancel();
    await this.#moveTo(undefined);
  }

  /** Sends the conversation so far. Diffs are not kept, so an edit shows as its result. */
  replay(): void {
    const { editor, record } = this;
    for (const { request, steps, interruption } of record.exchanges) {
      editor.say(request, 'user_message');
      for (const { reasoning, text, calls } of steps) {
        if (reasoning) editor.say(reasoning, 'agent_thought');
        if (text) editor.say(text);
        for (const { name, arguments: json, result, failed } of calls) {
          const call = toolCallOf(name, JSON.parse(json), record.isGuest ? undefined : record.cwd);
          const status = failed ? 'failed' : 'completed';
          editor.update({ sessionUpdate: 'tool_call', ...call, status, content: [resultContent(result)] });
        }
      }
      if (interruption) editor.say(interruption);
    }
  }

  async #answer({ words, request, link }: Prompt, signal: AbortSignal): Promise<StopReason> {
    const { record, editor } = this;
    signal.throwIfAborted();
    if (words === '/folder') await this.#leaveLink();
    else if (link) await this.#join(link, signal);
    if (words === '/folder' || (link && !words) || !request) return 'end_turn';
    const chatRoom = await this.#current(signal);
    if (words === '/share' || this.#shownRemarks !== chatRoom.remarks) {
      this.#shownRemarks = chatRoom.remarks;
      for (const remark of chatRoom.remarks) editor.say(`${remark}\n\n`);
    }
    if (words === '/share') return this.#share(chatRoom).then(() => 'end_turn');

    const { kind, text, detail } = await new Turn(chatRoom, editor, signal).run(
      this.services.model,
      request,
      record.exchanges,
    );
    if (kind !== 'answered' && kind !== 'stopped') editor.say(`\n\n${text}${detail ? ` (${detail})` : ''}`);
    if (!record.title) {
      record.title = (words || request).replace(/\s+/g, ' ').slice(0, MAX_TITLE_LENGTH).toWellFormed();
      editor.update({ sessionUpdate: 'session_info_update', title: record.title });
    }
    await this.#save();
    return STOP_REASONS[kind];
  }

  async #current(signal: AbortSignal): Promise<ChatRoom> {
    if (this.record.isGuest) {
      if (this.#chatRoom?.isOpen) return this.#chatRoom;
      throw new CrabrixError('NOT_CONNECTED', "This conversation worked in a link's room, and is in it no longer.", {
        action: 'Paste a link, or write /folder to work on this folder.',
      });
    }
    this.#chatRoom ??= await this.services.chatRooms.take(this.record.cwd);
    const wasShared = this.#chatRoom.isShared;
    await this.#chatRoom.refresh(signal);
    if (wasShared && !this.#chatRoom.isShared) this.editor.say('The shared room is over. /share gives new links.\n\n');
    return this.#chatRoom;
  }

  async #join(link: string, signal: AbortSignal): Promise<void> {
    const { chatRooms, model } = this.services;
    const chatRoom = await chatRooms.take();
    const { crabrix } = chatRoom;
    try {
      await chatRoom.join(link, signal);
      if (sessionOf(crabrix).room.link.mode === 'edit') await crabrix.say(model.disclosure);
    } catch (error) {
      await chatRooms.release(chatRoom);
      throw error;
    }
    await this.#moveTo(chatRoom);
    this.record.isGuest = true;
    await this.#save();
    this.editor.say("I am in that link's room now, and leave your folder alone. /folder goes back.\n\n");
  }

  async #leaveLink(): Promise<void> {
    if (this.record.isGuest) await this.#moveTo(undefined);
    this.record.isGuest = false;
    await this.#save();
    this.editor.say('I work on this folder now.');
  }

  async #share(chatRoom: ChatRoom): Promise<void> {
    const { crabrix, folder } = chatRoom;
    if (!chatRoom.isShared) await crabrix.say(this.services.model.disclosure);
    chatRoom.isShared = true;
    const own = await crabrix.share();
    const links = folder ? [own, await crabrix.share('view')] : [own];
    const paragraphs = [
      links.map(({ mode, link }) => `- To ${mode}: <${link}>`).join('\n'),
      `Whoever has a link gets in, until ${own.expiresAt}.`,
      folder && 'Edits to source reach this folder at once. I ask you about any other change at your next prompt.',
      folder && own.reach === 'this-machine' ? THIS_MACHINE_ONLY : own.reachNote,
    ];
    this.editor.say(paragraphs.filter(Boolean).join('\n\n'));
  }

  async #moveTo(chatRoom: ChatRoom | undefined): Promise<void> {
    const left = this.#chatRoom;
    this.#chatRoom = chatRoom;
    await this.services.chatRooms.release(left);
  }

  #save(): Promise<void> {
    this.record.updatedAt = new Date().toISOString();
    return this.services.store.save(this.record);
  }
}
