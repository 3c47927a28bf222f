import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isProcMacro, readWorkspace } from '@crabrix/project/cargo';

const sorted = <T>(items: T[]): T[] => items.toSorted((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
const tidy = (text: string | null | undefined) => text?.replace(/[\s^]|\+.*/g, '');

/** What `cargo metadata` says of a folder, or `refused`. */
export function byCargo(cargo: string, given: string): unknown {
  const folder = realpathSync(given);
  const args = ['metadata', '--no-deps', '--offline', '--format-version=1', `--manifest-path=${folder}/Cargo.toml`];
  const { status, stdout } = spawnSync(cargo, args, { encoding: 'utf8', maxBuffer: 1 << 26 });
  if (status !== 0) return 'refused';
  const metadata = JSON.parse(stdout);
  return sorted(
    metadata.packages.map((member: any) => ({
      name: member.name,
      version: member.version,
      edition: member.edition,
      isDefault: metadata.workspace_default_members.includes(member.id),
      defaultRun: member.default_run ?? undefined,
      features: member.features,
      targets: member.targets.map((target: any) => ({
        kind: target.kind[0].replace(/^(r|c?dy|static)lib$/, 'lib').replace('custom-build', 'build-script'),
        name: target.name,
        path: relative(folder, target.src_path),
        edition: target.edition,
        crateTypes: target.crate_types,
        test: target.test,
        doctest: target.doctest,
        requiredFeatures: target['required-features'] ?? [],
      })),
      dependencies: sorted(
        member.dependencies.map((dependency: any) => [
          dependency.rename ?? dependency.name,
          dependency.name,
          dependency.kind ?? 'normal',
          tidy(dependency.req),
          dependency.path ? relative(folder, dependency.path) : dependency.source.split('+')[0],
          dependency.optional,
          dependency.uses_default_features,
          dependency.features,
          tidy(dependency.target),
        ]),
      ),
    })),
  );
}

/** The same, by Crabrix's model. */
export function byModel(folder: string): unknown {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) => /\.(rs|toml)$/.test(path));
  const workspace = readWorkspace({ paths, read: (path) => readFileSync(join(folder, path), 'utf8') })!;
  if (workspace.problems.length > 0) return 'refused';
  return sorted(
    workspace.members.map((member) => ({
      name: member.name,
      version: member.version,
      edition: member.edition,
      isDefault: workspace.defaultMembers.includes(member),
      defaultRun: member.defaultRun,
      features: member.features,
      targets: member.targets.map(({ harness, ...target }) => ({
        ...target,
        kind: isProcMacro({ harness, ...target }) ? 'proc-macro' : target.kind,
      })),
      dependencies: sorted(
        member.dependencies.map((dependency) => [
          dependency.name,
          dependency.package,
          dependency.kind,
          tidy(dependency.requirement),
          dependency.source.kind === 'path' ? dependency.source.folder : dependency.source.kind,
          dependency.optional,
          dependency.defaultFeatures,
          dependency.features,
          tidy(dependency.platform),
        ]),
      ),
    })),
  );
}
