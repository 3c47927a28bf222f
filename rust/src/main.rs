//! The Crabrix command line. With no arguments it serves MCP on stdio. It needs Node.js on the PATH.

use std::io;
use std::process::{exit, Command};

/// Replaces this process, so that signals reach Node and nothing is left behind. Returns only on failure.
#[cfg(unix)]
fn hand_over(command: &mut Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(command)
}

/// Runs the command and exits as it did. Returns only on failure.
#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> io::Error {
    match command.status() {
        Ok(status) => exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

fn main() {
    match crabrix::command() {
        Ok(mut command) => eprintln!("{}", hand_over(command.args(std::env::args_os().skip(1)))),
        Err(error) => eprintln!("{error}"),
    }
    exit(1);
}
