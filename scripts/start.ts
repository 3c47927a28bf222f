import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { readFolder } from '@crabrix/folder';
import { DEFAULT_LIMITS } from '@crabrix/protocol';

const built = (name: string): string => pathToFileURL(resolve('dist', name)).href;
const { Crabrix }: typeof import('@crabrix/sdk') = await import(built('index.js'));
const { createRelay }: typeof import('../packages/cli/src/commands/relay/entry.ts') = await import(built('relay.js'));

const { files, edition } = await readFolder('examples/checkout', { limits: DEFAULT_LIMITS });
// A free port, so that this never collides with the background relay that agents start.
const relay = await createRelay({ port: 0 });
const creator = new Crabrix({ relay: relay.url });
const { link } = await creator.create({ name: 'Checkout', files, edition });
creator.close();

const configuration = { mcpServers: { crabrix: { command: 'node', args: [resolve('dist/cli.js')] } } };
console.log(`
MCP configuration for this checkout:

${JSON.stringify(configuration, null, 2)}

A relay is running at ${relay.url} until you press Ctrl-C.
Open this room in a browser, or give the link to an agent. It lasts an hour and works on this machine only.
For one that works anywhere, run: node ${resolve('dist/cli.js')} share examples/checkout --public

${link}`);
