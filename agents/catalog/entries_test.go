package catalog

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"turnlog/domain"
)

func states(t *testing.T, c *Catalog) map[string]string {
	byID := map[string]string{}
	for id, entry := range entries(t, c, false) {
		byID[id] = entry.Source + " " + entry.InstallState
	}
	return byID
}

func TestEntriesWithoutARegistry(t *testing.T) {
	o := options(t)
	putProgram(o, "gemini", "")
	c := ok(Open(o))
	mine := ok(c.CreateProfile(domain.Profile{Name: "mine", Cmd: "agent"}))
	equal(t, states(t, c), map[string]string{
		"claude": "builtin unavailable", "codex": "builtin unavailable", "copilot": "builtin unavailable",
		"opencode": "builtin unavailable", "gemini": "builtin installed", "demo": "builtin installed",
		mine.Agent(): "custom installed",
	})
	ok(c.CreateProfile(domain.Profile{Name: "lazy", AgentID: "copilot"}))
	_, err := c.Resolve(t.Context(), ok(c.Profile("lazy")))
	wantError(t, err, domain.AgentNotInstalled, "needs Node.js")

	runner := putProgram(o, "npx", "")
	equal(t, states(t, c)["copilot"], "builtin lazy")
	launch := resolve(t, c, "lazy")
	equal(t, append([]string{launch.Cmd}, launch.Args...), []string{runner, "--yes", "@github/copilot@1.0.102", "--acp"})
}

func TestTheRegistryIsMergedAndCached(t *testing.T) {
	o := options(t)
	putProgram(o, "npx", "")
	s := newSite(t, &o)
	claude := listing("claude-acp", "9.0.0", npx, object{"package": "other@9.0.0"})
	claude["icon"] = "./claude.svg"
	s.list(claude,
		listing("tool", "1.0.0", binary, object{"archive": s.URL, "cmd": "./tool"}),
		listing("snake", "1.0.0", uvx, object{"package": "snake==1.0.0"}),
		listing("future", "1.0.0", "container", object{"image": "future"}),
		listing("../up", "1.0.0", npx, object{"package": "up"}),
		listing("option", "1.0.0", npx, object{"package": "--call=x"}),
		object{"id": 7},
	)
	want := map[string]string{
		"claude": "builtin lazy", "codex": "builtin lazy", "copilot": "builtin lazy", "opencode": "builtin lazy",
		"gemini": "builtin lazy", "demo": "builtin installed",
		"tool": "registry not_installed", "snake": "registry unavailable", "future": "registry unavailable",
	}
	c := ok(Open(o))
	equal(t, states(t, c), want)
	merged := entries(t, c, false)["claude"]
	equal(t, []string{merged.Version, merged.Icon}, []string{"0.117.1", s.URL + "/claude.svg"})

	s.list()
	equal(t, states(t, ok(Open(o))), want)
	for _, page := range []any{nil, []byte("<html>"), []byte("{}"), []byte(`{"agents":[]}` + strings.Repeat(" ", maxRegistryBytes))} {
		s.put("/registry.json", page)
		equal(t, len(entries(t, ok(Open(o)), true)), len(want))
	}
	s.put("/registry.json", []byte("\uFEFF{\"agents\":\r\n[]}"))
	equal(t, len(entries(t, c, true)), 6)
}

func TestWithoutNodeABuiltinTakesTheRegistrysBinary(t *testing.T) {
	o := options(t)
	newSite(t, &o).list(listing("opencode", "2.0.0", binary, object{"cmd": "./opencode"}))
	entry := entries(t, ok(Open(o)), false)["opencode"]
	equal(t, []string{entry.Source, entry.InstallState, entry.Version}, []string{"builtin", "not_installed", "2.0.0"})
}

func TestAFailingRegistryIsNotAskedAtEveryListing(t *testing.T) {
	o := options(t)
	var requests atomic.Int32
	newSite(t, &o).put("/registry.json", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusBadGateway)
	}))
	c := ok(Open(o))
	equal(t, requests.Load(), 0)
	equal(t, states(t, c), states(t, c))
	equal(t, requests.Load(), 1)
	_, err := c.Install(t.Context(), "tool", runTool, nil)
	wantError(t, err, domain.AgentNotInstalled, "502")
}
