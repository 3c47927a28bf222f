import type { SupportCrate } from '../support-crate.ts';
import { SYSTEM_FOLDER } from './task.ts';

/**
 * This standard library learns a program's arguments from the C runtime, which the interpreter does not run. So the two
 * crates that ask for them have stand-ins, which pass on everything else and read the arguments from a file.
 */
export const ARGUMENTS_FILE = 'arguments';

export const READS_ARGUMENTS = /\benv\s*(::\s*(args|\*|\{)|as\b)/;

const READ = `
fn arguments() -> Vec<String> {
    std::fs::read_to_string("${SYSTEM_FOLDER}/${ARGUMENTS_FILE}").unwrap().split('\\0').map(String::from).collect()
}`;

export const STD_FACADE: SupportCrate = {
  name: 'std',
  source: `
pub use ::std::*;
pub mod env {
    pub use ::std::env::*;
    use ::std::{ffi::OsString, mem::transmute};
    ${READ}
    // Both types are nothing but this iterator.
    pub fn args_os() -> ArgsOs {
        unsafe { transmute(arguments().into_iter().map(OsString::from).collect::<Vec<_>>().into_iter()) }
    }
    pub fn args() -> Args {
        unsafe { transmute(args_os()) }
    }
}
`,
};

export const TEST_FACADE: SupportCrate = {
  name: 'test',
  source: `
#![feature(test)]
extern crate test as real;
pub use real::*;
${READ}
pub fn test_main_static(tests: &[&TestDescAndFn]) {
    let owned = tests.iter().map(|test| TestDescAndFn {
        desc: test.desc.clone(),
        testfn: match test.testfn {
            StaticTestFn(body) => StaticTestFn(body),
            StaticBenchFn(body) => StaticBenchFn(body),
            _ => unreachable!(),
        },
    });
    test_main(&arguments(), owned.collect(), None)
}
`,
};
