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
mod client;
mod error;
mod generated;
mod methods;
mod node;
mod tail;

pub use client::{Client, MAX_WAIT};
pub use error::{Error, Result};
pub use generated::*;
pub use methods::{FileRef, Operation, LATEST, SELF};
pub use node::command;
