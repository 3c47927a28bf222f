import { Console } from 'node:console';
import { serveBridge } from './server.ts';

const EXIT_MS = 1000;

// Stdout carries replies only, whatever a dependency logs.
globalThis.console = new Console(process.stderr);
// Ctrl-C reaches the whole process group. The program that owns this process may still want to end its room.
process.on('SIGINT', () => {});
// The owner has gone, and the end of stdin follows.
process.stdout.on('error', () => {});

try {
  await serveBridge(process.stdin, process.stdout);
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
// Time to say goodbye to the relay, but a download or a silent network must not keep the process.
setTimeout(() => process.exit(), EXIT_MS).unref();
