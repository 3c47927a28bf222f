use std::io;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;

use flate2::bufread::GzDecoder;
use serde::Deserialize;

use crate::tail::Tail;
use crate::{Error, ErrorCode, Result};

/// A script that unpacks Crabrix into a private cache, checks each file's hash, and prints where it is.
const ARCHIVE: &[u8] = include_bytes!("../bridge.js.gz");

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Unpacked {
    Result { node: PathBuf, folder: PathBuf },
    Error(Error),
}

/// Prepares the `crabrix` command line. With no arguments added, it serves MCP on its stdio.
///
/// # Errors
///
/// [`ErrorCode::BridgeClosed`] when Node.js is missing or too old, or the cache cannot be written.
pub fn command() -> Result<Command> {
    node_command("cli.js")
}

pub(crate) fn node_command(script: &str) -> Result<Command> {
    match unpack() {
        Ok(Unpacked::Result { node, folder }) => {
            let mut command = Command::new(node);
            command.arg(folder.join(script));
            Ok(command)
        }
        Ok(Unpacked::Error(error)) => Err(error),
        Err(cause) => Err(Error::new(
            ErrorCode::BridgeClosed,
            format!("Node.js could not be run: {cause}."),
            "Install Node.js 20.19, or 22.12 or later, and put it first on the PATH.",
        )),
    }
}

pub(crate) fn spawn_piped(command: &mut Command) -> io::Result<Child> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
}

fn unpack() -> io::Result<Unpacked> {
    let mut node = spawn_piped(Command::new("node").arg("-"))?;
    let mut stdin = node.stdin.take().expect("stdin is piped");
    // A Node that stops reading fails below, in its own words.
    thread::spawn(move || io::copy(&mut GzDecoder::new(ARCHIVE), &mut stdin));
    let output = node.wait_with_output()?;
    if !output.status.success() {
        return Err(io::Error::other(Tail::of(&output.stderr[..]).after(format!("{}.", output.status))));
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}
