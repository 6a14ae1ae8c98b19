package catalog

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"strings"

	"turnlog/domain"
)

// agent is an entry in the registry's format, with what turnlog itself knows.
type agent struct {
	ID           string `json:"id"`
	Name         string `json:"name"`
	Version      string `json:"version"`
	Description  string `json:"description"`
	Icon         string `json:"icon"`
	Distribution struct {
		Binary map[string]*distribution `json:"binary"`
		Npx    *distribution            `json:"npx"`
		Uvx    *distribution            `json:"uvx"`
	} `json:"distribution"`

	builtin  bool
	programs []string // its names on PATH
	args     []string // what makes those programs speak ACP
	aliases  []string // its ids in the registry
}

// distribution is a Package for npx or uvx, or an Archive that holds Cmd.
type distribution struct {
	Package string            `json:"package"`
	Archive string            `json:"archive"`
	SHA256  string            `json:"sha256"`
	Cmd     string            `json:"cmd"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// platform is this machine's key in a binary distribution.
var platform = runtime.GOOS + "-" + cmp.Or(map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH], runtime.GOARCH)

// profile is what an agent gets when it is found or installed.
func (a agent) profile() domain.Profile {
	return domain.Profile{ID: a.ID, Name: a.Name, AgentID: a.ID, Args: []string{}, Env: map[string]string{}, Transport: "stdio"}
}

func indexOfAgent(agents []agent, id string) int {
	return slices.IndexFunc(agents, func(a agent) bool { return a.ID == id || slices.Contains(a.aliases, id) })
}

// agents merges the known agents, the listed ones and those that are installed
// but no longer listed. A built-in one keeps its pinned version, unless only
// the registry's can be installed here.
func (c *Catalog) agents(s *settings, listed []agent) []agent {
	all := append(slices.Clone(knownAgents), demoAgent)
	for _, entry := range listed {
		i := indexOfAgent(all, entry.ID)
		if i < 0 {
			all = append(all, entry)
			continue
		}
		a := &all[i]
		if a.ID == demoID {
			continue
		}
		a.Icon, a.Description = cmp.Or(a.Icon, entry.Icon), cmp.Or(a.Description, entry.Description)
		if a.Version == "" || c.route(*a).kind == "" && c.route(entry).kind != "" {
			a.Version, a.Distribution = entry.Version, entry.Distribution
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.Installed)) {
		if indexOfAgent(all, id) < 0 {
			all = append(all, agent{ID: id, Name: s.Installed[id].Name})
		}
	}
	return all
}

// agent finds an agent by its id or its id in the registry, without the network.
func (c *Catalog) agent(s *settings, id string) (agent, error) {
	wanted := strings.ToLower(strings.TrimSpace(id))
	all := c.agents(s, c.registry.cached())
	if i := indexOfAgent(all, wanted); i >= 0 {
		return all[i], nil
	}
	return agent{}, domain.Errorf(domain.AgentNotInstalled, "the catalogue has no agent %q; `turnlog agents list` shows those it has", id)
}

// The kinds of distribution.
const (
	binary = "binary"
	npx    = "npx"
	uvx    = "uvx"
)

// route is the way to get an agent on this machine. Without a kind there is
// none, and obstacle says why.
type route struct {
	distribution
	kind     string
	runner   string // the path of npx or uvx
	obstacle string
}

func (c *Catalog) route(a agent) route {
	d := a.Distribution
	if target := d.Binary[platform]; target != nil {
		return route{distribution: *target, kind: binary}
	}
	obstacle := "it has no build for " + platform
	if a.Version == "" {
		obstacle = "it is neither on PATH nor in the registry"
	}
	if d.Npx != nil {
		if runner := c.find(npx); runner != "" {
			return route{distribution: *d.Npx, kind: npx, runner: runner}
		}
		obstacle = "it needs Node.js, and npx is not on PATH"
	}
	if d.Uvx != nil {
		if runner := c.find(uvx); runner != "" {
			return route{distribution: *d.Uvx, kind: uvx, runner: runner}
		}
		obstacle = "it needs uv, and uvx is not on PATH"
	}
	return route{obstacle: obstacle}
}
