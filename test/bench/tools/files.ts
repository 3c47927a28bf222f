import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Contest, type Figures, median, timed } from '../figures.ts';
import { CRABRIX, FILESYSTEM, type Server, withFolder, withServer, withShared } from './servers.ts';
import { type Source, sourcesOf, spread } from './sources.ts';

const FILES = 100;
const LARGEST_EDITS = 20;
/** A longer file takes Crabrix several calls, since a host would not show its model more at once. */
const ONE_READ = 16_000;

interface Files {
  read(path: string): Promise<string>;
  edit(path: string, oldText: string, newText: string): Promise<unknown>;
  rename(from: string, to: string): Promise<unknown>;
}

function inRoom(server: Server): Files {
  let expectedRevision: string;
  const call: Server['call'] = async (name, input) => {
    const result = await server.call(`crabrix_${name}`, input);
    expectedRevision = result.revision;
    return result;
  };
  return {
    async read(path) {
      let text = '';
      for (let startLine = 1; startLine; ) {
        const page = await call('read_file', { path, startLine });
        [text, startLine] = [text + page.text, page.nextLine];
      }
      return text;
    },
    edit: (path, oldText, newText) =>
      call('apply_changes', { expectedRevision, changes: [{ path, edits: [{ oldText, newText }] }] }),
    rename: (path, moveTo) => call('apply_changes', { expectedRevision, changes: [{ path, moveTo }] }),
  };
}

function onDisk({ call }: Server, folder: string): Files {
  return {
    read: async (path) => (await call('read_text_file', { path: join(folder, path) })).content,
    edit: (path, oldText, newText) => call('edit_file', { path: join(folder, path), edits: [{ oldText, newText }] }),
    rename: (from, to) => call('move_file', { source: join(folder, from), destination: join(folder, to) }),
  };
}

async function each<Item>(items: Item[], work: (item: Item) => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  for (const item of items) times.push(await timed(() => work(item)));
  return median(times);
}

const moved = (path: string): string => `${path}.moved.rs`;

/** `saved` reads a file back, to show that the work was done. */
async function measure(files: Files, sources: Source[], saved = files.read): Promise<Figures> {
  const largest = { ...sources.at(-1)! };
  const some = spread(sources.slice(0, -1), FILES).map((source) => ({ ...source }));
  const short = some.filter(({ text }) => text.length <= ONE_READ);
  const edit = async (source: Source, from: string, to: string): Promise<void> => {
    await files.edit(source.path, `fn ${from}(`, `fn ${to}(`);
    source.text = source.text.replace(`fn ${from}(`, `fn ${to}(`);
  };
  const figures = {
    'First read of a file of up to 16 KB, ms': await each(short, ({ path }) => files.read(path)),
    'A later read of one, ms': await each(short, ({ path }) => files.read(path)),
    'First one-line edit of a file, ms': await each(some, (file) => edit(file, file.names[0]!, 'first_edit')),
    'A later edit of one, ms': await each(some, (file) => edit(file, 'first_edit', 'later_edit')),
    'A one-line edit of the largest file, ms': await each(spread(largest.names, LARGEST_EDITS), (name) =>
      edit(largest, name, `${name}_edited`),
    ),
    'Renaming a file, ms': await each(some, ({ path }) => files.rename(path, moved(path))),
  };
  for (const { path, text } of [...some.map((file) => ({ ...file, path: moved(file.path) })), largest]) {
    if ((await saved(path)) !== text) throw new Error(`${path} ended with the wrong text.`);
  }
  return figures;
}

const LIVE = 'Crabrix, with a live folder';

export function files(repository: string, withLiveFolder = false): Contest {
  return {
    entrants: [withLiveFolder ? LIVE : 'Crabrix', 'filesystem server'],
    measure(entrant) {
      const sources = sourcesOf(repository);
      if (entrant === 'filesystem server') {
        return withFolder(repository, (folder) =>
          withServer([FILESYSTEM, folder], (server) => measure(onDisk(server, folder), sources)),
        );
      }
      return withShared(repository, async ({ owner, link, folder }) => {
        if (entrant === LIVE) {
          const room = inRoom(owner);
          // A change to a build script or a macro is held for the person, and so is in the room only.
          return measure(room, sources, (path) =>
            readFile(join(folder, path), 'utf8').catch(async (error) => {
              const { held } = (await owner.call('crabrix_status', {})).folder;
              if (!held.some((file: { path: string }) => file.path === path || moved(file.path) === path)) throw error;
              return room.read(path);
            }),
          );
        }
        await owner.close();
        return withServer([CRABRIX], async (guest) => {
          await guest.call('crabrix_connect', { link });
          // As an agent finds its files. It also ends the fetching that would go on in the background.
          await guest.call('crabrix_search', { pattern: sources[0]!.names[0] });
          return measure(inRoom(guest), sources);
        });
      });
    },
  };
}
