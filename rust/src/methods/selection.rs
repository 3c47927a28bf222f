use serde_json::json;

use crate::{Client, Result, Selected};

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
