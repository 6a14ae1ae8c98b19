package domain

import (
	"errors"
	"fmt"
)

// Code is the stable name of a kind of failure. Clients branch on it.
type Code string

// The codes of docs/protocol.md. InvalidParams is the caller's own mistake and
// reaches clients as JSON-RPC's -32602.
const (
	AgentNotInstalled          Code = "agent_not_installed"
	AgentLaunchFailed          Code = "agent_launch_failed"
	AgentCrashed               Code = "agent_crashed"
	ProtocolVersionUnsupported Code = "protocol_version_unsupported"
	AuthRequired               Code = "auth_required"
	CapabilityUnsupported      Code = "capability_unsupported"
	PermissionDenied           Code = "permission_denied"
	CancelledByUser            Code = "cancelled"
	AgentError                 Code = "agent_error"
	Timeout                    Code = "timeout"
	Interrupted                Code = "interrupted"
	SessionNotFound            Code = "session_not_found"
	TurnInProgress             Code = "turn_in_progress"
	LimitExceeded              Code = "limit_exceeded"
	StorageFailed              Code = "storage_failed"
	InvalidParams              Code = "invalid_params"
)

// Error is a failure that a user can act on. Its message names the cause and
// the next step.
type Error struct {
	Code    Code           `json:"code"`
	Message string         `json:"message"`
	Details map[string]any `json:"details,omitempty"`
}

// Errorf makes an Error with a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// With adds one detail and returns e.
func (e *Error) With(name string, value any) *Error {
	if e.Details == nil {
		e.Details = map[string]any{}
	}
	e.Details[name] = value
	return e
}

// CodeOf returns the code of the first Error in err's chain, or "".
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}

// AsError returns the Error in err's chain, or err's text under the fallback code.
func AsError(err error, fallback Code) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Code: fallback, Message: err.Error()}
}

// NoSuchSession is the error for an id that the log does not hold.
func NoSuchSession(id string) *Error {
	return Errorf(SessionNotFound, "there is no session %q; `turnlog sessions` lists them", id)
}
