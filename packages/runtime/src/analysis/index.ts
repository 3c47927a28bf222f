export type { Analyst } from '../controller/directory.ts';
export { clip, fitting } from '../jobs/clip.ts';
export type {
  AnalysisStatus,
  Completion,
  Cursor,
  Findings,
  Place,
  ProjectChange,
  Question,
  SpanEdit,
} from '../rpc/questions.ts';
export { BOUNDS } from '../rpc/questions.ts';
export { type Analyzer, type Subject, Unanswerable } from './analyzer.ts';
export { AnalysisClient, splicesOf } from './client.ts';
export { cursorAt } from './positions.ts';
export { AnalysisProvider } from './provider.ts';
