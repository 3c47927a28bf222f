import { randomBytes } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { crabrixHome } from '@crabrix/engine/home';
import type { McpOptions } from '@crabrix/mcp';
import { serveHttp } from '@crabrix/mcp/http';
import { CrabrixError } from '@crabrix/protocol';
import { note } from '../../terminal/output.ts';

/** Hosts' settings read the whole file as the token, so its version is in its name. */
const TOKEN_FILE = 'mcp-token-1';

/** The token in a file. A missing file is made, for its owner's eyes only, so a host's settings outlive a restart. */
async function tokenIn(file: string): Promise<string> {
  const action = 'Give --token-file a file that holds one word, or a path at which a new token can be written.';
  let token: string;
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(file, `${randomBytes(32).toString('base64url')}\n`, { flag: 'wx', mode: 0o600 }).catch((error) => {
      if (error.code !== 'EEXIST') throw error;
    });
    token = (await readFile(file, 'utf8')).trim();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new CrabrixError('INVALID_ARGUMENT', `The token file ${file} cannot be used (${code}).`, { action });
  }
  if (/^[!-~]+$/.test(token)) return token;
  throw new CrabrixError('INVALID_ARGUMENT', `${file} does not hold one word of ASCII.`, { action });
}

export async function runHttp(options: McpOptions, port: number, tokenFile?: string): Promise<void> {
  const file = resolve(tokenFile ?? join(crabrixHome(), TOKEN_FILE));
  const server = await serveHttp(options, { port, token: await tokenIn(file) }).catch((error) => {
    if (error.syscall !== 'listen') throw error;
    throw new CrabrixError('OPERATION_FAILED', `Port ${port} cannot be used (${error.code}).`, {
      action: 'Choose another with --port; 0 takes any free one.',
    });
  });
  const stop = (): void => void server.close();
  process.once('SIGTERM', stop).once('SIGINT', stop);
  console.log(server.url);
  note(`Send the header "Authorization: Bearer TOKEN", with the token in ${file}. Ctrl-C stops.`);
}
