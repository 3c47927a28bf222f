import type { SupportCrate } from '../support-crate.ts';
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

/** No program is ever written, but the compiler refuses one whose name a folder beside it has. */
const FOLDERS = [`-Ldependency=${SYSTEM_FOLDER}`, `--out-dir=${SYSTEM_FOLDER}/out`];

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

const WITHOUT_ALIASING_CHECKS = '-Zmiri-disable-stacked-borrows';

/** These checks can only ever catch unsafe code. */
const WITHOUT_SOUNDNESS_CHECKS = [
  '-Zmiri-disable-alignment-check',
  '-Zmiri-disable-data-race-detector',
  WITHOUT_ALIASING_CHECKS,
  '-Zmiri-disable-validation',
];

export interface Profile {
  overflowChecks: boolean;
  debugAssertions: boolean;
}

export function defaultProfile(release: boolean | undefined): Profile {
  return { overflowChecks: !release, debugAssertions: !release };
}

/** The build as a program sees it, without the standard library's checks of its own unsafe code. */
export function profileArguments({ overflowChecks, debugAssertions }: Profile): string[] {
  return [`-Coverflow-checks=${overflowChecks}`, ...(debugAssertions ? ['--cfg=debug_assertions'] : [])];
}

export function featureArguments(features: string[]): string[] {
  return features.length > 0 ? [`-Zcrate-attr=feature(${features})`] : [];
}

/** An allocator that keeps a header before each block breaks Miri's aliasing model whenever a `Box` is freed. */
export function allocatorArguments(rootText = ''): string[] {
  return /^\s*#\[global_allocator\]/m.test(rootText) ? [WITHOUT_ALIASING_CHECKS] : [];
}

const GOALS: Record<Task['goal'], string[]> = {
  library: ['--emit=metadata'],
  expand: ['-Zunpretty=expanded'],
  check: INTERPRETER,
  run: INTERPRETER,
};

/** What the engine itself adds to a crate's arguments and environment. `checked` keeps the checks of unsafe code. */
export function engineCommand(goal: Task['goal'], checked: boolean): Pick<Task, 'args' | 'env'> {
  const interprets = GOALS[goal] === INTERPRETER;
  const speed = checked ? [] : [...OPTIMISATIONS, ...(interprets ? WITHOUT_SOUNDNESS_CHECKS : [])];
  return {
    args: [...PLATFORM, ...FOLDERS, '-Cdebug-assertions=off', ...speed, ...GOALS[goal]],
    env: interprets ? [] : ['MIRI_BE_RUSTC=target'],
  };
}
