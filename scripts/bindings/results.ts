import type { Shapes } from './shape.ts';

const NOTICE = `{
  [Kind in keyof Api.CrabrixEvents]: { kind: Kind } & (
    Api.CrabrixEvents[Kind] extends { kind: unknown } ? Record<Kind, Api.CrabrixEvents[Kind]> : Api.CrabrixEvents[Kind]
  );
}[keyof Api.CrabrixEvents]`;

const RUST_PLAN_FIELDS = `/// What was planned.
#[serde(skip)]
pub operations: Vec<crate::Operation>,
#[serde(skip)]
pub(crate) merge: bool,
#[serde(skip)]
pub(crate) message: Option<String>,`;

/** What calls give. An object that these hold needs no row: without one, it is named after its type or its field. */
export const RESULTS: Shapes = {
  Status: {
    type: 'Api.Status',
    doc: "a room's files, people and events. It holds no link.",
    go: { embeds: ['Listing', 'Presence'] },
    rust: { types: { format: 'u32' } },
  },
  Created: {
    type: 'Api.Created',
    doc: "a new room's status, with its edit link.",
    go: { embeds: ['Status', 'Invitation'] },
    rust: { embeds: ['Status'] },
  },
  Invitation: {
    type: "Omit<Api.Handoff, 'mode' | 'expiresAt'>",
    doc: 'a link and where it works. Whoever has the link gets in.',
    rust: false,
  },
  Handoff: {
    type: 'Api.Handoff',
    doc: 'a link to pass on. It is a secret: whoever has it gets in.',
    go: { embeds: ['Invitation'] },
  },
  Presence: {
    type: "Api.CrabrixEvents['presence']",
    doc: 'who is in the room, and what they have selected.',
    rust: false,
  },
  Participant: { type: 'Api.ParticipantRow', doc: 'someone in the room. A name is a label, not an identity.' },
  Selection: { type: 'Api.SelectionRow', doc: 'a highlighted range. Its offsets count UTF-16 code units, not bytes.' },
  Selected: {
    type: 'Api.Selected',
    doc: 'your own selection, and the revision that its offsets are for.',
    go: { embeds: ['Selection'] },
    rust: { embeds: ['Selection'] },
  },
  Event: {
    type: 'Api.RoomEvent',
    doc: 'something that a participant did.',
    values: {
      edit: 'They changed the project.',
      message: 'They said something.',
      question: 'A viewer asked something.',
      join: 'They came in.',
      leave: 'They left.',
      run: 'They ran the code. All of this is as they report it.',
    },
    go: { types: { outcome: 'Outcome' } },
    rust: { types: { diagnostics: 'u64' } },
  },
  Notice: {
    type: NOTICE,
    doc: 'news from the room, as it happens.',
    values: {
      change: 'The project has a new revision.',
      presence: 'Someone came, left or moved their selection.',
      message: 'Someone else said something.',
      question: 'A viewer asked something.',
      lock: 'The room was locked or unlocked.',
      folder: 'Something happened between the live folder and the room.',
      held: "The changes that wait for the folder's owner are now these.",
      progress: 'Content is on its way to or from the relay, counted in bytes.',
      connection: 'The connection came up, or went down for this reason.',
      tunnel: "A public room's tunnel was lost or is back. If it has moved, visitors need the new links.",
      ended: 'The room expired, was ended, or cannot be reached any more.',
    },
    go: { embeds: ['Presence'] },
  },

  Listing: { type: 'Api.Listing', doc: "a project's files, without their texts.", rust: false },
  File: { type: 'Api.FileRow', doc: 'a file, without its text. Its ID stays the same when it is moved.' },
  RecoveryFile: {
    type: 'Api.RecoveryRow',
    doc: 'a deleted file, until it is purged.',
    go: { embeds: ['File'] },
    rust: { embeds: ['File'] },
  },
  Blocker: { type: "Api.Listing['blocked'][number]", doc: 'a reason why a project cannot run.' },
  Snapshot: {
    type: 'Api.Snapshot',
    doc: 'the project at one revision.',
    go: { embeds: ['Listing'] },
    rust: { types: { format: 'u32' } },
  },
  Document: { type: "Api.Snapshot['document']", doc: "a project's settings, and its text files by path." },
  SearchResult: { type: 'Api.SearchResult', doc: 'a page of the lines that match.' },
  SearchMatch: { type: 'Api.SearchMatch', doc: 'a line that matches.' },
  LineRange: { type: 'Api.LineRange', doc: 'part of a file. The zero value is all of it.', rust: false },
  FileText: {
    type: 'Api.FileText',
    doc: "a file's text, or the lines of it that were asked for.",
    go: { embeds: ['LineRange'] },
  },

  Applied: {
    type: 'Api.Applied',
    doc: 'what a commit did. Pass its revision to your next edit or run.',
    rust: {
      type: 'Api.Applied & {\n/** An earlier call with this operation ID had landed. */\nalreadyApplied?: boolean }',
    },
  },
  OperationsApplied: {
    type: 'Api.OperationsApplied',
    doc: 'what applying a plan did.',
    go: { embeds: ['Applied'] },
    rust: false,
  },
  FileChange: { type: "Api.Applied['files'][number]", doc: 'what happened to one file.' },
  Plan: {
    type: 'Api.Plan',
    doc: 'what operations would do.',
    go: { extra: '// What was planned.\nOperations []Operation `json:"operations"`' },
    rust: { extra: RUST_PLAN_FIELDS },
  },
  Outline: { type: "Api.Plan['after']", doc: 'a project as it would be.' },
  FileSize: { type: "Api.Plan['after']['files'][number]", doc: 'a row of an [Outline].' },

  FolderStatus: { type: 'Api.FolderStatus', doc: 'the state of a live folder.' },
  FolderEvent: { type: 'Api.FolderEvent', doc: 'something that happened between a live folder and the room.' },
  PathReason: { type: 'Api.PathReason', doc: 'a path, and why it is left out or held.' },
  HeldFile: {
    type: 'Api.HeldFile',
    doc: 'a change in the room that reaches the folder only once its owner accepts it.',
  },
  HeldAnswer: { type: 'Api.HeldAnswer', doc: 'what came of answering for a held file or a save.' },

  RuntimeClients: { type: 'Api.RuntimeClients', doc: "the list of hosts that offer to run the room's code." },
  RuntimeSource: { type: "Api.RuntimeClients['source']", doc: 'what a job would run.' },
  RuntimeClient: { type: 'Api.RuntimeClient', doc: 'a host: a browser tab, a runner or this machine.' },
  RuntimeRequest: { type: 'Api.RuntimeRequest', doc: 'a request to use a host.' },
  Grant: { type: 'Api.RuntimeGrant', doc: 'what a host lets you do.' },
  Download: {
    type: 'Api.EngineDownload',
    doc: 'how far an engine has loaded.',
    go: { types: { loaded: 'int64', total: 'int64' } },
    rust: { types: { loaded: 'u64', total: 'u64' } },
  },
  JobSummary: { type: 'Api.JobSummary', doc: 'what every answer about a job holds.', rust: false },
  JobStatus: {
    type: 'Api.JobStatus',
    doc: "a job's state, with the first page of each of its parts.",
    go: { embeds: ['JobSummary'], types: { nextCursors: 'map[Part]int' } },
    rust: { types: { exitCode: 'Option<i64>', nextCursors: 'BTreeMap<Part, usize>' } },
  },
  JobPage: {
    type: 'Api.JobPage',
    doc: 'a stretch of one part. Positions count UTF-16 code units of output, or items of a list.',
    go: { embeds: ['JobSummary'] },
    rust: { types: { exitCode: 'Option<i64>', text: 'String' } },
  },
  BuildProgress: {
    type: 'Api.BuildProgress',
    doc: 'how many crates have been fetched or compiled. The total is 0 while unknown.',
  },
  TestResults: { type: 'Api.TestResults', doc: "the tally of a job's tests, documentation tests included." },
  TestFailure: { type: 'Api.TestFailure', doc: 'a test that failed.' },
  Diagnostic: {
    type: 'Api.Diagnostic',
    doc: 'an error or warning from the compiler.',
    go: { embeds: ['Location'], types: { column: 'int', endLine: 'int', endColumn: 'int' } },
  },
  Location: {
    type: 'Api.SourceLocation',
    doc: 'a path in the project, and a line counted from 1.',
    rust: { exhaustive: true },
  },
  Frame: {
    type: 'Api.Frame',
    doc: 'a call that has not returned.',
    go: { embeds: ['Location'] },
    rust: { embeds: ['Location'] },
  },
  Local: { type: 'Api.Local', doc: 'a variable of a paused job.' },
};
