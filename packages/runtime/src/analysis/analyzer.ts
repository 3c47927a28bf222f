import type { FileView, ProjectView } from '@crabrix/project';
import type { Cancel } from '@crabrix/protocol';
import type { AnalysisStatus, Findings, Question } from '../rpc/questions.ts';

/** Where a question is about, in a view that holds still while the room moves on. */
export interface Subject {
  view: ProjectView;
  file: FileView;
  offset: number;
  /** Turns an offset in one of the view's files into a position for the answer. */
  position(file: FileView, offset: number): unknown;
}

/** Why a question has no answer, in words for whoever asked it. */
export class Unanswerable extends Error {}

/** A language server for one room. It gets one call at a time, and views whose files are all loaded. */
export interface Analyzer {
  readonly status: AnalysisStatus;
  on(event: 'status', listener: () => void): Cancel;
  /** The room has been still for a moment, so slow work such as fetching crates is worth starting. */
  settle(view: ProjectView): Promise<void>;
  answer(question: Question, subject: Subject, signal: AbortSignal): Promise<Findings[Question['kind']]>;
  close(): Promise<void>;
}
