use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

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

/// The cause of an [`Error`]. It displays as in every Crabrix client, such as `REVISION_CONFLICT`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum ErrorCode {
    /// The link is cut short or mistyped.
    InvalidLink,
    /// An argument is wrong; the message says which.
    InvalidArgument,
    /// The client is in no room.
    NotConnected,
    /// The room expired or was ended.
    RoomExpired,
    /// The relay has no such room.
    RoomNotFound,
    /// The link, key or token lacks that right.
    AccessDenied,
    /// A view link cannot edit.
    ReadOnly,
    /// Every seat is taken.
    ParticipantLimitReached,
    /// The room's history has outgrown the relay's cap.
    RoomBudgetExceeded,
    /// Something is too large, or there are too many.
    LimitExceeded,
    /// The relay asks for a pause.
    RateLimited,
    /// The project changed since the expected revision.
    RevisionConflict,
    /// The old text does not match exactly once.
    EditNotApplicable,
    /// No file has that path or ID.
    FileNotFound,
    /// Another file has that path.
    PathConflict,
    /// The recovery list cannot take another deleted file.
    RecoveryFull,
    /// The plan's hash is not that of these operations.
    PlanChanged,
    /// The operation ID was used for other operations.
    OperationIdConflict,
    /// The connection was lost, and the change may or may not have landed.
    OutcomeUnknown,
    /// This version cannot use that room format.
    UnsupportedRoomFormat,
    /// The other side speaks another protocol version.
    ClientUpdateRequired,
    /// The relay cannot be reached.
    NetworkUnreachable,
    /// The relay's certificate or TLS setup was refused.
    TlsError,
    /// The proxy failed or refused.
    ProxyError,
    /// The relay is full, down, or not a Crabrix relay.
    RelayUnavailable,
    /// The project cannot run; its status says why.
    ProjectBlocked,
    /// The host has not approved this operation.
    RuntimeGrantRequired,
    /// The host is missing, busy or not ready.
    RuntimeUnavailable,
    /// The Node.js process could not start, has died, or was closed.
    BridgeClosed,
    /// Anything else.
    #[serde(other)]
    OperationFailed,
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
