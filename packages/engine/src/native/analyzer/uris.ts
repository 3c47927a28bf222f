import { fileURLToPath, pathToFileURL } from 'node:url';

/** The room's files, as the sandbox shows them. */
export const PROJECT = '/project';

export function uriOf(path: string): string {
  return pathToFileURL(`${PROJECT}/${path}`).href;
}

/** The part of a URI's path below a folder of the sandbox, if it is there. Parsing has removed any `..`. */
export function pathBelow(folder: string, uri: string): string | undefined {
  const path = fileURLToPath(uri);
  return path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : undefined;
}
