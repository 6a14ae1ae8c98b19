package domain

import (
	"context"
	"encoding/json/jsontext"
)

// Profile is a saved way to start an agent. It is a setting, never part of the
// log, because Env holds credentials.
type Profile struct {
	ID         string            `json:"id"`
	Name       string            `json:"name"`
	AgentID    string            `json:"agentId,omitzero"`
	Custom     bool              `json:"custom"`
	Cmd        string            `json:"cmd,omitzero"`
	Args       []string          `json:"args"`
	Env        map[string]string `json:"env"`
	DefaultCwd string            `json:"defaultCwd"`
	Transport  string            `json:"transport"`
	Default    bool              `json:"default"`
}

// Public returns the profile as clients may see it: Env keeps its names only,
// and Args lose their secrets.
func (p Profile) Public() Profile {
	p.Args, _ = HideSecrets(p.Args)
	p.Env = NamesOnly(p.Env)
	return p
}

// NamesOnly returns a copy of env with every value emptied.
func NamesOnly(env map[string]string) map[string]string {
	names := make(map[string]string, len(env))
	for name := range env {
		names[name] = ""
	}
	return names
}

// Agent returns the id of the catalogue entry that stands for the profile.
func (p Profile) Agent() string {
	if p.AgentID != "" {
		return p.AgentID
	}
	return p.ID
}

// ProfilePatch changes the fields that are not nil. In Env, an empty value
// keeps the stored one, as Redacted does in Args, so a client can send back
// what it was shown.
type ProfilePatch struct {
	Name       *string           `json:"name,omitzero"`
	AgentID    *string           `json:"agentId,omitzero"`
	Cmd        *string           `json:"cmd,omitzero"`
	Args       []string          `json:"args,omitzero"`
	Env        map[string]string `json:"env,omitzero"`
	DefaultCwd *string           `json:"defaultCwd,omitzero"`
	Transport  *string           `json:"transport,omitzero"`
}

// AgentSettings holds the profiles, with their secrets, and the installed agents.
type AgentSettings interface {
	Profiles() []Profile
	CreateProfile(Profile) (Profile, error)
	UpdateProfile(id string, patch ProfilePatch) (Profile, error)
	DeleteProfile(id string) error
	SetDefault(id string) (Profile, error)
	Uninstall(ctx context.Context, id string) (CatalogEntry, error)
}

// Launch is the command that a profile resolves to. Env is added to the
// environment that the agent inherits.
type Launch struct {
	Cmd  string            `json:"cmd"`
	Args []string          `json:"args"`
	Env  map[string]string `json:"env"`
	Cwd  string            `json:"cwd"`
	// InheritedSecrets names the key-like variables that the agent gets from
	// the host, since one of those can silently change who is billed.
	InheritedSecrets []string `json:"inheritedSecrets"`
}

// AuthState is what is known of an agent's login.
type AuthState string

// The states of a login.
const (
	AuthUnknown   AuthState = "unknown"
	AuthNeeded    AuthState = "required"
	Authenticated AuthState = "authenticated"
)

// AuthMethod is one of the ways to log in that an agent offers.
type AuthMethod struct {
	ID          string         `json:"id"`
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	Type        string         `json:"type,omitzero"`
	Rest        jsontext.Value `json:",embed"`
}

// CatalogEntry is an agent that is installed or could be.
type CatalogEntry struct {
	ID           string       `json:"id"`
	Name         string       `json:"name"`
	Description  string       `json:"description"`
	Icon         string       `json:"icon"`
	Version      string       `json:"version"`
	Source       string       `json:"source"`
	InstallState string       `json:"installState"`
	AuthState    AuthState    `json:"authState"`
	AuthMethods  []AuthMethod `json:"authMethods"`
	Platform     Availability `json:"platformAvailability"`
}

// Availability says whether an agent can run on the platform named by Key.
type Availability struct {
	Available bool   `json:"available"`
	Key       string `json:"key"`
	Reason    string `json:"reason,omitzero"`
}

// InstallProgress reports one step of an install. Total is 0 when unknown.
type InstallProgress struct {
	AgentID string `json:"agentId"`
	Stage   string `json:"stage"`
	Done    int64  `json:"done"`
	Total   int64  `json:"total"`
}

// Capabilities is an agent's side of the handshake. Only agents/acp reads
// inside the raw parts.
type Capabilities struct {
	ProtocolVersion   int            `json:"protocolVersion"`
	AgentCapabilities jsontext.Value `json:"agentCapabilities"`
	AuthMethods       []AuthMethod   `json:"authMethods"`
	AgentInfo         jsontext.Value `json:"agentInfo,omitzero"`
}
