package crabrix

// Error is a refusal, with its cause and the next step. Get it with
// [errors.As], or test for one code with [errors.Is]:
//
//	if errors.Is(err, crabrix.RevisionConflict) { … }
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Retryable says whether the same call may succeed later.
	Retryable bool `json:"retryable"`
	// Action is the next step.
	Action string `json:"action"`
	// Details depend on the code. A conflict has "revision" and "diff".
	Details map[string]any `json:"details,omitempty"`

	cause error
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message + " " + e.Action }

// Is reports whether target is this error's [Code].
func (e *Error) Is(target error) bool { return target == error(e.Code) }

// Unwrap gives the Go error behind this one, if any.
func (e *Error) Unwrap() error { return e.cause }

func closedError(message, action string, cause error) *Error {
	return &Error{Code: BridgeClosed, Message: message, Action: action, cause: cause}
}

// Code names the cause of an [Error]. It is itself an error, to be the target
// of [errors.Is].
type Code string

func (c Code) Error() string { return string(c) }

// The codes, which are the same in every Crabrix client.
const (
	InvalidLink             Code = "INVALID_LINK"              // The link is cut short or mistyped.
	InvalidArgument         Code = "INVALID_ARGUMENT"          // An argument is wrong; the message says which.
	NotConnected            Code = "NOT_CONNECTED"             // The client is in no room.
	RoomExpired             Code = "ROOM_EXPIRED"              // The room expired or was ended.
	RoomNotFound            Code = "ROOM_NOT_FOUND"            // The relay has no such room.
	AccessDenied            Code = "ACCESS_DENIED"             // The link, key or token lacks that right.
	ReadOnly                Code = "READ_ONLY"                 // A view link cannot edit.
	ParticipantLimitReached Code = "PARTICIPANT_LIMIT_REACHED" // Every seat is taken.
	RoomBudgetExceeded      Code = "ROOM_BUDGET_EXCEEDED"      // The room's history has outgrown the relay's cap.
	LimitExceeded           Code = "LIMIT_EXCEEDED"            // Something is too large, or there are too many.
	RateLimited             Code = "RATE_LIMITED"              // The relay asks for a pause.
	RevisionConflict        Code = "REVISION_CONFLICT"         // The project changed since the expected revision.
	EditNotApplicable       Code = "EDIT_NOT_APPLICABLE"       // The old text does not match exactly once.
	FileNotFound            Code = "FILE_NOT_FOUND"            // No file has that path or ID.
	PathConflict            Code = "PATH_CONFLICT"             // Another file has that path.
	RecoveryFull            Code = "RECOVERY_FULL"             // The recovery list cannot take another deleted file.
	PlanChanged             Code = "PLAN_CHANGED"              // The plan's hash is not that of these operations.
	OperationIDConflict     Code = "OPERATION_ID_CONFLICT"     // The operation ID was used for other operations.
	OutcomeUnknown          Code = "OUTCOME_UNKNOWN"           // The connection was lost, and the change may or may not have landed.
	UnsupportedRoomFormat   Code = "UNSUPPORTED_ROOM_FORMAT"   // This version cannot use that room format.
	ClientUpdateRequired    Code = "CLIENT_UPDATE_REQUIRED"    // The other side speaks another protocol version.
	NetworkUnreachable      Code = "NETWORK_UNREACHABLE"       // The relay cannot be reached.
	TLSError                Code = "TLS_ERROR"                 // The relay's certificate or TLS setup was refused.
	ProxyError              Code = "PROXY_ERROR"               // The proxy failed or refused.
	RelayUnavailable        Code = "RELAY_UNAVAILABLE"         // The relay is full, down, or not a Crabrix relay.
	ProjectBlocked          Code = "PROJECT_BLOCKED"           // The project cannot run; its status says why.
	RuntimeGrantRequired    Code = "RUNTIME_GRANT_REQUIRED"    // The host has not approved this operation.
	RuntimeUnavailable      Code = "RUNTIME_UNAVAILABLE"       // The host is missing, busy or not ready.
	BridgeClosed            Code = "BRIDGE_CLOSED"             // The Node.js process could not start, has died, or was closed.
	OperationFailed         Code = "OPERATION_FAILED"          // Anything else.
)
