import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { inputSchema } from './input-schema.ts';
import { TOOLS } from './tools/index.ts';

const PAGE = new URL('../../../docs/tools.md', import.meta.url);
const HEADING = '## Reference\n';

function section({ name, description, input, annotations }: (typeof TOOLS)[number]) {
  const { properties = {}, required = [] } = inputSchema(input);
  const names = Object.keys(properties).map((field) => `\`${field}${required.includes(field) ? '' : '?'}\``);
  const takes = `${annotations.readOnlyHint ? 'Read-only. ' : ''}Arguments: ${names.join(', ') || 'none'}.`;
  return `\n### \`${name}\`\n\n${takes}\n\n> ${description}\n`;
}

test('docs/tools.md lists the tools as they are defined (`npx vitest run reference -u` rewrites it)', async () => {
  const [introduction] = (await readFile(PAGE, 'utf8')).split(HEADING);
  const sections = `\nThe quotations are what a model is told. \`?\` marks an optional argument.\n${TOOLS.map(section).join('')}`;
  await expect(introduction + HEADING + sections).toMatchFileSnapshot('../../../docs/tools.md');
});
