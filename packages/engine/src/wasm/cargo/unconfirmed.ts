import { type Dependency, isOutside, type Table, type Workspace } from '@crabrix/project/cargo';
import { allows, isRequirement, matchPin, readLock } from '../../crates/versions.ts';

/**
 * Cargo looks up every dependency before it builds anything, also those that the job has no use for. The engine asks
 * no registry, so it knows that one exists only from the project, its lock file or the set. These are the others.
 */
export function unconfirmedDependencies({ packages, members, patches }: Workspace, lock: Table): Dependency[] {
  const locked = { registry: readLock(lock), git: readLock(lock, 'git') };
  const exists = ({ package: name, requirement, source }: Dependency): boolean => {
    if (!isRequirement(requirement)) return false;
    const fits = (each: { name: string; version: string }) =>
      each.name === name && (requirement === '*' || allows(requirement, each.version));
    if (source.kind === 'path') {
      return !isOutside(source.folder) && packages.some((each) => each.folder === source.folder && fits(each));
    }
    if ([...patches, ...locked[source.kind]].some(fits)) return true;
    const match = source.kind === 'registry' && !source.registry ? matchPin(name, requirement, []) : undefined;
    return match !== undefined && !match.unconfirmed;
  };
  return packages.flatMap((owner) =>
    owner.dependencies.filter(
      (each) => (members.includes(owner) || (each.kind !== 'dev' && !each.optional)) && !exists(each),
    ),
  );
}
