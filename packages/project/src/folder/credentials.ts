import { foldPath } from '../paths/path.ts';
import { lineAt } from '../text/text.ts';

const DATA = '(toml|json|ya?ml|ini|cfg|conf|xml|properties|txt|csv|env)';

/** Matched against a whole path, without case. */
const NAME = new RegExp(
  `(^|/)(${[
    String.raw`[._]netrc|\.(npmrc|pypirc|pgpass|htpasswd|git-credentials|my\.cnf|s3cfg|boto|dockercfg|vault-token)`,
    String.raw`\.(kube/config|docker/config\.json|(aws|ssh|gnupg)/.*)|kubeconfig|\.\w+_history`,
    String.raw`[^/]*\.(env|tfvars|tfvars\.json|tfstate|tfstate\.[^/]*|kubeconfig|p12|pfx|jks|keystore|kdbx|ppk|p8|ovpn)`,
    String.raw`([^/]*[._-])?(secrets?|credentials?|passwords?)([._-][^/]*)?\.${DATA}`,
    String.raw`\.?(secrets?|token|api[_-]?key)|(token|api[_-]?key)\.txt|[^/]*\.(secret|token)`,
    String.raw`(client_secret|service[_-]?account)[^/]*\.json`,
  ].join('|')})$`,
);

const TOKENS: [what: string, pattern: RegExp][] = [
  [
    'a private key',
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY( BLOCK)?-----(\s|\\[rn]|[\w-]{1,20}: [^\n]{0,80}\n){1,20}[\w+/]{40}/g,
  ],
  ['a private key', /\bAGE-SECRET-KEY-1[0-9A-Z]{58}|PuTTY-User-Key-File-\d: /g],
  ['an AWS key', /\b(AKIA|ASIA)[A-Z2-7]{16}\b/g],
  ['a crates.io token', /\bcio(?=[a-z]{0,31}[A-Z0-9])[A-Za-z0-9]{32}\b/g],
  ['an access token', /\b(gh[pousr]_\w{36}|github_pat_\w{40}|glpat-[\w-]{20}|npm_[A-Za-z0-9]{36}|hf_[A-Za-z]{34})/g],
  ['an access token', /\b(xox[abprs]-\d[\w-]{20}|[sr]k_live_\w{20}|sk-(ant|proj)-[\w-]{30}|AIza[\w-]{35})/g],
  [
    'a password in a URL',
    /:\/\/[\w.%-]{1,64}:(?<value>[^\s/@:"']{6,200})@(?!localhost|127\.0\.0\.1|[\w.-]{0,64}example)\w/g,
  ],
];

/** A setting such as `token = "…"` or `DB_PASSWORD=…`, at the start of its line or of an inline table. */
const SETTING =
  /(^|[{,])[ \t]{0,40}(export )?["']?[\w.:/-]{0,80}(token|secret|passw(or)?d|api[_-]?key|(secret|access|private)[_-]key|client-key-data)["']?[ \t]{0,9}[:=][ \t]{0,9}["']?(Bearer )?(?<value>[^\s"',;]{8,4000})["']?[ \t]{0,9}([,}#]|\r?$)/gim;
const SETTINGS_FILE = new RegExp(String.raw`(^|/)[^./]+$|(^|/)\.[^/]+$|\.(${DATA}|sh|tf)$`);
const PLACEHOLDER =
  /[$<>{}()[\]%*]|\.\.\.|example|sample|change-?me|dummy|fake|test|your|xxxx|^(pass(word)?|secret|token)$/i;

/** What people and tools append to a copy's name, and what file managers put before its extension. */
const COPY_ENDING = /(?<=[^/])([._-]?(bak|backup|copy|local|new|old|orig|save|tmp)\d*|[._-]\d+)+$/;
const COPY_MARK = /( -)? \(?(copy( \d+)?|\d+)\)?(?=(\.[^./]*)?$)/;

/** Without case, and under its own name or that of the file which it may be a copy of. */
function isNamed(path: string, pattern: RegExp): boolean {
  const folded = foldPath(path);
  return pattern.test(folded) || pattern.test(folded.replace(COPY_ENDING, '').replace(COPY_MARK, ''));
}

export function isCredentialName(path: string): boolean {
  return isNamed(path, NAME);
}

/** What in a file's text looks like a live credential, and where. Source is searched for known formats only. */
export function credentialIn(path: string, text: string): string | undefined {
  const patterns = isNamed(path, SETTINGS_FILE) ? [...TOKENS, ['a password or token', SETTING] as const] : TOKENS;
  for (const [what, pattern] of patterns) {
    for (const match of text.matchAll(pattern)) {
      const value = match.groups?.value;
      if (value === undefined ? /EXAMPLE|xxxx|0000/i.test(match[0].slice(-12)) : PLACEHOLDER.test(value)) continue;
      // A value of plain words, such as `write` or `github.token`, is a name for something else.
      if (pattern === SETTING && !(/\d/.test(value ?? '') && /[a-z]/i.test(value ?? ''))) continue;
      return `${what} on line ${lineAt(text, match.index + 1)}`;
    }
  }
  return undefined;
}
