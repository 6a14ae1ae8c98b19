package catalog

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"

	"turnlog/domain"
)

// Resolve returns the command that starts p's agent, without running or
// fetching anything. A custom profile's command is returned as it is. For any
// other, the first of these is used, followed by p.Args: the copy that turnlog
// installed, the one on PATH, and npx or uvx.
func (c *Catalog) Resolve(_ context.Context, p domain.Profile) (domain.Launch, error) {
	launch := domain.Launch{Cmd: p.Cmd}
	if p.Cmd == "" {
		var err error
		if launch, err = c.launch(p.AgentID); err != nil {
			return domain.Launch{}, err
		}
	}
	launch.Args = append(append([]string{}, launch.Args...), p.Args...)
	launch.Env = merge(launch.Env, p.Env)
	launch.Cwd = p.DefaultCwd
	launch.InheritedSecrets = inheritedSecrets(launch.Env)
	return launch, nil
}

func (c *Catalog) launch(id string) (domain.Launch, error) {
	s := c.settings.Load()
	// A known agent that is here need not wait for the registry to be parsed.
	local := c.agents(s, nil)
	if i := indexOfAgent(local, id); i >= 0 {
		if launch, ok := c.present(s, local[i]); ok {
			return launch, nil
		}
	}
	a, err := c.agent(s, id)
	if err != nil {
		return domain.Launch{}, err
	}
	switch r := c.route(a); r.kind {
	case npx:
		return domain.Launch{Cmd: r.runner, Args: append([]string{"--yes", r.Package}, r.Args...), Env: r.Env}, nil
	case uvx:
		return domain.Launch{Cmd: r.runner, Args: append([]string{r.Package}, r.Args...), Env: r.Env}, nil
	case binary:
		return domain.Launch{}, domain.Errorf(domain.AgentNotInstalled, "%s is not installed; run `turnlog agents install %s`", a.Name, a.ID)
	default:
		return domain.Launch{}, unavailable(a, r)
	}
}

// present returns the command of an agent that is on this machine already.
func (c *Catalog) present(s *settings, a agent) (domain.Launch, bool) {
	if a.ID == demoID {
		return domain.Launch{Cmd: c.options.Self, Args: []string{"demo-agent"}}, true
	}
	if in, program := c.installed(s, a.ID); program != "" {
		return domain.Launch{Cmd: program, Args: in.Args, Env: in.Env}, true
	}
	program := c.find(a.programs...)
	return domain.Launch{Cmd: program, Args: a.args}, program != ""
}

func unavailable(a agent, r route) error {
	return domain.Errorf(domain.AgentNotInstalled,
		"%s is not available: %s; install what is missing, or give its command with `turnlog agents add NAME -- COMMAND`", a.Name, r.obstacle)
}

var keyLike = regexp.MustCompile(`(?i)(^|_)((API)?KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(_|$)`)

// inheritedSecrets names the host's key-like variables that own does not replace.
func inheritedSecrets(own map[string]string) []string {
	names := []string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if _, replaced := own[name]; !replaced && value != "" && keyLike.MatchString(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
