use std::time::Duration;

use serde_json::json;

use crate::client::milliseconds;
use crate::{Client, JobPage, JobState, JobStatus, Location, NewJob, Part, Result, MAX_WAIT};

/// The source revision that means whatever the host has.
pub const LATEST: &str = "latest";

impl NewJob {
    /// Adds a breakpoint. A debug job with none pauses at its first statement.
    pub fn breakpoint(mut self, path: impl Into<String>, line: usize) -> Self {
        self.breakpoints.get_or_insert_with(Vec::new).push(Location { path: path.into(), line });
        self
    }
}

impl JobState {
    /// Whether nothing more happens by itself: the job has ended or is paused.
    pub fn is_at_rest(self) -> bool {
        matches!(self, Self::Paused | Self::Finished | Self::Stopped)
    }
}

/// Running the code.
impl Client {
    /// Has a host run exactly one revision. The status is not a result until it is at rest: see [`Client::wait`].
    pub fn start(&self, job: NewJob) -> Result<JobStatus> {
        self.bridge.call("runtime_start", job)
    }

    /// A job's status, after waiting at most [`MAX_WAIT`] for it to come to rest.
    pub fn inspect(&self, job: &str, wait: Duration) -> Result<JobStatus> {
        self.bridge.call("runtime_inspect", json!({ "job": job, "operation": "status", "waitMs": milliseconds(wait) }))
    }

    /// A job's status once it has ended or paused, however long that takes.
    pub fn wait(&self, job: &str) -> Result<JobStatus> {
        loop {
            let status = self.inspect(job, MAX_WAIT)?;
            if status.state.is_at_rest() {
                return Ok(status);
            }
        }
    }

    /// A page of a job's output, diagnostics or locals. The cursor is 0, a next cursor, or the `end` of a page to
    /// wait for what follows it, at most [`MAX_WAIT`].
    pub fn page(&self, job: &str, part: Part, cursor: usize, wait: Duration) -> Result<JobPage> {
        let input = json!({ "job": job, "operation": part, "cursor": cursor, "waitMs": milliseconds(wait) });
        self.bridge.call("runtime_inspect", input)
    }

    /// Types text, with its line end, into a job that is [interactive](NewJob::interactive). It waits at most
    /// [`MAX_WAIT`] for an answer.
    pub fn input(&self, job: &str, text: &str, wait: Duration) -> Result<JobStatus> {
        let input = json!({ "job": job, "operation": "input", "text": text, "waitMs": milliseconds(wait) });
        self.bridge.call("runtime_control", input)
    }

    /// Ends an interactive job's standard input.
    pub fn close_input(&self, job: &str) -> Result<JobStatus> {
        self.bridge.call("runtime_control", json!({ "job": job, "operation": "input", "close": true }))
    }

    /// Ends a job, in any state.
    pub fn stop(&self, job: &str) -> Result<JobStatus> {
        self.bridge.call("runtime_control", json!({ "job": job, "operation": "stop" }))
    }
}
