import type { CreateOptions } from '@crabrix/sdk';
import { connectArguments, createArguments, shareArguments, statusArguments } from '@crabrix/sdk/arguments';
import * as z from 'zod';
import { handoffText, leftOutText, lines, normalizedText, statusText, withStatusAction } from '../text.ts';
import { defineTool } from '../tool.ts';
import { allowed, folder } from './folder.ts';

export const create = defineTool({
  name: 'crabrix_create',
  description:
    'Create a temporary, end-to-end encrypted Rust room from a folder (a real project) or from name and files, and enter it, leaving any current room. Give the returned link to whoever should join. Next: crabrix_status with waitMs to see them arrive.',
  input: createArguments.partial({ name: true }).extend({ folder }),
  effect: 'adds',
  untrusted: true,
  async run(crabrix, input, context) {
    const options = {
      ...input,
      folder: await allowed(input.folder, context),
      signal: context.signal,
      brief: context.brief,
    };
    return withStatusAction(await crabrix.create(options as CreateOptions));
  },
  text: (created) =>
    statusText(
      created,
      handoffText(created),
      `creatorKey (keep it private; it restores your rights in crabrix_connect): ${created.creatorKey}`,
      normalizedText(created.normalized),
      leftOutText(created),
    ),
});

export const connect = defineTool({
  name: 'crabrix_connect',
  description:
    'Join a room by its link (https://host/r#token), leaving any current room. Returns its files, people and recent messages. Next: crabrix_search or crabrix_read_file.',
  input: connectArguments.extend({ folder }),
  effect: 'adds',
  idempotent: true,
  untrusted: true,
  async run(crabrix, { link, ...input }, context) {
    const options = {
      ...input,
      folder: await allowed(input.folder, context, link),
      signal: context.signal,
      brief: context.brief,
    };
    return withStatusAction(await crabrix.connect(link, options));
  },
  text: statusText,
});

export const status = defineTool({
  name: 'crabrix_status',
  description:
    'Revision, files, participants and events, without source. To wait for a reply or an edit, pass since (the last cursor) and waitMs: it returns as soon as someone else acts. If no events came, call again with the new cursor.',
  input: statusArguments,
  effect: 'reads',
  untrusted: true,
  run: (crabrix, input, { signal, brief }) => crabrix.status({ ...input, signal, brief }).then(withStatusAction),
  text: statusText,
});

export const handoff = defineTool({
  name: 'crabrix_handoff',
  description:
    'Get a link to this room, to give to a person or agent whom the user chose. Only the creator can turn edit rights into a view link. Next: crabrix_status with waitMs.',
  input: shareArguments,
  effect: 'adds',
  idempotent: true,
  run: (crabrix, { mode }) => crabrix.share(mode),
  text: (result) => lines(handoffText(result), `expires ${result.expiresAt}`),
});

export const disconnect = defineTool({
  name: 'crabrix_disconnect',
  description: 'Leave the room; it lives on for others. To return, call crabrix_connect with its link.',
  input: z.object({}),
  effect: 'adds',
  idempotent: true,
  run: (crabrix) => crabrix.disconnect(),
  text: () => 'You are in no room now. Leaving does not end one.',
});

export const endRoom = defineTool({
  name: 'crabrix_end_room',
  description: 'End the room for everyone, for good. Creator only. crabrix_snapshot still returns its last state.',
  input: z.object({}),
  effect: 'overwrites',
  run: (crabrix) => crabrix.endRoom(),
  text: () => 'The room has ended. crabrix_snapshot still returns its last state.',
});
