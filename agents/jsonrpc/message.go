package jsonrpc

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
)

// The codes that JSON-RPC defines, and ServerError for an application's own failures.
const (
	ParseError     = -32700
	InvalidRequest = -32600
	MethodNotFound = -32601
	InvalidParams  = -32602
	InternalError  = -32603
	ServerError    = -32000
)

// lenient turns bad UTF-8 and half surrogate pairs into U+FFFD instead of losing the frame.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Error is a JSON-RPC error object.
type Error struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
}

// Errorf makes an Error with a formatted message.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

type incoming struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  jsontext.Value `json:"params"`
	Result  jsontext.Value `json:"result"`
	Error   jsontext.Value `json:"error"`
}

type outgoing struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id,omitzero"`
	Method  string         `json:"method,omitzero"`
	Params  any            `json:"params,omitzero"`
	Result  any            `json:"result,omitzero"`
	Error   *Error         `json:"error,omitzero"`
}

// parse accepts only a real envelope, so that a log line that happens to be
// JSON is never taken for a response.
func parse(frame []byte) (m incoming, fault *Error) {
	if err := json.Unmarshal(frame, &m, lenient); err != nil {
		if !jsontext.Value(frame).IsValid(lenient) {
			return incoming{}, Errorf(ParseError, "the frame is not JSON: %v", err)
		}
		return incoming{ID: m.usableID()}, Errorf(InvalidRequest, "a frame must be one JSON-RPC 2.0 object with a string for its method; batches are not supported")
	}
	switch {
	case m.Version != "2.0":
		fault = Errorf(InvalidRequest, `the message needs "jsonrpc": "2.0"`)
	case m.ID != nil && m.usableID() == nil && m.ID.Kind() != 'n':
		fault = Errorf(InvalidRequest, "an id must be a string or a number")
	case m.Method == "" && (m.ID == nil || (m.Result == nil && m.Error == nil)):
		fault = Errorf(InvalidRequest, "the message needs a method, or an id with a result or an error")
	}
	m.ID = m.usableID()
	return m, fault
}

func (m incoming) usableID() jsontext.Value {
	if kind := m.ID.Kind(); kind == '"' || kind == '0' {
		return m.ID
	}
	return nil
}

// failure returns a response's error, whatever shape it has.
func (m incoming) failure() error {
	if m.Error == nil || m.Error.Kind() == 'n' {
		return nil
	}
	var failure Error
	if json.Unmarshal(m.Error, &failure, lenient) != nil {
		return &Error{Code: InternalError, Message: "malformed error", Data: m.Error}
	}
	return &failure
}
