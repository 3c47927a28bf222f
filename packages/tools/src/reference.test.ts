import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { inputSchema } from './input-schema.ts';
import { TOOLS } from './tools/index.ts';

const PAGE = new URL('../../../docs/tools.md', import.meta.url);
const HEADING = '## Reference\n';

function row({ name, description, input, annotations }: (typeof TOOLS)[number]) {
  const { properties = {}, required = [] } = inputSchema(input);
  const names = Object.keys(properties).map((field) => `\`${field}${required.includes(field) ? '' : '?'}\``);
  return `| \`${name}\`${annotations.readOnlyHint ? ' (read-only)' : ''} | ${names.join(', ')} | ${description} |\n`;
}

test('docs/tools.md lists the tools as they are defined (`npx vitest run reference -u` rewrites it)', async () => {
  const [introduction] = (await readFile(PAGE, 'utf8')).split(HEADING);
  const table = `\n| tool | arguments | what a model is told |\n| --- | --- | --- |\n${TOOLS.map(row).join('')}`;
  await expect(introduction + HEADING + table).toMatchFileSnapshot('../../../docs/tools.md');
});
