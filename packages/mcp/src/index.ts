export { createMcpServer, type McpServer } from './server.ts';
