use serde_json::json;

use crate::{Client, Result, Since, Status};

/// Following the room.
impl Client {
    /// The room as it is now, with its recent events.
    pub fn status(&self) -> Result<Status> {
        self.bridge.call("status", ())
    }

    /// The room as it is now, listing only the files that match, such as `src/**` or `*.toml`.
    pub fn status_matching(&self, glob: &str) -> Result<Status> {
        self.bridge.call("status", json!({ "glob": glob }))
    }

    /// The room with only what others did since a cursor, which it can wait for.
    pub fn status_since(&self, since: Since) -> Result<Status> {
        self.bridge.call("status", since)
    }
}
