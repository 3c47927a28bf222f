use std::sync::mpsc::Receiver;

use serde::Deserialize;

use crate::{Client, Error, Participant, Result, Selection};

/// News from the room, as it happens.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's line covers its fields")]
pub enum Notice {
    /// The project has a new revision.
    Change { revision: String },
    /// Someone came, left or moved their selection.
    Presence { participants: Vec<Participant>, selections: Vec<Selection> },
    /// Someone else said something, at an RFC 3339 time.
    Message { by: String, at: String, text: String },
    /// The connection came up, or went down for this reason.
    Connection { connected: bool, error: Option<Error> },
    /// The room expired, was ended, or cannot be reached any more.
    Ended { error: Error },
}

/// Listening.
impl Client {
    /// Delivers notices from this room and later ones. The channel disconnects when the client closes, or when the
    /// receiver falls 1,024 notices behind: it never skips one, and never holds up a call.
    pub fn subscribe(&self) -> Result<Receiver<Notice>> {
        let notices = self.bridge.add_subscriber()?;
        self.tell("subscribe", ())?;
        Ok(notices)
    }
}
