use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::client::milliseconds;
use crate::{Client, JobState, Local, Outcome, Result};

/// Something of a job's that comes in pages.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// The program's standard output.
    Stdout,
    /// The program's standard error.
    Stderr,
    /// The compiler's errors and warnings.
    Diagnostics,
    /// The variables of a paused job.
    Locals,
}

/// A stretch of one part. Positions count UTF-16 code units of output, or items of a list.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct JobPage {
    /// The job's ID.
    pub job: String,
    /// The host's fingerprint.
    pub target: String,
    /// The revision that the job runs.
    pub source_revision: String,
    /// Where the job has got to.
    pub state: JobState,
    /// Once it has finished or stopped.
    pub outcome: Option<Outcome>,
    /// When the program ran and exited by itself.
    pub exit_code: Option<i64>,
    /// What this is a page of.
    pub part: Part,
    /// For [`Part::Stdout`] and [`Part::Stderr`].
    #[serde(default)]
    pub text: String,
    /// For [`Part::Diagnostics`].
    #[serde(default)]
    pub diagnostics: Vec<Diagnostic>,
    /// For [`Part::Locals`].
    #[serde(default)]
    pub locals: Vec<Local>,
    /// Where this page starts.
    pub cursor: usize,
    /// Where it ends.
    pub end: usize,
    /// How much there is so far.
    pub total: usize,
    /// `None` when this page holds all that there is so far.
    pub next_cursor: Option<usize>,
}

/// An error or warning from the compiler. It has no position when it is about no place in the project.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Diagnostic {
    /// `error` or `warning`.
    pub level: String,
    /// Such as `E0308` or `unused_variables`.
    pub code: Option<String>,
    /// The headline.
    pub message: String,
    /// The file that it is about.
    pub path: Option<String>,
    /// From 1.
    pub line: Option<usize>,
    /// From 1, in code points.
    pub column: Option<usize>,
    /// The line on which it ends.
    pub end_line: Option<usize>,
    /// Exclusive.
    pub end_column: Option<usize>,
    /// As rustc prints it.
    pub rendered: String,
}

/// Long results.
impl Client {
    /// A page of a job's output, diagnostics or locals. The cursor is 0, a next cursor, or the `end` of a page to
    /// wait for what follows it, at most [`MAX_WAIT`](crate::MAX_WAIT).
    pub fn page(&self, job: &str, part: Part, cursor: usize, wait: Duration) -> Result<JobPage> {
        let input = json!({ "job": job, "operation": part, "cursor": cursor, "waitMs": milliseconds(wait) });
        self.bridge.call("runtime_inspect", input)
    }
}
