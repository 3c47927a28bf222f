use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::ErrorCode;

/// The result of every call.
pub type Result<T> = std::result::Result<T, Error>;

/// A refusal, with its cause and the next step.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Error {
    /// The cause.
    pub code: ErrorCode,
    /// What went wrong, for a person.
    pub message: String,
    /// Whether the same call may succeed later.
    pub retryable: bool,
    /// The next step.
    pub action: String,
    /// These depend on the code. A conflict has `revision` and `diff`.
    #[serde(default)]
    pub details: Map<String, Value>,
}

impl Error {
    pub(crate) fn new(code: ErrorCode, message: impl Into<String>, action: &str) -> Self {
        Self { code, message: message.into(), retryable: false, action: action.into(), details: Map::new() }
    }

    pub(crate) fn closed(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::BridgeClosed, message, "Start a new client and connect again.")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} {}", self.code, self.message, self.action)
    }
}

impl std::error::Error for Error {}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
