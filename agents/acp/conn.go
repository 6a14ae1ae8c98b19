package acp

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// Options configures a Conn.
type Options struct {
	// ProfileName is the agent in error messages, ProfileWord in the commands
	// that those suggest, and ProfileID in their details.
	ProfileID, ProfileName, ProfileWord string
	// Version is turnlog's own.
	Version string
	// Timeout bounds every call but a prompt and a login; 0 waits.
	Timeout time.Duration
	// Noise gets output that is not protocol.
	Noise func(line []byte)
	// AuthChanged gets each sign of whether the agent is logged in.
	AuthChanged func(domain.AuthState)
}

// Conn is a connection to one agent process. It is safe for concurrent use.
type Conn struct {
	peer    *jsonrpc.Peer
	options Options
	// capabilities and can are set by Initialize.
	capabilities domain.Capabilities
	can          Features
	// taken is reused by Serve's goroutine.
	taken updateFrame

	mu       sync.Mutex // guards the fields below
	sessions map[string]*Session
	// opening counts session/new calls in flight. Meanwhile early holds the
	// frames for sessions that are not known yet.
	opening    int
	early      []earlyFrame
	earlyBytes int
	// questions maps the agent's JSON-RPC ids to its unanswered requests.
	questions map[string]*Question
	showLink  func(domain.LoginLink)
	auth      domain.AuthState
}

// NewConn returns a connection that reads nothing until Serve is called.
func NewConn(transport jsonrpc.Transport, options Options) *Conn {
	return &Conn{peer: jsonrpc.NewPeer(transport), options: options, sessions: map[string]*Session{}, questions: map[string]*Question{}}
}

// Serve handles the agent's output until it ends. The owner then calls Close.
func (c *Conn) Serve() error { return c.peer.Serve(router{c}) }

// Close fails every waiting and later call with reason.
func (c *Conn) Close(reason error) { c.peer.Close(reason) }

// call makes a request that the agent must answer in time. use runs in order
// with the agent's other frames.
func (c *Conn) call(ctx context.Context, method string, params any, use func(jsontext.Value) error) error {
	if timeout := c.options.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, domain.Errorf(domain.Timeout,
			"%s did not answer %s within %v; check that its command speaks ACP and is not waiting for a login, or raise --request-timeout", c.options.ProfileName, method, timeout))
		defer cancel()
	}
	return c.explain(method, c.peer.Call(ctx, method, params, use))
}

// AuthRequiredCode is ACP's error code for missing credentials.
const AuthRequiredCode = -32000

// unauthorizedCode is the HTTP status that some agents pass on instead.
const unauthorizedCode = 401

// explain turns an agent's failure into one that a user can act on.
func (c *Conn) explain(method string, err error) error {
	if err == nil || domain.CodeOf(err) != "" || errors.Is(err, context.Canceled) {
		return err
	}
	name := c.options.ProfileName
	failure, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok {
		return domain.Errorf(domain.AgentError, "%s gave an answer to %s that is not ACP (%v); update the agent", name, method, err)
	}
	reason := strings.TrimRight(failure.Message+causeIn(failure), ". \n")
	explained := domain.Errorf(domain.AgentError, "%s failed %s: %s. Try again, or restart the agent if it keeps failing", name, method, reason)
	if failure.Code == AuthRequiredCode || failure.Code == unauthorizedCode {
		explained = c.needsLogin(reason)
	}
	if failure.Data != nil {
		explained = explained.With("data", failure.Data)
	}
	return explained.With("code", failure.Code).With("message", failure.Message)
}

func (c *Conn) needsLogin(reason string) *domain.Error {
	c.setAuth(domain.AuthNeeded)
	name := c.options.ProfileName
	return domain.Errorf(domain.AuthRequired, "%s needs a login (%s); run `turnlog agents login %s`, or put its API key in the profile", name, reason, c.options.ProfileWord).
		With("profileId", c.options.ProfileID).With("authMethods", c.capabilities.AuthMethods)
}

// causeIn finds the real cause, which agents often put in `data` under a bare "Internal error".
func causeIn(failure *jsonrpc.Error) string {
	var data any
	_ = json.Unmarshal(failure.Data, &data, domain.Lenient)
	if fields, ok := data.(map[string]any); ok {
		for _, name := range []string{"error", "details", "message"} {
			if text, ok := fields[name].(string); ok {
				data = text
			}
		}
	}
	if text, ok := data.(string); ok && text != "" && !strings.Contains(failure.Message, text) {
		return fmt.Sprintf(": %.500s", text)
	}
	return ""
}

func (c *Conn) setAuth(state domain.AuthState) {
	c.mu.Lock()
	c.auth = state
	c.mu.Unlock()
	c.options.AuthChanged(state)
}

func (c *Conn) unsupported(what string) *domain.Error {
	return domain.Errorf(domain.CapabilityUnsupported, "%s does not support %s; do without, or use another agent", c.options.ProfileName, what)
}

// object is the params of a call that is too rare to need a type.
type object = map[string]any

// present returns value, or nil for JSON's null, which ACP uses for "unchanged".
func present(value jsontext.Value) jsontext.Value {
	if value.Kind() == 'n' {
		return nil
	}
	return value
}
