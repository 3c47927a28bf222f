use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Client, Edition, Result};

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
enum Change {
    Write { path: String, text: String },
    Edit { path: String, edits: [Replacement; 1] },
    Delete { path: String, delete: bool },
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Replacement {
    old_text: String,
    new_text: String,
    replace_all: bool,
}

/// One commit, to [apply](Client::apply).
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct Changes {
    expected_revision: String,
    changes: Vec<Change>,
    merge: bool,
    message: Option<String>,
    entry_file: Option<String>,
    name: Option<String>,
    edition: Option<Edition>,
}

impl Changes {
    /// Starts from the revision of your last read or edit.
    pub fn at(revision: impl Into<String>) -> Self {
        Self {
            expected_revision: revision.into(),
            changes: Vec::new(),
            merge: false,
            message: None,
            entry_file: None,
            name: None,
            edition: None,
        }
    }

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

    /// Moves a file to the recovery list.
    pub fn delete(self, path: impl Into<String>) -> Self {
        self.with(Change::Delete { path: path.into(), delete: true })
    }

    /// Keeps what others changed since the revision, unless it overlaps. Without this, any change since is a
    /// [`RevisionConflict`](crate::ErrorCode::RevisionConflict).
    pub fn merge(self) -> Self {
        Self { merge: true, ..self }
    }

    /// A summary that everyone sees.
    pub fn message(self, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..self }
    }

    /// Chooses the file that is compiled.
    pub fn entry_file(self, path: impl Into<String>) -> Self {
        Self { entry_file: Some(path.into()), ..self }
    }

    /// Renames the room.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Chooses the edition.
    pub fn edition(self, edition: Edition) -> Self {
        Self { edition: Some(edition), ..self }
    }

    fn with(mut self, change: Change) -> Self {
        self.changes.push(change);
        self
    }

    fn edit(self, path: String, replacement: Replacement) -> Self {
        self.with(Change::Edit { path, edits: [replacement] })
    }
}

/// What a commit did.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Applied {
    /// The one to pass to your next edit or run.
    pub revision: String,
    /// Whether the project is different now.
    pub changed: bool,
    /// From [`Client::apply_operations`]: an earlier call with this operation ID had landed.
    #[serde(default)]
    pub already_applied: bool,
    /// What happened to each file.
    pub files: Vec<FileChange>,
    /// The paths whose line ends or byte order mark were normalised.
    pub normalized: Vec<String>,
    /// After a merge, what others had changed.
    pub diff: Option<String>,
}

/// What happened to one file.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FileChange {
    /// Its path now.
    pub path: String,
    /// `created`, `modified`, `moved`, `deleted`, `restored` or `purged`.
    pub kind: String,
    /// The earlier path, when it was another.
    pub from: Option<String>,
    /// Lines that it gained.
    pub lines_added: usize,
    /// Lines that it lost.
    pub lines_removed: usize,
}

/// Editing and talking.
impl Client {
    /// Makes all of the changes or none, and returns once the relay has them.
    pub fn apply(&self, changes: Changes) -> Result<Applied> {
        self.bridge.call("apply_changes", changes)
    }

    /// Sends a message to everyone in the room.
    pub fn say(&self, message: &str) -> Result<()> {
        self.tell("apply_changes", json!({ "message": message }))
    }
}
