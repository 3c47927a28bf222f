import { BOUNDS, clip, type Findings, type Question, Unanswerable } from '@crabrix/runtime/analysis';
import {
  type CodeAction,
  CodeActionRequest,
  DiagnosticSeverity,
  DocumentDiagnosticRequest,
  HoverRequest,
  type MarkupContent,
  RenameRequest,
  SignatureHelpRequest,
} from 'vscode-languageserver-protocol';
import { changeOf } from './changes.ts';
import { completions, importFor } from './completions.ts';
import { cursorOf, documentOf, type Inquiry, spanOf } from './inquiry.ts';
import { definition, references } from './places.ts';

/** Markdown, cut at its fences into prose and code. Nothing else of it is interpreted. */
async function hover(inquiry: Inquiry): Promise<Findings['hover']> {
  const reply = await inquiry.server.request(HoverRequest.type, cursorOf(inquiry), inquiry.signal);
  const markdown = clip((reply?.contents as MarkupContent | undefined)?.value ?? '', BOUNDS.prose);
  return markdown
    .split(/^```.*$/m)
    .map((part, index) => ({ isCode: index % 2 === 1, text: (index % 2 ? part : part.replace(/^---$/gm, '')).trim() }))
    .filter(({ text }) => text)
    .slice(0, BOUNDS.places);
}

async function signature(inquiry: Inquiry): Promise<Findings['signature']> {
  const reply = await inquiry.server.request(SignatureHelpRequest.type, cursorOf(inquiry), inquiry.signal);
  const found = reply?.signatures[reply.activeSignature ?? 0];
  if (!found) return null;
  const active = found.parameters?.[found.activeParameter ?? reply.activeParameter ?? -1]?.label;
  return { text: clip(found.label, BOUNDS.prose), active: Array.isArray(active) ? active : undefined };
}

async function problems(inquiry: Inquiry): Promise<Findings['problems']> {
  const { textDocument } = cursorOf(inquiry);
  const report = await inquiry.server.request(DocumentDiagnosticRequest.type, { textDocument }, inquiry.signal);
  return ('items' in report ? report.items : [])
    .filter(({ severity = DiagnosticSeverity.Error }) => severity <= DiagnosticSeverity.Warning)
    .slice(0, BOUNDS.problems)
    .map(({ range, severity, message }) => ({
      ...spanOf(inquiry, inquiry.file, range),
      level: severity === DiagnosticSeverity.Warning ? 'warning' : 'error',
      message: clip(String(message), BOUNDS.line),
    }));
}

async function rename(inquiry: Inquiry, newName: string): Promise<Findings['rename']> {
  const edit = await inquiry.server.request(RenameRequest.type, { ...cursorOf(inquiry), newName }, inquiry.signal);
  if (!edit) throw new Unanswerable('There is nothing to rename here.');
  return changeOf(inquiry, edit);
}

/** Only those that are edits of the room. An action's command is never run. */
async function fixes(inquiry: Inquiry, length: number): Promise<Findings['fixes']> {
  const { textDocument, position: start } = cursorOf(inquiry);
  const range = { start, end: documentOf(inquiry.file).positionAt(inquiry.offset + length) };
  const parameters = { textDocument, range, context: { diagnostics: [] } };
  const actions = ((await inquiry.server.request(CodeActionRequest.type, parameters, inquiry.signal)) ??
    []) as CodeAction[];
  const isFix = ({ kind }: CodeAction): number => Number(kind === 'quickfix');
  const usable = actions
    .sort((a, b) => isFix(b) - isFix(a))
    .flatMap(({ title, edit }) => {
      try {
        return edit ? { title: clip(title, BOUNDS.line), change: changeOf(inquiry, edit) } : [];
      } catch {
        return [];
      }
    });
  const share = BOUNDS.answerLength / BOUNDS.fixes;
  return usable.filter((fix) => JSON.stringify(fix).length < share).slice(0, BOUNDS.fixes);
}

export function answer(question: Question, inquiry: Inquiry): Promise<Findings[Question['kind']]> {
  switch (question.kind) {
    case 'import':
      return importFor(inquiry, question.path);
    case 'rename':
      return rename(inquiry, question.name);
    case 'fixes':
      return fixes(inquiry, question.length);
    default:
      return { completions, hover, signature, definition, references, problems }[question.kind](inquiry);
  }
}
