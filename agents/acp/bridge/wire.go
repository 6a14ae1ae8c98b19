package bridge

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"

	"turnlog/agents/acp"
	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// resourceNotFound is ACP's error code for an unknown session.
const resourceNotFound = -32002

// object is a message that is too rare to need a type.
type object = map[string]any

// members is a JSON object whose values are not read.
type members = map[string]jsontext.Value

type ofSession struct {
	SessionID string `json:"sessionId"`
}

// withParams makes a method that reads its params first. Its error names the
// field but never the value, which may be a secret.
func withParams[P any](run func(*Bridge, *jsonrpc.Request, P) error) method {
	return func(b *Bridge, request *jsonrpc.Request) error {
		var params P
		err := request.Decode(&params)
		if err == nil {
			return run(b, request, params)
		}
		what := "its params must be an object"
		if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.JSONPointer != "" {
			what = fmt.Sprintf("`%s` has the wrong type", strings.TrimPrefix(string(semantic.JSONPointer), "/"))
		}
		return domain.Errorf(domain.InvalidParams, "%s: %s; see ACP's schema", request.Method, what)
	}
}

// failure returns an error as ACP has it. There -32000 means only that a login
// is needed, and an agent's own failure keeps its code and data.
func failure(err error) *jsonrpc.Error {
	known, ok := errors.AsType[*domain.Error](err)
	if !ok {
		return &jsonrpc.Error{Code: jsonrpc.InternalError, Message: err.Error()}
	}
	answer := &jsonrpc.Error{Code: jsonrpc.InternalError, Message: known.Message, Data: encode(object{"code": known.Code})}
	switch known.Code {
	case domain.AuthRequired:
		answer.Code = acp.AuthRequiredCode
	case domain.SessionNotFound:
		answer.Code = resourceNotFound
	case domain.InvalidParams, domain.CapabilityUnsupported, domain.LimitExceeded:
		answer.Code = jsonrpc.InvalidParams
	case domain.AgentError:
		if code, given := known.Details["code"].(float64); given && code != acp.AuthRequiredCode {
			answer.Code, answer.Data = int(code), nil
		}
		if data, given := known.Details["data"]; given {
			answer.Data = encode(data)
		}
	default:
	}
	return answer
}

// encode is for values that hold only decoded JSON and plain types, and so always encode.
func encode(value any) jsontext.Value {
	encoded, _ := json.Marshal(value, domain.Lenient, json.Deterministic(true))
	return encoded
}

// decode reads what fits of a value that an agent or an import wrote.
func decode[T any](value jsontext.Value) (decoded T) {
	_ = json.Unmarshal(value, &decoded, domain.Lenient)
	return decoded
}

// extend puts extensions back into the object that they came from. Where both
// have a member, objects are merged, and otherwise base wins.
func extend(base, extensions jsontext.Value) jsontext.Value {
	if base == nil {
		return extensions
	}
	if base.Kind() != '{' || extensions.Kind() != '{' {
		return base
	}
	merged := decode[members](base)
	for name, value := range decode[members](extensions) {
		merged[name] = extend(merged[name], value)
	}
	return encode(merged)
}

// ownMeta is the extension that keeps a value of turnlog's which ACP has no place for.
func ownMeta(name string, value any) jsontext.Value {
	return encode(object{"_meta": object{"turnlog": object{name: value}}})
}
