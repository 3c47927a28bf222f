import type { Shapes } from './shape.ts';

/** What calls take: structs in Go, builders in Rust. */
export const OPTIONS: Shapes = {
  Options: {
    type: 'Api.CrabrixOptions',
    doc: "a client's settings. None is needed.",
    rust: { name: 'ClientBuilder', settings: true },
  },
  CreateOptions: {
    type: "Omit<Api.CreateOptions, 'files' | 'format'> & {\n/** Path to text. */\nfiles?: Record<string, string> }",
    doc: 'a room to create.',
    rust: { name: 'NewRoom', start: ['new', 'name'], manual: ['files'] },
  },
  ConnectOptions: { type: 'Api.ConnectOptions', doc: 'a way to enter a room.' },
  StatusOptions: {
    type: 'Api.StatusOptions',
    doc: 'what to list in a status, and how long to wait for it.',
    rust: { name: 'Since', start: ['cursor', 'since'] },
  },
  SnapshotOptions: {
    type: "Omit<Api.SnapshotOptions, 'cursor'>",
    doc: 'what to put in a snapshot.',
  },
  SearchOptions: {
    type: 'Api.SearchOptions',
    doc: 'how to search. By default the pattern is plain text, in any case.',
  },
  ApplyOptions: {
    type: "Omit<Api.ApplyOptions, 'changes'> & { changes?: unknown }",
    doc: 'one commit.',
    go: { types: { changes: '[]Change' } },
    rust: {
      name: 'Changes',
      start: ['at', 'expectedRevision'],
      manual: ['changes'],
      types: { changes: 'Vec<crate::methods::change::Change>' },
    },
  },
  StartOptions: {
    type: `{
      /** A host's fingerprint, or "self" for this machine. */
      target: string;
      operation: Api.RuntimeOperation;
      /** The revision to run, or "latest" for whatever the host has. */
      sourceRevision: string;
    } & Api.StartOptions`,
    doc: 'a job to start.',
    rust: { name: 'NewJob', start: ['new', 'target', 'operation', 'sourceRevision'], manual: ['breakpoints'] },
  },
};
