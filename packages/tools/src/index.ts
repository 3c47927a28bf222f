export { callTool, refusal, type ToolReply } from './call.ts';
export { inputSchema } from './input-schema.ts';
export { repair } from './repair.ts';
export { runQuestion } from './run-question.ts';
export { runToEnd } from './run-to-end.ts';
export { lines, UNTRUSTED_NOTICE, untrusted, unwrapJson } from './text.ts';
export type { CallContext, FolderRequest, Tool } from './tool.ts';
export { TOOLS } from './tools/index.ts';
