type Input = Record<string, unknown>;

/** A tool call, for people to follow. */
export interface CallTitle {
  title: string;
  kind: 'read' | 'edit' | 'search' | 'execute' | 'other';
  locations: { path: string; line?: number }[];
}

const MAX_TITLE_LENGTH = 120;

const RUNS: Record<string, string> = {
  check: 'Checking the code',
  build: 'Building',
  run: 'Running the program',
  test: 'Running the tests',
  debug: 'Debugging',
  clippy: 'Running Clippy',
  format: 'Formatting',
};

/** The arguments are a model's and not yet checked, so nothing is taken for granted. */
function pathsIn(rows: unknown): string[] {
  const paths = [rows].flat().map((row) => {
    const { path, file } = (row ?? {}) as { path?: unknown; file?: { path?: unknown } };
    return path ?? file?.path;
  });
  return [...new Set(paths.filter((path) => typeof path === 'string'))];
}

function gist(name: string, input: Input, paths: string[]): [CallTitle['kind'], string] {
  const files = paths.join(', ') || 'the project';
  switch (name.replace('crabrix_', '')) {
    case 'search':
      return ['search', `Searching for ${JSON.stringify(input.pattern)}`];
    case 'read_file':
    case 'snapshot':
      return ['read', `Reading ${files}`];
    case 'status':
      return ['read', 'Looking at the project'];
    case 'select':
      return ['other', `Pointing at ${files}`];
    case 'plan_changes':
      return ['other', `Planning changes to ${files}`];
    case 'apply_changes':
    case 'apply_operations':
      return paths.length === 0 && input.message ? ['other', 'Writing to the room'] : ['edit', `Editing ${files}`];
    case 'runtime_clients':
      return ['other', 'Looking for a place to run'];
    case 'runtime_request':
      return ['execute', 'Asking to run the code'];
    case 'runtime_start':
      return ['execute', Object.hasOwn(RUNS, String(input.operation)) ? `${RUNS[String(input.operation)]}` : 'Running'];
    case 'runtime_inspect':
      return ['read', "Reading a job's output"];
    case 'runtime_control':
      return ['execute', 'Steering a job'];
    default:
      return ['other', 'Calling a tool that does not exist'];
  }
}

export function titleOf(name: string, input: Input): CallTitle {
  const paths = pathsIn(input.changes ?? input.operations ?? input);
  const [kind, title] = gist(name, input, paths);
  const line = Number.isInteger(input.startLine) ? (input.startLine as number) : undefined;
  return {
    kind,
    title: title.length > MAX_TITLE_LENGTH ? `${title.slice(0, MAX_TITLE_LENGTH).toWellFormed()}…` : title,
    locations: paths.map((path) => ({ path, line })),
  };
}
