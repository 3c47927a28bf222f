use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::client::milliseconds;
use crate::{Blocker, Client, Edition, File, Mode, RecoveryFile, Result, Selection};

/// What is new since an earlier status, for [`Client::status_since`].
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct Since {
    since: String,
    wait_ms: u32,
    include_diff: bool,
}

impl Since {
    /// Lists only what others did after this [`Status::cursor`].
    pub fn cursor(cursor: impl Into<String>) -> Self {
        Self { since: cursor.into(), wait_ms: 0, include_diff: false }
    }

    /// Waits for someone else to act, at most [`MAX_WAIT`](crate::MAX_WAIT). Typing counts once it pauses.
    pub fn wait(self, wait: Duration) -> Self {
        Self { wait_ms: milliseconds(wait), ..self }
    }

    /// Adds what changed in the source.
    pub fn include_diff(self) -> Self {
        Self { include_diff: true, ..self }
    }
}

/// A room's files, people and events. It holds no link.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Status {
    /// Names the project's content, and is the same on every client.
    pub revision: String,
    /// False while reconnecting; the rest is then the last state known.
    pub connected: bool,
    /// What your link allows.
    pub mode: Mode,
    /// The document format.
    pub format: u32,
    /// The room's name.
    pub name: String,
    /// The file that is compiled.
    pub entry_file: Option<String>,
    /// The project's edition.
    pub edition: Edition,
    /// An RFC 3339 time.
    pub expires_at: String,
    /// Whether you have the creator's rights.
    pub can_end_room: bool,
    /// The files, without their texts.
    pub files: Vec<File>,
    /// Deleted files, until they are purged.
    pub recovery: Vec<RecoveryFile>,
    /// Why the project cannot run, if it cannot.
    pub blocked: Vec<Blocker>,
    /// Everyone in the room, you included.
    pub participants: Vec<Participant>,
    /// What they have highlighted.
    pub selections: Vec<Selection>,
    /// Oldest first.
    pub events: Vec<Event>,
    /// The cursor was too old or from another connection, so events may be missing or repeated.
    #[serde(default)]
    pub events_incomplete: bool,
    /// For the next [`Since::cursor`].
    pub cursor: String,
    /// Only with [`Since::include_diff`].
    pub diff: Option<String>,
}

/// Someone in the room.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Participant {
    /// Unique in the room.
    pub id: String,
    /// A label, not an identity.
    pub name: String,
    /// What their link allows.
    pub mode: Mode,
    /// Whether this is you.
    #[serde(rename = "self")]
    pub is_self: bool,
}

/// Something that a participant did.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// Their name.
    pub by: String,
    /// An RFC 3339 time.
    pub at: String,
    /// What they did.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What an [`Event`] is.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum EventKind {
    /// They changed the project.
    Edit {
        /// The files they touched.
        paths: Vec<String>,
    },
    /// They said something.
    Message {
        /// What they said.
        text: String,
    },
    /// They came in.
    Join,
    /// They left.
    Leave,
    /// They ran the code. All of this is as they report it.
    Run {
        /// Such as `ok` or `compile-error`.
        outcome: String,
        /// How many the compiler gave.
        diagnostics: u64,
        /// The start of the output.
        preview: String,
    },
}

/// Following the room.
impl Client {
    /// The room as it is now, with its recent events.
    pub fn status(&self) -> Result<Status> {
        self.bridge.call("status", ())
    }

    /// The room with only what others did since a cursor, which it can wait for.
    pub fn status_since(&self, since: Since) -> Result<Status> {
        self.bridge.call("status", since)
    }
}
