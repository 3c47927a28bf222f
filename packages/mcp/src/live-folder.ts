import { CrabrixError } from '@crabrix/protocol/errors';
import type { Crabrix, HeldFile } from '@crabrix/sdk';
import type { ToolReply } from '@crabrix/tools';
import { type Person, visible } from './person.ts';

/** A longer diff would be cut or scrolled past in a host's form, and a yes must be to all of it. */
const MAX_DIFF_LENGTH = 4000;

const ENTERS = ['crabrix_create', 'crabrix_connect'];
const EDITS = ['crabrix_apply_changes', 'crabrix_apply_operations'];

function questionAbout({ path, reason, diff }: HeldFile): string {
  const what = `Write this change from the Crabrix room to ${visible(JSON.stringify(path))} in your folder?`;
  return `${what} It is held because ${visible(reason)}. Anyone with the edit link may have written it:\n\n${visible(diff)}`;
}

function withWarning(reply: ToolReply, warning: string): ToolReply {
  const { revision, warning: earlier, ...rest } = reply.structuredContent;
  return {
    ...reply,
    structuredContent: { revision, warning: earlier ? `${earlier} ${warning}` : warning, ...rest },
    text: () => reply.text().replace(/$/m, () => `\nWarning: ${warning}`),
  };
}

/** What tool calls need while a folder is kept in step, for a model that also works on that folder's files. */
export class LiveFolder {
  #isKept = false;
  /** The held changes that the person has already been asked about. */
  readonly #asked = new Set<string>();

  async before(crabrix: Crabrix, tool: string, person: Person, signal: AbortSignal): Promise<void> {
    if (!this.#isKept) return;
    // Otherwise a file saved a moment ago would be missing from the run.
    if (tool === 'crabrix_runtime_start') await crabrix.syncFolder();
    if (tool !== 'crabrix_status' || !person.canBeAsked) return;
    for (const held of await crabrix.heldFiles().catch(() => [])) {
      const key = `${held.hash} ${held.path}`;
      if (this.#asked.has(key) || held.diff.length > MAX_DIFF_LENGTH) continue;
      const answer = await person.ask(questionAbout(held), signal);
      signal.throwIfAborted();
      this.#asked.add(key);
      if (answer === 'yes') await crabrix.acceptHeld(held.path, held.hash);
      // One question to a call, so that a flood of changes cannot become a flood of forms.
      return;
    }
  }

  async after(crabrix: Crabrix, tool: string, reply: ToolReply): Promise<ToolReply> {
    const { isError, structuredContent: result } = reply;
    if (isError) return reply;
    if (ENTERS.includes(tool) || tool === 'crabrix_disconnect') this.#isKept = 'folder' in result;
    if (!this.#isKept || !EDITS.includes(tool) || !result.changed) return reply;
    try {
      const { sessionOf } = await import('@crabrix/sdk/seat');
      const { folder } = sessionOf(crabrix);
      await folder?.flush();
      const [held, stuck] = [folder?.held.length ?? 0, folder?.stuck ?? []];
      const warnings = [
        held > 0 && `${held} of the room's changes are held, and not in the folder. See crabrix_status.`,
        stuck.length > 0 &&
          `${stuck.length} of the folder's files could not be written or sent, and differ from the room's, such as ${JSON.stringify(stuck[0])}.`,
        folder?.takeBarred(),
      ].filter(Boolean);
      return warnings.length > 0 ? withWarning(reply, warnings.join(' ')) : reply;
    } catch (error) {
      return withWarning(reply, `The edit is in the room, but not in the folder: ${CrabrixError.from(error).message}`);
    }
  }
}
