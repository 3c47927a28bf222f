use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::client::milliseconds;
use crate::{Client, Diagnostic, Download, Frame, Local, Location, Part, Result, RuntimeOperation, MAX_WAIT};

/// The source revision that means whatever the host has.
pub const LATEST: &str = "latest";

/// A job to [start](Client::start).
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct NewJob {
    target: String,
    operation: RuntimeOperation,
    source_revision: String,
    stdin: Option<String>,
    breakpoints: Vec<Location>,
    wait_ms: u32,
}

impl NewJob {
    /// The target is a host's fingerprint or [`SELF`](crate::SELF), and the revision may be [`LATEST`].
    pub fn new(target: impl Into<String>, operation: RuntimeOperation, source_revision: impl Into<String>) -> Self {
        let (target, source_revision) = (target.into(), source_revision.into());
        Self { target, operation, source_revision, stdin: None, breakpoints: Vec::new(), wait_ms: 0 }
    }

    /// All of the program's input.
    pub fn stdin(self, text: impl Into<String>) -> Self {
        Self { stdin: Some(text.into()), ..self }
    }

    /// Adds a breakpoint. A debug job with none pauses at its first statement.
    pub fn breakpoint(mut self, path: impl Into<String>, line: usize) -> Self {
        self.breakpoints.push(Location { path: path.into(), line });
        self
    }

    /// Waits for the job to come to rest, at most [`MAX_WAIT`].
    pub fn wait(self, wait: Duration) -> Self {
        Self { wait_ms: milliseconds(wait), ..self }
    }
}

/// Where a job has got to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum JobState {
    /// The engine is loading.
    Preparing,
    /// The compiler is at work.
    Compiling,
    /// The program is running.
    Running,
    /// At a breakpoint, or after a step.
    Paused,
    /// It ended by itself or at a limit.
    Finished,
    /// It was stopped, or its grant ended.
    Stopped,
}

impl JobState {
    /// Whether nothing more happens by itself: the job has ended or is paused.
    pub fn is_at_rest(self) -> bool {
        matches!(self, Self::Paused | Self::Finished | Self::Stopped)
    }
}

/// How a job ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// It compiled, and exited with 0 if it ran.
    Ok,
    /// See the diagnostics.
    CompileError,
    /// A panic, a failed test or another non-zero exit.
    Failed,
    /// It ran for too long.
    Timeout,
    /// It printed too much.
    OutputLimit,
    /// It took too much memory.
    MemoryLimit,
    /// It recursed too deeply.
    StackOverflow,
    /// The engine lacks something; the message says what.
    Unsupported,
    /// It was stopped, or its grant ended.
    Stopped,
    /// The engine could not load or broke down, through no fault of the program.
    EngineError,
}

/// A job's state, with the first page of each of its parts.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct JobStatus {
    /// The ID that other calls take.
    pub job: String,
    /// The host's fingerprint.
    pub target: String,
    /// The revision that it runs.
    pub source_revision: String,
    /// What it does.
    pub operation: RuntimeOperation,
    /// Where it has got to.
    pub state: JobState,
    /// Once it has finished or stopped.
    pub outcome: Option<Outcome>,
    /// When the program ran and exited by itself.
    pub exit_code: Option<i64>,
    /// Why it ended, where the outcome and the output do not say.
    pub message: Option<String>,
    /// The first page.
    pub stdout: String,
    /// The first page.
    pub stderr: String,
    /// The first page.
    pub diagnostics: Vec<Diagnostic>,
    /// For each part that has more pages, the cursor for [`Client::page`].
    pub next_cursors: BTreeMap<Part, usize>,
    /// While preparing.
    pub download: Option<Download>,
    /// While paused, the line about to run.
    pub location: Option<Location>,
    /// While paused, from the innermost out.
    #[serde(default)]
    pub frames: Vec<Frame>,
    /// While paused, those of the innermost frame.
    #[serde(default)]
    pub locals: Vec<Local>,
    /// The next step, while the job is under way.
    pub action: Option<String>,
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

    /// Ends a job, in any state.
    pub fn stop(&self, job: &str) -> Result<JobStatus> {
        self.bridge.call("runtime_control", json!({ "job": job, "operation": "stop" }))
    }
}
