// Unpacks the Crabrix that this plugin carries, then becomes its command. With no arguments that is the MCP server.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';

const input = gunzipSync(readFileSync(new URL('bridge.js.gz', import.meta.url)));
const output = execFileSync(process.execPath, ['-'], { input, encoding: 'utf8', windowsHide: true });
const { result, error } = JSON.parse(output);
if (error) {
  console.error(`${error.message} ${error.action}`);
  process.exit(1);
}
process.argv[1] = join(result.folder, 'cli.js');
await import(pathToFileURL(process.argv[1]).href);
