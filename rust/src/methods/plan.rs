use serde::Serialize;
use serde_json::json;

use crate::{Applied, Client, Edition, FileRef, Plan, Result};

/// One step of a [`Plan`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's line covers its fields")]
pub enum Operation {
    /// Adds a file.
    Create { path: String, text: String },
    /// Copies a file to a new path.
    Copy { file: FileRef, path: String },
    /// Sets a file's whole text.
    Write { file: FileRef, text: String },
    /// Gives a file another path.
    Move { file: FileRef, path: String },
    /// Moves every file under a folder.
    MoveFolder { from: String, to: String },
    /// Moves a file to the recovery list.
    Delete { file: FileRef },
    /// Moves every file under a folder to the recovery list.
    DeleteFolder { path: String },
    /// Brings a file back from the recovery list, by default to its old path.
    Restore {
        id: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        path: Option<String>,
    },
    /// Drops a file from the recovery list for good.
    Purge { id: String },
    /// Chooses the file that is compiled.
    SetEntry { file: FileRef },
    /// Chooses the edition.
    SetEdition { edition: Edition },
    /// Renames the room.
    SetName { name: String },
}

impl Plan {
    /// Lets it apply to a project that has changed, as long as the files that it names still exist.
    #[must_use]
    pub fn merge(self) -> Self {
        Self { merge: true, ..self }
    }

    /// A summary that everyone sees when it is applied.
    #[must_use]
    pub fn message(self, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..self }
    }
}

/// Reorganising the project.
impl Client {
    /// Shows what the operations would do, and changes nothing.
    pub fn plan_changes(&self, operations: impl IntoIterator<Item = Operation>) -> Result<Plan> {
        let operations: Vec<_> = operations.into_iter().collect();
        let plan = self.bridge.call("plan_changes", json!({ "operations": operations }))?;
        Ok(Plan { operations, ..plan })
    }

    /// Applies a plan in one update, or not at all. The ID is any text of your own: however often a call is retried
    /// with the same one, the plan is applied at most once.
    pub fn apply_operations(&self, plan: &Plan, operation_id: &str) -> Result<Applied> {
        let input = json!({
            "operations": plan.operations,
            "expectedRevision": plan.revision,
            "planHash": plan.plan_hash,
            "operationId": operation_id,
            "merge": plan.merge,
            "message": plan.message,
        });
        self.bridge.call("apply_operations", input)
    }
}
