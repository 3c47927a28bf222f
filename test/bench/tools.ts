// What an agent waits for in a tool call.
import type { Contest } from './figures.ts';
import { call } from './tools/call.ts';
import { files } from './tools/files.ts';
import { search } from './tools/search.ts';

export { tools } from './tools/small.ts';

export function toolsIn(repository: string): Record<string, Contest<any>> {
  return {
    'repository-search': search(repository),
    'repository-files': files(repository),
    'repository-live-files': files(repository, true),
    'repository-call': call(repository),
  };
}
