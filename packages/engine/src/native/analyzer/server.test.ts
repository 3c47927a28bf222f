import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HoverRequest, type InitializeParams } from 'vscode-languageserver-protocol/node';
import { Server } from './server.ts';

test('a question that comes just as rust-analyzer dies fails, and does not end its lender', async () => {
  const streams = [new PassThrough(), new PassThrough(), new PassThrough()];
  const stream = (fd: number) => streams[fd] as PassThrough;
  const dying = { stream, exitCode: new Promise<number>(() => {}), kill() {} };
  const server = new Server(dying, {} as InitializeParams, new Map(), () => {});
  await once(stream(1).destroy(), 'close');
  const unhandled = vi.fn();
  process.on('unhandledRejection', unhandled);
  onTestFinished(() => void process.off('unhandledRejection', unhandled));

  await expect(server.request(HoverRequest.type, {} as never, new AbortController().signal)).rejects.toThrow('closed');
  await new Promise(setImmediate);
  expect(unhandled).not.toHaveBeenCalled();
});
