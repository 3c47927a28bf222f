use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::client::milliseconds;
use crate::{Client, JobStatus, Result};

/// A line of the project.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The file.
    pub path: String,
    /// From 1.
    pub line: usize,
}

/// A call that has not returned.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Frame {
    /// The function's name.
    pub name: String,
    /// Where it has got to.
    #[serde(flatten)]
    pub location: Location,
}

/// A variable of a paused job.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Local {
    /// As in the source.
    pub name: String,
    /// Such as `i32`.
    #[serde(rename = "type")]
    pub type_name: String,
    /// As text.
    pub value: String,
}

/// How far [`Client::step`] goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StepMode {
    /// To the next statement, in a called function too.
    Into,
    /// To the next statement of this function.
    Over,
    /// Back to the caller.
    Out,
}

/// Debugging. A wait is for the job to come to rest again, and at most [`MAX_WAIT`](crate::MAX_WAIT).
impl Client {
    /// Moves a paused job on by one step.
    pub fn step(&self, job: &str, mode: StepMode, wait: Duration) -> Result<JobStatus> {
        let input = json!({ "job": job, "operation": "step", "mode": mode, "waitMs": milliseconds(wait) });
        self.bridge.call("runtime_control", input)
    }

    /// Lets a paused job continue to its next breakpoint.
    pub fn resume(&self, job: &str, wait: Duration) -> Result<JobStatus> {
        self.bridge
            .call("runtime_control", json!({ "job": job, "operation": "continue", "waitMs": milliseconds(wait) }))
    }

    /// Replaces all of a debug job's breakpoints.
    pub fn set_breakpoints(&self, job: &str, breakpoints: &[Location]) -> Result<JobStatus> {
        self.bridge
            .call("runtime_control", json!({ "job": job, "operation": "breakpoints", "breakpoints": breakpoints }))
    }
}
