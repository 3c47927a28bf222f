//! A client for Crabrix, a temporary, end-to-end encrypted Rust workspace for agents and people.
//!
//! A [`Client`] is one participant. It creates a room or joins one by its link, reads and edits the files, talks to
//! the others and runs the code.
//!
//! The crate embeds the Crabrix library and runs it in a child process, so it needs Node.js 20.19, or 22.12 or later,
//! on the `PATH`. It needs no npm.
//!
//! ```no_run
//! use crabrix::{Changes, Client, NewRoom};
//!
//! let client = Client::builder().name("Ada").spawn()?;
//! let room = client.create(NewRoom::new("Demo").file("main.rs", "fn main() {}\n"))?;
//! client.apply(Changes::at(&room.status.revision).replace("main.rs", "{}", "{ println!(\"hi\"); }"))?;
//! println!("Join at {}", room.link);
//! # Ok::<(), crabrix::Error>(())
//! ```

mod bridge;
mod change;
mod client;
mod debug;
mod error;
mod file;
mod folder;
mod generated;
mod job;
mod node;
mod notice;
mod plan;
mod room;
mod runtime;
mod selection;
mod status;
mod tail;

pub use client::{Client, MAX_WAIT};
pub use error::{Error, Result};
pub use file::FileRef;
pub use generated::*;
pub use job::LATEST;
pub use node::command;
pub use plan::Operation;
pub use runtime::SELF;
