package acp

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"

	"turnlog/domain"
)

// terminalAuth holds both forms of a terminal login: ACP's own, which adds to
// the agent's command, and the older one in _meta, which is a whole command.
type terminalAuth struct {
	Args []string          `json:"args"`
	Env  map[string]string `json:"env"`
	Meta struct {
		Command *struct {
			Command string            `json:"command"`
			Args    []string          `json:"args"`
			Env     map[string]string `json:"env"`
		} `json:"terminal-auth"`
	} `json:"_meta"`
}

func terminalAuthOf(method domain.AuthMethod) (auth terminalAuth) {
	_ = json.Unmarshal(method.Rest, &auth, domain.Lenient)
	return auth
}

func authMethodsIn(list jsontext.Value) []domain.AuthMethod {
	var items []jsontext.Value
	_ = json.Unmarshal(list, &items, domain.Lenient)
	methods := []domain.AuthMethod{}
	for _, item := range items {
		var method domain.AuthMethod
		if json.Unmarshal(item, &method, domain.Lenient) != nil || method.ID == "" {
			continue
		}
		if terminalAuthOf(method).Meta.Command != nil {
			method.Type = "terminal"
		}
		methods = append(methods, method)
	}
	return methods
}

// TerminalLogin returns the command for a method of type "terminal", given the agent's own.
func TerminalLogin(method domain.AuthMethod, launch domain.Launch) domain.Launch {
	auth := terminalAuthOf(method)
	env := map[string]string{}
	maps.Copy(env, launch.Env)
	if whole := auth.Meta.Command; whole != nil && len(auth.Args) == 0 {
		launch.Cmd, launch.Args = whole.Command, whole.Args
		maps.Copy(env, whole.Env)
	} else {
		launch.Args = slices.Concat(launch.Args, auth.Args)
		maps.Copy(env, auth.Env)
	}
	launch.Env = env
	return launch
}

// Authenticate logs in with one of the agent's methods. It waits as long as
// ctx allows, since a person may be at a browser, and calls show for each page
// that the agent wants opened.
func (c *Conn) Authenticate(ctx context.Context, methodID string, show func(domain.LoginLink)) error {
	var ids []string
	for _, method := range c.capabilities.AuthMethods {
		if method.ID == methodID && method.Type == "terminal" {
			return domain.Errorf(domain.CapabilityUnsupported, "this login needs a terminal; run `turnlog agents login %s --method %s`", c.options.ProfileWord, methodID)
		}
		ids = append(ids, method.ID)
	}
	if !slices.Contains(ids, methodID) {
		return domain.Errorf(domain.CapabilityUnsupported, "%s has no login method %q; it offers: [%s]", c.options.ProfileName, methodID, strings.Join(ids, ", "))
	}
	c.mu.Lock()
	c.showLink = show
	c.mu.Unlock()
	err := c.peer.Call(ctx, "authenticate", object{"methodId": methodID}, nil)
	c.mu.Lock()
	c.showLink = nil
	c.mu.Unlock()
	if err == nil {
		c.setAuth(domain.Authenticated)
	}
	return c.explain("the login", err)
}

// Logout has the agent forget its login.
func (c *Conn) Logout(ctx context.Context) error {
	if !c.can.Has("auth.logout") {
		return c.unsupported("logging out")
	}
	return c.call(ctx, "logout", object{}, func(jsontext.Value) error { c.setAuth(domain.AuthUnknown); return nil })
}

// CheckAuth asks an agent that can say whether it is logged in. The answer goes to Options.AuthChanged.
func (c *Conn) CheckAuth(ctx context.Context) {
	if c.can.Has("auth.status") {
		// A failure only leaves the state unknown.
		_ = c.call(ctx, "auth/status", object{}, func(status jsontext.Value) error { c.noteAuth(status); return nil })
	}
}

func (c *Conn) noteAuth(status jsontext.Value) {
	var params struct {
		State string `json:"state"`
	}
	_ = json.Unmarshal(status, &params, domain.Lenient)
	switch params.State {
	case "authenticated", "not_required":
		c.setAuth(domain.Authenticated)
	case "unauthenticated":
		c.setAuth(domain.AuthNeeded)
	}
}
