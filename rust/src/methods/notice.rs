use std::sync::mpsc::Receiver;

use serde_json::json;

use crate::{Client, Notice, Result};

/// Listening.
impl Client {
    /// Delivers notices from this room and later ones. The channel disconnects when the client closes, or when the
    /// receiver falls 1,024 notices behind: it never skips one, and never holds up a call.
    pub fn subscribe(&self) -> Result<Receiver<Notice>> {
        let notices = self.bridge.add_subscriber()?;
        self.tell("subscribe", json!({ "kinds": Notice::KINDS }))?;
        Ok(notices)
    }
}
