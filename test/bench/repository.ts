// What a real checkout costs in a room: `npm run bench:repository -- DIR`. All but the typist share this process.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createRelay } from '@crabrix/relay';
import { Crabrix } from '@crabrix/sdk';
import { type LinkOptions, slowLink } from '../support/slow-link.ts';
import { median, timed } from './figures.ts';
import { checkout } from './inputs.ts';

const KEYS = 2000;

const [folder] = process.argv.slice(2);
if (!folder) throw new Error('Name a Git checkout: npm run bench:repository -- DIR');

const { paths, files, sources, bySize, typical } = checkout(folder);

const relay = await createRelay({ port: 0 });
const show = (what: string, figure: string) => console.log(`${what.padEnd(58)}${figure}`);
const kb = (bytes: number) => `${Math.round(bytes / 1000)} KB`;

async function joinAndRead(title: string, link: string, options?: LinkOptions, file = typical) {
  const path = await slowLink(relay.port, options);
  const reader = new Crabrix();
  const ms = await timed(() => reader.connect(path.through(link), { brief: true }).then(() => reader.read(file)));
  show(title, `${kb(path.bytes.up + path.bytes.down)}, ${ms.toFixed(0)} ms`);
  reader.close();
  path.close();
}

/** In a process of its own, so that its pauses are not those of the relay or of another client. */
async function type(link: string) {
  const path = await slowLink(relay.port);
  const typist = fork(new URL('typist.ts', import.meta.url), [path.through(link), typical, `${KEYS}`]);
  await once(typist, 'message');
  const before = path.bytes.up + path.bytes.down;
  typist.send('go');
  const [pause] = await once(typist, 'message');
  const figure = `${kb(path.bytes.up + path.bytes.down - before)}, longest pause ${pause.toFixed(0)} ms`;
  show(`${KEYS} keystrokes, compaction included`, figure);
  await once(typist, 'exit');
  path.close();
}

/** The two rooms take turns, so that whatever else the machine does slows both. */
async function editAndRename(large: Crabrix, small: Crabrix) {
  const times = [large, small].map(() => ({ edit: [] as number[], rename: [] as number[] }));
  for (let round = 0; round < 300; round++) {
    for (const [index, client] of [large, small].entries()) {
      const [from, to] = round % 2 ? [`${typical}.moved`, typical] : [typical, `${typical}.moved`];
      const { revision, text } = await client.read(from);
      const changes = [
        { path: from, edits: [{ oldText: text.slice(0, 400), newText: `//${round}\n${text.slice(0, 400)}` }] },
      ];
      times[index]!.edit.push(await timed(() => client.apply({ expectedRevision: revision, changes })));
      const operations = [{ kind: 'move' as const, file: { path: from }, path: to }];
      const { revision: expectedRevision, planHash } = await client.planChanges(operations);
      const request = { operations, expectedRevision, planHash, operationId: `move-${round}` };
      times[index]!.rename.push(await timed(() => client.applyOperations(request)));
    }
  }
  for (const kind of ['edit', 'rename'] as const) {
    const [here, there] = times.map((each) => median(each[kind].slice(100))) as [number, number];
    show(
      `${kind}, against a room of 16 files`,
      `${here.toFixed(2)} ms to ${there.toFixed(2)} ms: ${(here / there).toFixed(2)}x`,
    );
  }
}

const owner = new Crabrix({ relay: relay.url });
let link = '';
const creating = await timed(async () => ({ link } = await owner.create({ name: 'Repository', files, brief: true })));
const total = paths.reduce((sum, path) => sum + files[path]!.data.length, 0);
show(
  `create: ${paths.length} files, ${kb(total)}`,
  `${creating.toFixed(0)} ms, ${kb((await relay.usage()).bytes)} in the relay`,
);
await joinAndRead(`join and read a file of ${kb(files[typical]!.data.length)}`, link);
await joinAndRead('the same at 1 Mbit/s and 50 ms', link, { bitsPerSecond: 1e6, roundTripMs: 50 });

const searcher = new Crabrix({ prefetch: false });
await searcher.connect(link);
const searches = [];
for (let round = 0; round < 8; round++)
  searches.push(await timed(() => searcher.search('fn \\w+_never_there\\(', { regex: true })));
show('search all of it: first, then later', `${searches[0]!.toFixed(0)} ms, ${median(searches).toFixed(0)} ms`);
searcher.close();

await type(link);
await joinAndRead('join and read after that', link);

const toy = new Crabrix({ relay: relay.url });
const few = [typical, ...bySize.filter((path) => path !== typical).slice(0, 15)];
await toy.create({ name: 'Toy', files: Object.fromEntries(few.map((path) => [path, files[path]!])) });
const second = new Crabrix({ relay: relay.url });
await second.create({ name: 'Repository', files, brief: true });
await editAndRename(second, toy);
await second.endRoom();

const changed = sources.filter((_, at) => (at * 500) % sources.length < 500);
const { revision, document } = await owner.snapshot();
const changes = changed.map((path) => ({ path, text: `// changed\n${document.files[path]}` }));
show(
  `one commit to ${changed.length} files`,
  `${(await timed(() => owner.apply({ expectedRevision: revision, changes }))).toFixed(0)} ms`,
);
await joinAndRead('join and read after that', link);
await joinAndRead('the same at 1 Mbit/s and 50 ms', link, { bitsPerSecond: 1e6, roundTripMs: 50 });

const lines = Array.from({ length: 3600 }, (_, n) => `let alpha = step(${n});\n`.padStart(28));
const last = await toy.create({ name: 'History', files: { 'main.rs': lines.join('') } });
let current = last.revision;
for (let call = 0; call < 1000; call++) {
  const [oldText, newText] = call % 2 ? ['omega', 'alpha'] : ['alpha', 'omega'];
  const changes = [{ path: 'main.rs', edits: [{ oldText, newText, replaceAll: true }] }];
  current = (await toy.apply({ expectedRevision: current, changes })).revision;
}
await joinAndRead('join a 100 KB room after 1,000 times 3,600 replacements', last.link, {}, 'main.rs');
const { id } = last.files[0]!;
const operations = [
  { kind: 'delete' as const, file: { id } },
  { kind: 'purge' as const, id },
];
const { planHash } = await toy.planChanges(operations);
const purge = () => toy.applyOperations({ operations, planHash, expectedRevision: current, operationId: 'purge' });
show('purge that file', `${(await timed(purge)).toFixed(0)} ms`);

for (const client of [owner, toy, second]) client.close();
await relay.close();
