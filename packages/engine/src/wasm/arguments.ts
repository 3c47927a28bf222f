import { type Invocation, runsProgram } from '../backend.ts';
import { DEBUG_CRATE } from '../debug/crate.ts';
import { rustcArguments } from '../rustc-arguments.ts';
import { type SupportCrate, supportArguments } from '../support-crate.ts';
import { stabilisedFeatures } from './features.ts';
import { SYSTEM_FOLDER, TARGET, type Task } from './task.ts';

/** The standard library starts a panic with this C function, which the interpreter lacks. */
export const UNWIND_CRATE: SupportCrate = {
  name: 'crabrix_unwind',
  source: `
#![feature(panic_unwind)]
extern crate unwind;
extern "Rust" {
    fn miri_start_panic(payload: *mut u8) -> !;
}
#[no_mangle]
pub unsafe extern "C-unwind" fn _Unwind_RaiseException(
    exception: *mut unwind::_Unwind_Exception,
) -> unwind::_Unwind_Reason_Code {
    miri_start_panic(exception.cast())
}
`,
};

const PLATFORM = ['--sysroot', SYSTEM_FOLDER, `--target=${TARGET}`, '-Zunstable-options'];

/** A debug build as a program sees it, without the standard library's checks of its own unsafe code. */
const PROFILE = ['-Cdebug-assertions=off', '-Coverflow-checks=on', '--cfg=debug_assertions'];

const OPTIMISATIONS = [
  '-Zmir-opt-level=3',
  '-Zinline-mir=yes',
  '-Zinline-mir-hint-threshold=1000',
  '-Zmir-emit-retag=no',
  '-Zmir-keep-place-mention=no',
  '-Zextra-const-ub-checks=no',
];

const INTERPRETER = [
  // The program's "host" is the task's own file system and an empty environment.
  '-Zmiri-disable-isolation',
  '-Zmiri-ignore-leaks',
  '-Zmiri-permissive-provenance',
  '-Zmiri-compare-exchange-weak-failure-rate=0',
  '-Zmiri-provenance-gc=1000000',
];

/** These checks can only ever catch unsafe code. */
const WITHOUT_SOUNDNESS_CHECKS = [
  '-Zmiri-disable-alignment-check',
  '-Zmiri-disable-data-race-detector',
  '-Zmiri-disable-stacked-borrows',
  '-Zmiri-disable-validation',
];

const AS_COMPILER = ['MIRI_BE_RUSTC=target'];
const METADATA = ['--emit=metadata', `--out-dir=${SYSTEM_FOLDER}`];

export type Command = Pick<Task, 'args' | 'env' | 'compileOnly' | 'artifact'>;

export function libraryName({ name }: SupportCrate): string {
  return `lib${name}.rlib`;
}

/** Not under the debugger, whose own reads of locals would break the aliasing rules for the program's raw pointers. */
function needsSoundnessChecks({ files, debug }: Invocation): boolean {
  return !debug && Object.values(files).some((text) => /\bunsafe\b/.test(text));
}

export function programCommand(invocation: Invocation): Command {
  const args = [
    ...rustcArguments(invocation, `${SYSTEM_FOLDER}/${libraryName(DEBUG_CRATE)}`),
    ...PLATFORM,
    ...PROFILE,
    `-Zcrate-attr=feature(${stabilisedFeatures(invocation.edition)})`,
  ];
  if (invocation.library) return { args: [...args, ...METADATA], env: AS_COMPILER };
  const unwind = `--extern=force:${UNWIND_CRATE.name}=${SYSTEM_FOLDER}/${libraryName(UNWIND_CRATE)}`;
  const speed = needsSoundnessChecks(invocation) ? [] : [...OPTIMISATIONS, ...WITHOUT_SOUNDNESS_CHECKS];
  return { args: [...args, unwind, ...speed, ...INTERPRETER], env: [], compileOnly: !runsProgram(invocation) };
}

export function supportCommand(crate: SupportCrate): Command {
  const args = [...supportArguments(crate), ...PLATFORM, ...OPTIMISATIONS, '-Cdebug-assertions=off', ...METADATA];
  return { args, env: AS_COMPILER, artifact: `lib${crate.name}.rmeta` };
}
