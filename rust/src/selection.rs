use serde::Deserialize;
use serde_json::json;

use crate::{Client, Result};

/// A highlighted range. Its offsets count UTF-16 code units, not bytes.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Selection {
    /// Whose it is.
    pub name: String,
    /// The file that it is in.
    pub path: String,
    /// Where it starts.
    pub anchor: usize,
    /// Where the cursor is, which may be before the anchor.
    pub head: usize,
}

/// Your own selection.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Selected {
    /// The revision that the offsets are for.
    pub revision: String,
    /// What others now see.
    #[serde(flatten)]
    pub selection: Selection,
}

/// Pointing at code.
impl Client {
    /// Shows others a range of a file, in UTF-16 offsets at that revision.
    pub fn select(&self, path: &str, anchor: usize, head: usize, revision: &str) -> Result<Selected> {
        self.bridge
            .call("select", json!({ "path": path, "anchor": anchor, "head": head, "expectedRevision": revision }))
    }

    /// Shows others the first place in a file that holds the text.
    pub fn select_match(&self, path: &str, text: &str) -> Result<Selected> {
        self.bridge.call("select", json!({ "path": path, "match": text }))
    }
}
