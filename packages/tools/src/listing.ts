import { inputSchema } from './input-schema.ts';
import { TOOLS } from './tools/index.ts';

/** The tools as MCP lists them. The build works this out, so that a server starts without loading any tool. */
export const LISTING = TOOLS.map(({ name, description, input, annotations }) => ({
  name,
  description,
  inputSchema: inputSchema(input),
  annotations,
}));
