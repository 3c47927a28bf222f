#!/usr/bin/env node
// Old versions of Node must be able to parse this file, so it imports nothing statically.
const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);

if (!(major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19))) {
  console.error(
    `Crabrix needs Node 20.19, or 22.12 or later, and this is Node ${process.versions.node} (${process.execPath}).\n` +
      'Next: Install a current Node from https://nodejs.org.',
  );
  process.exit(1);
}

if (process.argv.length === 2 && process.stdin.isTTY) {
  console.error('Serving MCP on stdio; Ctrl-C stops. `crabrix --help` lists the other commands.');
}

// Zod would compile each schema at its first use, which costs more than it ever saves here.
Object.assign(globalThis, { __zod_globalConfig: { jitless: true } });

function start(): Promise<unknown> {
  // MCP hosts wait for this start, so it skips the argument parser when there is nothing to parse.
  if (process.argv.length === 2) return import('@crabrix/mcp/stdio').then((mcp) => mcp.serveStdio({}));
  return import('./main.ts');
}

if (major >= 22) import('./compile-cache.ts').then(start);
else start();
