import { isAbsolute, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk/unstable';
import { withoutSecrets } from '@crabrix/protocol';
import { untrusted } from '@crabrix/tools';

const LINK = /https?:\/\/[^\s<>()"'`]+?\/r\/?(?:#|%23)2[0-9A-Za-z]+/;

export interface Prompt {
  /** What the person typed, less the link. */
  words: string;
  /** For the model: with what they attached, and with no link. */
  request: string;
  /** A link that they typed. One inside an attached file does not count. */
  link: string | undefined;
}

/** The tools know a file by its path in the project. */
function nameOf(uri: string, cwd: string): string {
  const url = URL.parse(uri);
  if (url?.protocol !== 'file:' || url.host || /%2f/i.test(url.pathname)) return uri;
  const path = relative(cwd, fileURLToPath(url));
  return path.startsWith('..') || isAbsolute(path) ? uri : path.replaceAll('\\', '/') + url.hash;
}

function blockText(block: ContentBlock, cwd: string): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return ` ${nameOf(block.uri, cwd)} `;
  if (block.type !== 'resource' || !('text' in block.resource))
    return ' [An attachment that is not text is left out.] ';
  return `\n${nameOf(block.resource.uri, cwd)}:\n${untrusted(block.resource.text)}\n`;
}

export function readPrompt(blocks: ContentBlock[], cwd: string): Prompt {
  const typed = blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join(' ');
  const request = blocks.map((block) => blockText(block, cwd)).join('');
  return {
    words: withoutSecrets(typed.replace(LINK, '')).trim(),
    request: withoutSecrets(request.replace(LINK, '[the room that you are in]')).trim(),
    link: LINK.exec(typed)?.[0],
  };
}
