use serde::Serialize;
use serde_json::json;

use crate::client::with;
use crate::{Client, FileText, Result, SearchOptions, SearchResult, Snapshot, SnapshotOptions};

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

/// Reading files.
impl Client {
    /// Every file's text. It still answers after the room has ended.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.snapshot_with(SnapshotOptions::new())
    }

    /// A snapshot with the texts of deleted files too.
    pub fn snapshot_with_recovery_text(&self) -> Result<Snapshot> {
        self.snapshot_with(SnapshotOptions::new().include_recovery_text())
    }

    /// A snapshot with options, such as a glob.
    pub fn snapshot_with(&self, options: SnapshotOptions) -> Result<Snapshot> {
        self.bridge.call("snapshot", options)
    }

    /// The lines of the project that match, a page at a time.
    pub fn search(&self, pattern: &str, options: SearchOptions) -> Result<SearchResult> {
        self.bridge.call("search", with(options, "pattern", pattern))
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
