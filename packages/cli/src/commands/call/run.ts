import { text } from 'node:stream/consumers';
import { CrabrixError } from '@crabrix/protocol';
import { Crabrix, type CrabrixOptions } from '@crabrix/sdk';
import { callTool, refusal, TOOLS, type ToolReply } from '@crabrix/tools';
import { EXIT_FAILED } from '../../terminal/failure.ts';
import { NO_LINK_ACTION, readLink } from '../../terminal/input.ts';
import { printJson } from '../../terminal/output.ts';
import { runJob } from './job.ts';

export type CallOptions = CrabrixOptions & { link?: string };

type Input = Record<string, unknown>;

/** The parser's own message quotes the text, which may hold a link. */
function parseObject(json: string): Input | undefined {
  try {
    const value = JSON.parse(json);
    return value?.constructor === Object ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Each call is a new process, so it enters the room first. */
async function visit(crabrix: Crabrix, tool: string, input: Input, link: string | undefined): Promise<ToolReply> {
  if (tool === 'crabrix_create') return callTool(crabrix, tool, input);
  if (tool === 'crabrix_connect') {
    const entry = await readLink(input.link ? String(input.link) : link);
    return callTool(crabrix, tool, { ...input, link: entry.link, creatorKey: input.creatorKey || entry.creatorKey });
  }
  if (link === undefined && !process.env.CRABRIX_LINK) {
    throw new CrabrixError('NOT_CONNECTED', 'This tool needs a room, and no link was given.', {
      action: NO_LINK_ACTION,
    });
  }
  const entry = await readLink(link);
  await crabrix.connect(entry.link, { creatorKey: entry.creatorKey });
  return tool === 'crabrix_runtime_start' ? runJob(crabrix, input) : callTool(crabrix, tool, input);
}

export async function call(
  name: string,
  json: string | undefined,
  { link, ...options }: CallOptions,
  misuse: (problem: string) => never,
): Promise<void> {
  const tool = `crabrix_${name.replace(/^crabrix_/, '')}`;
  const names = TOOLS.map((known) => known.name);
  if (!names.includes(tool)) misuse(`unknown tool '${name}'. The tools are ${names.join(', ')}.`);
  if (json === '-' && link === '-') misuse('stdin can give the arguments or the link, not both; set CRABRIX_LINK');
  const input = parseObject(json === '-' ? await text(process.stdin) : (json ?? '{}'));
  if (!input) return misuse(`the arguments must be a JSON object, such as '{"path": "main.rs"}'`);

  const crabrix = new Crabrix({ ...options, prefetch: false });
  const reply = await visit(crabrix, tool, input, link).catch((error) => refusal(error, {}));
  crabrix.close();
  printJson(reply.structuredContent);
  if (reply.isError) process.exitCode = EXIT_FAILED;
}
