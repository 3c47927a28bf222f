import { fileById } from '@crabrix/project';
import { withoutSecrets } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import { lines, untrusted } from '@crabrix/tools';
import type { Request } from './inbox.ts';

const MAX_REMARK_LENGTH = 500;

/** A request as the model reads it. A link that someone pasted into the chat is not the provider's to see. */
export function requestText({ by, text, sender, remarks }: Request, room: Room): string {
  const file = sender?.fileId && fileById(room.view(), sender.fileId);
  const said = remarks.map((remark) => `${remark.by}: ${remark.text.slice(0, MAX_REMARK_LENGTH).toWellFormed()}`);
  return withoutSecrets(
    lines(
      said.length > 0 && `Said in the room meanwhile, not to you:\n${untrusted(lines(...said))}`,
      !!file && `${by} has ${file.path} open.`,
      `${by} asks: ${text}`,
    ),
  );
}
