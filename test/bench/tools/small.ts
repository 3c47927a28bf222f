import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Contest, type Figures, median, timed } from '../figures.ts';
import { rustSource, seeded } from '../inputs.ts';
import { withProcesses } from '../processes.ts';
import { CRABRIX, FILESYSTEM, type Server, start, withFolder, withServer } from './servers.ts';

const STARTS = 9;
const EDITS = 300;

type Edit = { oldText: string; newText: string };
type Open = (server: Server, text: string) => Promise<{ edit(edit: Edit): Promise<unknown>; read(): Promise<string> }>;

const inRoom: Open = async ({ call }, text) => {
  let { revision } = await call('crabrix_create', { name: 'Bench', files: { 'main.rs': text } });
  return {
    async edit(edit) {
      const changes = [{ path: 'main.rs', edits: [edit] }];
      ({ revision } = await call('crabrix_apply_changes', { expectedRevision: revision, changes }));
    },
    read: async () => (await call('crabrix_read_file', { path: 'main.rs' })).text,
  };
};

const onDisk =
  (path: string): Open =>
  async ({ call }, text) => {
    await writeFile(path, text);
    return { edit: (edit) => call('edit_file', { path, edits: [edit] }), read: () => readFile(path, 'utf8') };
  };

async function timeStarts(args: string[]): Promise<number> {
  const starts: number[] = [];
  for (let count = 0; count < STARTS; count++) {
    let server!: Server;
    starts.push(await timed(async () => (server = await start(...args))));
    await server.close();
  }
  return median(starts);
}

async function timeEdits(server: Server, open: Open): Promise<number> {
  let text = rustSource(63 * 1024);
  const file = await open(server, text);
  const random = seeded(1);
  const edits: number[] = [];
  for (let count = 0; count < EDITS; count++) {
    const signatures = text.match(/^pub fn .*/gm)!;
    const oldText = signatures[random(signatures.length)]!;
    const edit = { oldText, newText: oldText.replace(/fn [^_]+/, `fn v${count}`) };
    edits.push(await timed(() => file.edit(edit)));
    text = text.replace(edit.oldText, edit.newText);
  }
  if ((await file.read()) !== text) throw new Error('The file ended with the wrong text.');
  return median(edits);
}

const figures = (start: number, edit: number): Figures => ({
  'MCP server, start to tool list, ms': start,
  'A one-line edit in a 64 KiB file, ms': edit,
});

export const tools: Contest = {
  entrants: ['Crabrix', 'filesystem server'],
  async measure(entrant) {
    if (entrant === 'Crabrix') {
      const edits = (relay: string) => withServer([CRABRIX, '--relay', relay], (server) => timeEdits(server, inRoom));
      return figures(await timeStarts([CRABRIX]), await withProcesses('Crabrix', 0, edits));
    }
    return withFolder(undefined, async (folder) => {
      const args = [FILESYSTEM, folder];
      const open = onDisk(join(folder, 'main.rs'));
      return figures(await timeStarts(args), await withServer(args, (server) => timeEdits(server, open)));
    });
  },
};
