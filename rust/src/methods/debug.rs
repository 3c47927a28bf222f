use std::time::Duration;

use serde_json::json;

use crate::client::milliseconds;
use crate::{Client, JobStatus, Location, Result, StepMode};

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
