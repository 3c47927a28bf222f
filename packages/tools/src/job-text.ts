import type {
  BuildProgress,
  EngineDownload,
  JobPage,
  JobStatus,
  JobSummary,
  Local,
  RuntimeClients,
  RuntimeGrant,
  TestResults,
} from '@crabrix/sdk';
import { lines, untrusted } from './text.ts';

function downloadText({ step, loaded, total }: EngineDownload): string {
  return `engine ${step}${total > 0 ? `, ${Math.floor((100 * loaded) / total)}%` : ''}`;
}

export function grantText(grant: RuntimeGrant | null): string {
  if (!grant) return 'no grant';
  return `granted ${grant.operations.join(', ')}${grant.expiresAt ? ` until ${grant.expiresAt}` : ''}`;
}

export function clientsText({ controller, source, clients, action }: RuntimeClients): string {
  const rows = clients.map(
    ({
      fingerprint,
      name,
      engine,
      version,
      operations,
      cargo,
      sandboxed,
      fallback,
      ready,
      busy,
      grant,
      pending,
      download,
    }) => {
      const loading = download ? downloadText(download) : 'loads its engine at the first job';
      const traits = [
        ready ? 'ready' : loading,
        !sandboxed && 'no sandbox',
        busy && 'busy',
        grantText(grant),
        pending && 'request pending',
        fallback,
      ];
      return `${fingerprint}: ${name} (${engine}, ${cargo ? 'Cargo' : 'rustc'} ${version}); offers ${operations.join(', ')}; ${traits.filter(Boolean).join('; ')}`;
    },
  );
  return lines(
    `revision ${source.revision}`,
    `your fingerprint ${controller}`,
    `Next: ${action}`,
    untrusted(
      lines(...rows, `files: ${source.paths.join(', ')}${source.fileCount ? `, … (${source.fileCount} in all)` : ''}`),
    ),
  );
}

function heading({ job, target, sourceRevision, state, outcome, exitCode }: JobSummary): string {
  const result = `${outcome && outcome !== state ? `: ${outcome}` : ''}${exitCode === null ? '' : `, exit code ${exitCode}`}`;
  return lines(`revision ${sourceRevision}`, `job ${job} on ${target} is ${state}${result}`);
}

function fenced(title: string, body: string | undefined): string | false {
  return !!body && `${title}:\n${untrusted(body)}`;
}

const diagnosticsText = (diagnostics: JobStatus['diagnostics'] = []): string =>
  diagnostics.map(({ rendered, message }) => (rendered || message).trimEnd()).join('\n\n');

const localsText = (locals: Local[] = []): string =>
  lines(...locals.map(({ name, type, value }) => `${name}: ${type} = ${value}`));

function buildText({ step, done, total }: BuildProgress): string {
  return `${step}: ${done}${total > 0 ? ` of ${total}` : ''} crates`;
}

const failuresText = ({ failures }: TestResults): string =>
  failures.map(({ name, path, line, output }) => lines(path ? `${name} (${path}:${line})` : name, output)).join('\n\n');

function statusText(status: JobStatus): string {
  const { location, frames = [], download, build, tests, formatted } = status;
  const callers = frames.map(({ name, path, line }) => `  in ${name} (${path}:${line})`);
  return lines(
    heading(status),
    download && downloadText(download),
    status.fallback,
    build && buildText(build),
    tests && `tests: ${tests.passed} passed, ${tests.failed} failed, ${tests.ignored} ignored`,
    formatted &&
      `${formatted.length === 0 ? 'Nothing needed formatting' : 'Formatted'}; the room is at revision ${status.revision}`,
    status.action && `Next: ${status.action}`,
    fenced('why', status.message),
    location && fenced('paused before', lines(`${location.path}:${location.line}`, ...callers)),
    fenced('formatted', formatted?.join('\n')),
    tests && fenced('failures', failuresText(tests)),
    fenced('locals', localsText(status.locals)),
    fenced('diagnostics', diagnosticsText(status.diagnostics)),
    fenced('stdout', status.stdout),
    fenced('stderr', status.stderr),
  );
}

function pageText(page: JobPage & { action?: string }): string {
  const { part, cursor, end, total, action } = page;
  const body = page.text ?? (diagnosticsText(page.diagnostics) || localsText(page.locals));
  return lines(
    heading(page),
    action,
    `${part} from ${cursor} to ${end} of ${total}${page.outcome ? '' : ' so far'}`,
    body && untrusted(body),
  );
}

export function jobText(answer: JobStatus | JobPage): string {
  return 'part' in answer ? pageText(answer) : statusText(answer);
}
