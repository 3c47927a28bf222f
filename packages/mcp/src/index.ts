export { createMcpServer, type McpServer } from './connection.ts';
export type { McpOptions } from './options.ts';
