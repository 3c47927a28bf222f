import { type Dependency, isOutside, isTable, type Package, type Workspace } from '@crabrix/project/cargo';
import type { CrateSet, PinnedCrate } from '../../crates/set.ts';
import { allows, isRequirement, type Lock, type Match, matchPin, pinnedVersions } from '../../crates/versions.ts';

export interface Located {
  package: Package;
  /** For a crate of the set. */
  pinned?: PinnedCrate;
  match?: Match;
}

/** Something for which Cargo itself refuses to build. */
export class Refusal extends Error {
  readonly manifestPath: string;

  constructor(manifestPath: string, message: string) {
    super(message);
    this.manifestPath = manifestPath;
  }
}

/** The project's own package that a dependency means, by its path or through a patch. */
export function locateInProject(workspace: Workspace, from: Package, dependency: Dependency): Package | undefined {
  const { source, package: name, requirement } = dependency;
  const refuse = (message: string) => new Refusal(from.manifestPath, message);
  if (!isRequirement(requirement)) throw refuse(`\`${requirement}\` is no version of \`${name}\``);
  if (source.kind !== 'path') {
    return workspace.patches.find((each) => each.name === name && allows(requirement, each.version));
  }
  const found = workspace.packages.find(({ folder }) => folder === source.folder);
  if (!found || isOutside(source.folder)) return undefined;
  if (found.name !== name) throw refuse(`the package in ${found.folder} is \`${found.name}\`, not \`${name}\``);
  if (requirement === '*' || allows(requirement, found.version)) return found;
  throw refuse(`\`${name}\` is version ${found.version}, not ${requirement}`);
}

/** Finds the package that a dependency means: in the project, or in the set. */
export class Locator {
  readonly #workspace: Workspace;
  readonly #lock: Lock;
  readonly #crates: () => Promise<CrateSet>;

  constructor(workspace: Workspace, lock: Lock, crates: () => Promise<CrateSet>) {
    this.#workspace = workspace;
    this.#lock = lock;
    this.#crates = crates;
  }

  /** A string names what the engine lacks. */
  async locate(from: Located, dependency: Dependency): Promise<Located | string> {
    const { source, package: name, requirement } = dependency;
    const own = locateInProject(this.#workspace, from.package, dependency);
    if (own) return { package: own };
    if (source.kind === 'path') return `${name}, which lies outside the project`;
    if (source.kind === 'git') return `${name} from Git`;
    if (source.registry) return `${name} from another registry`;
    if (this.#isPatched(name)) return `a patched ${name}`;

    const match = matchPin(name, requirement, from.pinned ? [] : this.#lock);
    if (!match) {
      const versions = pinnedVersions(name).map(({ version }) => version);
      return versions.length > 0 ? `${name} ${requirement} (it has ${versions.join(', ')})` : name;
    }
    const crate = (await this.#crates()).open(match.pin);
    return { package: crate.package, pinned: crate, match };
  }

  #isPatched(name: string): boolean {
    const { patch, replace } = this.#workspace.manifest;
    const sections = [isTable(patch) ? patch['crates-io'] : undefined, replace].filter(isTable);
    return sections.flatMap(Object.entries).some(([key, entry]) => {
      const patched = isTable(entry) && !('path' in entry && this.#workspace.patches.some((p) => p.name === name));
      return patched && (entry.package ?? key.split(/[:@]/)[0]) === name;
    });
  }
}
