use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Client, Edition, Result};

/// Names a file. A string converts to a path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileRef {
    /// The file that has this path now.
    Path(String),
    /// A file wherever it has moved, the recovery list included.
    Id(String),
}

impl<Path: Into<String>> From<Path> for FileRef {
    fn from(path: Path) -> Self {
        Self::Path(path.into())
    }
}

/// A file, without its text.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct File {
    /// Stays the same when the file is moved.
    pub id: String,
    /// Relative, with `/`.
    pub path: String,
    /// Its size in UTF-8.
    pub bytes: usize,
    /// It lost its path to a file that claimed it at the same time.
    pub conflict: bool,
}

/// A deleted file.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct RecoveryFile {
    /// What it was.
    #[serde(flatten)]
    pub file: File,
    /// It has no usable path.
    pub orphan: bool,
    /// Only from [`Client::snapshot_with_recovery_text`].
    pub text: Option<String>,
}

/// A reason why a project cannot run.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Blocker {
    /// Such as `no-entry` or `file-too-large`.
    pub reason: String,
    /// The same, for a person.
    pub message: String,
    /// The file at fault, if there is one.
    pub path: Option<String>,
}

/// The whole project at one revision.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Snapshot {
    /// The revision of all of it.
    pub revision: String,
    /// The document format.
    pub format: u32,
    /// The settings and source.
    pub document: Document,
    /// The files' IDs and sizes.
    pub files: Vec<File>,
    /// Deleted files, until they are purged.
    pub recovery: Vec<RecoveryFile>,
    /// Why the project cannot run, if it cannot.
    pub blocked: Vec<Blocker>,
    /// The room is gone, and this is its last state.
    #[serde(default)]
    pub ended: bool,
}

/// A project's settings and source.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Document {
    /// The room's name.
    pub name: String,
    /// The file that is compiled.
    pub entry_file: Option<String>,
    /// The project's edition.
    pub edition: Edition,
    /// Path to text.
    pub files: BTreeMap<String, String>,
}

/// A file's text, or the lines of it that were asked for.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FileText {
    /// The revision that it was read at.
    pub revision: String,
    /// The file's ID.
    pub id: String,
    /// The file's path.
    pub path: String,
    /// Lines in the whole file.
    pub total_lines: usize,
    /// The first line of `text`, from 1.
    pub start_line: usize,
    /// Lines in `text`.
    pub line_count: usize,
    /// With LF line ends.
    pub text: String,
}

/// Reading files.
impl Client {
    /// Every file's text. It still answers after the room has ended.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.bridge.call("snapshot", ())
    }

    /// A snapshot with the texts of deleted files too.
    pub fn snapshot_with_recovery_text(&self) -> Result<Snapshot> {
        self.bridge.call("snapshot", json!({ "includeRecoveryText": true }))
    }

    /// The whole of one file.
    pub fn read(&self, file: impl Into<FileRef>) -> Result<FileText> {
        self.bridge.call("read_file", file.into())
    }

    /// Part of one file. Lines count from 1.
    pub fn read_lines(&self, file: impl Into<FileRef>, start_line: usize, line_count: usize) -> Result<FileText> {
        let mut input = json!(file.into());
        input["startLine"] = start_line.into();
        input["lineCount"] = line_count.into();
        self.bridge.call("read_file", input)
    }
}
