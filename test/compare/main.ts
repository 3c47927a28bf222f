import { parseArgs } from 'node:util';
import { compareFiles } from './files.ts';
import { compareProjects, projectsIn } from './projects.ts';

const USAGE = `Usage: npm run compare -- FOLDER [--engine wasm|native] [--edition 2021|2024] [--test] [--only NAME]...

If FOLDER is a Cargo project or holds some, compares each one's tests, once shared, with \`cargo test\`.
Otherwise compares stdout and exit code of each .rs file under it, under Run and Debug, with this machine's rustc;
--test also compares their tests. The reference runs outside any sandbox, so give it only code that you trust.`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    engine: { type: 'string' },
    edition: { type: 'string', default: '2021' },
    test: { type: 'boolean', default: false },
    only: { type: 'string', multiple: true },
  },
});
const [folder] = positionals;
const engines = (['wasm', 'native'] as const).filter((name) => name === (values.engine ?? name));
if (!folder || engines.length === 0 || (values.edition !== '2021' && values.edition !== '2024')) {
  console.error(USAGE);
  process.exit(1);
}

if (projectsIn(folder).length > 0) await compareProjects(folder, engines, values.only);
else await compareFiles(folder, engines, values.edition, values.test);
