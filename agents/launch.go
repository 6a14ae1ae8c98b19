package agents

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"

	"turnlog/agents/catalog"
	"turnlog/domain"
)

// launchPlan is everything that decides which process a session gets.
type launchPlan struct {
	// key is equal for the plans that can share a process.
	key     string
	profile domain.Profile
	launch  domain.Launch
	dir     string
	// brought is nil for the server's own environment.
	brought *environment
	// environ is the process's whole environment.
	environ []string
}

// environment is the variables that a client brought. They stay in memory.
type environment struct {
	variables map[string]string
	digest    string
	// folder is where the client stands, if it says.
	folder string
}

// shellBookkeeping names the variables that differ between two shells, or two
// commands, without meaning anything to an agent.
var shellBookkeeping = []string{
	"_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "RANDOM", "SECONDS", "PPID", "GPG_TTY", "TTY", "SSH_TTY", "WINDOWID", "TMUX_PANE",
	"TERM_SESSION_ID", "ITERM_SESSION_ID", "KITTY_WINDOW_ID", "WEZTERM_PANE", "WT_SESSION", "GNOME_TERMINAL_SCREEN", "STARSHIP_SESSION_KEY",
}

func newEnvironment(variables map[string]string) (*environment, error) {
	if variables == nil {
		return nil, nil //nolint:nilnil // No environment is a valid one: the server's.
	}
	for name, value := range variables {
		if name == "" || strings.Contains(name[1:], "=") || strings.ContainsRune(name+value, 0) {
			return nil, domain.Errorf(domain.InvalidParams, "%q cannot be an environment variable: names hold no = and nothing holds NUL", name)
		}
	}
	folder := variables["PWD"]
	variables = maps.Clone(variables)
	maps.DeleteFunc(variables, func(name, _ string) bool { return slices.Contains(shellBookkeeping, name) })
	return &environment{variables: variables, digest: digestOf(variables), folder: folder}, nil
}

// mark is short enough to store: it shows a change, and cannot confirm a guess at a value.
func (e *environment) mark() string {
	if e == nil {
		return ""
	}
	return e.digest[:6]
}

func digestOf(value any) string {
	encoded, _ := json.Marshal(value, domain.Lenient, json.Deterministic(true))
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:])
}

// catalogFor returns the catalogue as a client's PATH shows it, or the server's for nil.
func (h *Host) catalogFor(brought *environment) *catalog.Catalog {
	if brought == nil {
		return h.catalog
	}
	return h.catalog.In(brought.variables)
}

// planFor resolves a profile. cwd is the folder of the session that asks.
func (h *Host) planFor(ctx context.Context, profile domain.Profile, brought *environment, cwd string) (launchPlan, error) {
	launch, err := h.catalogFor(brought).Resolve(ctx, profile)
	if err != nil {
		return launchPlan{}, err
	}
	plan := launchPlan{profile: profile, launch: launch, brought: brought, dir: cmp.Or(launch.Cwd, h.config.Cwd)}
	digest := ""
	if brought != nil {
		digest, plan.dir = brought.digest, cmp.Or(launch.Cwd, cwd, plan.dir)
	}
	plan.environ = h.environ(brought, launch.Env)
	plan.key = digestOf([]any{profile.ID, launch.Cmd, launch.Args, launch.Env, launch.Cwd, digest})
	return plan, nil
}

// environ is Environ for a process of the host's.
func (h *Host) environ(brought *environment, own map[string]string) []string {
	inherited := h.config.Environ
	if brought != nil {
		inherited = asEnviron(brought.variables)
	}
	return Environ(inherited, own, h.config.Secrets)
}

// Environ returns an agent's environment: what it inherits, less any variable
// that holds one of the secrets, with the profile's own variables on top.
func Environ(inherited []string, own map[string]string, secrets []string) []string {
	kept := slices.DeleteFunc(slices.Clone(inherited), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		_, replaced := own[name]
		return replaced || slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(variable, secret) })
	})
	return append(kept, asEnviron(own)...)
}

func asEnviron(variables map[string]string) (environ []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		environ = append(environ, name+"="+variables[name])
	}
	return environ
}

// environmentOf returns the session's environment, after replacing it with one that was brought.
func (h *Host) environmentOf(sessionID string, brought *environment) *environment {
	h.mu.Lock()
	defer h.mu.Unlock()
	if brought != nil {
		// Sessions from one shell share one copy.
		for a := range h.running {
			if same := a.plan.brought; same != nil && same.digest == brought.digest {
				brought = &environment{variables: same.variables, digest: same.digest, folder: brought.folder}
			}
		}
		h.environments[sessionID] = brought
	}
	return h.environments[sessionID]
}
