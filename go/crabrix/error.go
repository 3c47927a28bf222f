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

// Error makes a code the target of [errors.Is].
func (c Code) Error() string { return string(c) }
