use serde_json::json;

use crate::{Client, HeldAnswer, HeldFile, NewRoom, Result};

impl NewRoom {
    /// A room that is kept in step with a folder, and named after its package or else after it.
    pub fn from_folder(path: impl Into<String>) -> Self {
        Self { name: None, ..Self::new("") }.folder(path)
    }
}

/// A live folder, from [`NewRoom::from_folder`] or [`ConnectOptions::folder`](crate::ConnectOptions::folder).
impl Client {
    /// Returns once the folder and the room are in step, apart from what is held or skipped.
    pub fn sync_folder(&self) -> Result<()> {
        self.tell("sync_folder", ())
    }

    /// The room's changes that wait for the folder's owner.
    pub fn held_files(&self) -> Result<Vec<HeldFile>> {
        self.bridge.call("held_files", ())
    }

    /// Writes a held change to the folder, unless it has changed since.
    pub fn accept_held(&self, held: &HeldFile) -> Result<HeldAnswer> {
        self.bridge.call("accept_held", json!({ "path": held.path, "hash": held.hash }))
    }

    /// Puts the folder's version back in the room, unless the held change has changed since.
    pub fn reject_held(&self, held: &HeldFile) -> Result<HeldAnswer> {
        self.bridge.call("reject_held", json!({ "path": held.path, "hash": held.hash }))
    }

    /// Takes a file's last stale, reverting or rewriting save the other way.
    pub fn reread_save(&self, path: &str) -> Result<HeldAnswer> {
        self.bridge.call("reread_save", json!({ "path": path }))
    }
}
