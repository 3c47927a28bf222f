import { type LineMatch, type SearchQuery, searchFiles } from '@crabrix/project/search';

export interface SearchRequest {
  query: SearchQuery;
  /** A text is left out when it is the one that came last for that path. */
  files: { path: string; text?: string }[];
  limit: number;
}

let texts = new Map<string, string>();

self.onmessage = ({ data: { query, files, limit } }: MessageEvent<SearchRequest>) => {
  texts = new Map(files.map(({ path, text }) => [path, text ?? texts.get(path) ?? '']));
  const matches: LineMatch[] = [];
  const all = Array.from(texts, ([path, text]) => ({ path, text }));
  for (const match of searchFiles(all, query)) if (matches.push(match) >= limit) break;
  postMessage(matches);
};
