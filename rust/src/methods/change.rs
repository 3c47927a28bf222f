use serde::Serialize;
use serde_json::json;

use crate::{Applied, Changes, Client, Result};

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub(crate) enum Change {
    Write {
        path: String,
        text: String,
    },
    Edit {
        path: String,
        edits: [Replacement; 1],
    },
    Move {
        path: String,
        #[serde(rename = "moveTo")]
        to: String,
    },
    Delete {
        path: String,
        delete: bool,
    },
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Replacement {
    old_text: String,
    new_text: String,
    replace_all: bool,
}

impl Changes {
    /// Sets a file's whole text, and creates the file if it is missing.
    pub fn write(self, path: impl Into<String>, text: impl Into<String>) -> Self {
        self.with(Change::Write { path: path.into(), text: text.into() })
    }

    /// Replaces text that must occur exactly once in the file.
    pub fn replace(self, path: impl Into<String>, old: impl Into<String>, new: impl Into<String>) -> Self {
        self.edit(path.into(), Replacement { old_text: old.into(), new_text: new.into(), replace_all: false })
    }

    /// Replaces text wherever it occurs in the file.
    pub fn replace_all(self, path: impl Into<String>, old: impl Into<String>, new: impl Into<String>) -> Self {
        self.edit(path.into(), Replacement { old_text: old.into(), new_text: new.into(), replace_all: true })
    }

    /// Renames or moves a file. Later changes use the new path.
    pub fn rename(self, path: impl Into<String>, to: impl Into<String>) -> Self {
        self.with(Change::Move { path: path.into(), to: to.into() })
    }

    /// Moves a file to the recovery list.
    pub fn delete(self, path: impl Into<String>) -> Self {
        self.with(Change::Delete { path: path.into(), delete: true })
    }

    fn with(mut self, change: Change) -> Self {
        self.changes.get_or_insert_with(Vec::new).push(change);
        self
    }

    fn edit(self, path: String, replacement: Replacement) -> Self {
        self.with(Change::Edit { path, edits: [replacement] })
    }
}

/// Editing and talking.
impl Client {
    /// Makes all of the changes or none, and returns once the relay has them.
    pub fn apply(&self, changes: Changes) -> Result<Applied> {
        self.bridge.call("apply_changes", changes)
    }

    /// Puts a viewer's question to the room. It never enters the project.
    pub fn ask(&self, question: &str) -> Result<()> {
        self.tell("ask", json!({ "text": question }))
    }

    /// Sends a message to everyone in the room.
    pub fn say(&self, message: &str) -> Result<()> {
        self.tell("apply_changes", json!({ "message": message }))
    }
}
