package catalog

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
	"uuid"

	"turnlog/domain"
)

// Profiles returns every profile, secrets included: the saved ones oldest
// first, then those of agents found on PATH, then the demo.
func (c *Catalog) Profiles() []domain.Profile { return c.profiles(c.settings.Load()) }

func (c *Catalog) profiles(s *settings) []domain.Profile {
	all := slices.Clone(s.Profiles)
	for _, a := range knownAgents {
		if indexOf(all, a.ID) < 0 && !slices.Contains(s.Deleted, a.ID) && c.find(a.programs...) != "" {
			all = append(all, a.profile())
		}
	}
	demo := demoAgent.profile()
	if i := indexOf(all, demoID); i >= 0 {
		demo = all[i]
		all = slices.Delete(all, i, i+1)
	}
	all = append(all, demo)

	chosen := max(0, indexOf(all, s.Default))
	for i := range all {
		p := &all[i]
		p.Args, p.Env, p.Default = slices.Clone(p.Args), maps.Clone(p.Env), i == chosen
	}
	return all
}

func indexOf(profiles []domain.Profile, id string) int {
	return slices.IndexFunc(profiles, func(p domain.Profile) bool { return p.ID == id })
}

// Profile returns the default profile for "", else the one with that id, else
// the newest with that name. Letter case counts only where it decides.
func (c *Catalog) Profile(idOrName string) (domain.Profile, error) {
	if idOrName == "" {
		all := c.Profiles()
		return all[slices.IndexFunc(all, func(p domain.Profile) bool { return p.Default })], nil
	}
	return c.lookUp(c.settings.Load(), idOrName)
}

func (c *Catalog) lookUp(s *settings, idOrName string) (domain.Profile, error) {
	wanted := strings.TrimSpace(idOrName)
	if wanted == "" {
		return domain.Profile{}, domain.Errorf(domain.InvalidParams, "name a profile; `turnlog agents list` shows them")
	}
	all := c.profiles(s)
	// Saved profiles come first, and the newest of them before the others.
	ranked := slices.Clone(all)
	age := func(p domain.Profile) int { return indexOf(s.Profiles, p.ID) }
	slices.SortStableFunc(ranked, func(a, b domain.Profile) int { return age(b) - age(a) })
	for _, matches := range []func(domain.Profile) bool{
		func(p domain.Profile) bool { return p.ID == wanted },
		func(p domain.Profile) bool { return p.Name == wanted },
		func(p domain.Profile) bool { return strings.EqualFold(p.ID, wanted) },
		func(p domain.Profile) bool { return strings.EqualFold(p.Name, wanted) },
	} {
		if i := slices.IndexFunc(ranked, matches); i >= 0 {
			return ranked[i], nil
		}
	}
	var choices []string
	for _, p := range all {
		if p.ID == p.AgentID {
			choices = append(choices, p.ID)
		} else {
			choices = append(choices, p.Name)
		}
	}
	slices.Sort(choices)
	return domain.Profile{}, domain.Errorf(domain.AgentNotInstalled,
		"there is no profile %q; choose one of %s, or make one with `turnlog agents install ID` or `turnlog agents add NAME -- COMMAND`",
		wanted, strings.Join(slices.Compact(choices), ", "))
}

// CreateProfile saves p under a new id. It needs a Cmd or a known AgentID, and
// is Custom if it has a Cmd. With Default set it becomes the default.
func (c *Catalog) CreateProfile(p domain.Profile) (domain.Profile, error) {
	p.ID = uuid.NewV7().String()
	if p.Custom && strings.TrimSpace(p.Cmd) == "" {
		return domain.Profile{}, domain.Errorf(domain.InvalidParams, "a custom profile needs a cmd: the program that starts the agent")
	}
	return c.changeProfile(func(s *settings) (string, error) {
		if p.Default {
			s.Default = p.ID
		}
		return p.ID, c.put(s, p)
	})
}

// UpdateProfile changes the fields that patch sets.
func (c *Catalog) UpdateProfile(id string, patch domain.ProfilePatch) (domain.Profile, error) {
	return c.changeProfile(func(s *settings) (string, error) {
		p, err := c.lookUp(s, id)
		if err != nil {
			return "", err
		}
		patched := apply(p, patch)
		if patch.Args != nil {
			if patched.Args, err = domain.RestoreSecrets(patch.Args, p.Args); err != nil {
				return "", err
			}
		}
		if p.ID == demoID && (patched.Name != p.Name || patched.AgentID != p.AgentID || patched.Cmd != "") {
			return "", domain.Errorf(domain.InvalidParams, "the demo keeps its name and command; make another profile instead")
		}
		return p.ID, c.put(s, patched)
	})
}

func apply(p domain.Profile, patch domain.ProfilePatch) domain.Profile {
	p.Name = *cmp.Or(patch.Name, &p.Name)
	p.AgentID = *cmp.Or(patch.AgentID, &p.AgentID)
	p.Cmd = *cmp.Or(patch.Cmd, &p.Cmd)
	p.DefaultCwd = *cmp.Or(patch.DefaultCwd, &p.DefaultCwd)
	p.Transport = *cmp.Or(patch.Transport, &p.Transport)
	if patch.Env != nil {
		env := map[string]string{}
		for name, value := range patch.Env {
			env[name] = cmp.Or(value, p.Env[name])
		}
		p.Env = env
	}
	return p
}

// DeleteProfile removes a profile and its secrets. One of an agent on PATH
// stays away until that agent is installed.
func (c *Catalog) DeleteProfile(id string) error {
	_, err := c.change(func(s *settings) error {
		p, err := c.lookUp(s, id)
		if err != nil {
			return err
		}
		if p.ID == demoID {
			return domain.Errorf(domain.InvalidParams, "the demo profile is built in and cannot be deleted")
		}
		s.remove(p.ID)
		if indexOfAgent(knownAgents, p.ID) >= 0 && !slices.Contains(s.Deleted, p.ID) {
			s.Deleted = append(s.Deleted, p.ID)
		}
		return nil
	})
	return err
}

func (s *settings) remove(id string) {
	s.Profiles = slices.DeleteFunc(s.Profiles, func(p domain.Profile) bool { return p.ID == id })
	if s.Default == id {
		s.Default = ""
	}
}

// SetDefault chooses the profile that Profile("") returns.
func (c *Catalog) SetDefault(id string) (domain.Profile, error) {
	return c.changeProfile(func(s *settings) (string, error) {
		p, err := c.lookUp(s, id)
		s.Default = p.ID
		return p.ID, err
	})
}

// changeProfile saves what edit does, and returns the profile that it names.
func (c *Catalog) changeProfile(edit func(*settings) (id string, err error)) (domain.Profile, error) {
	var id string
	s, err := c.change(func(s *settings) (err error) {
		id, err = edit(s)
		return err
	})
	if err != nil {
		return domain.Profile{}, err
	}
	return c.lookUp(s, id)
}

// put checks p and adds it to s, in place of any profile with its id.
func (c *Catalog) put(s *settings, p domain.Profile) error {
	p, err := normalise(p)
	if err != nil {
		return err
	}
	i := indexOf(s.Profiles, p.ID)
	if !p.Custom && (i < 0 || s.Profiles[i].Custom || s.Profiles[i].AgentID != p.AgentID) {
		a, err := c.agent(s, p.AgentID)
		if err != nil {
			return err
		}
		p.AgentID = a.ID
	}
	if i >= 0 {
		s.Profiles[i] = p
	} else {
		s.Profiles = append(s.Profiles, p)
	}
	return nil
}

const maxNameLength = 200

// normalise returns a copy of p as it is stored, or says what is wrong with it.
func normalise(p domain.Profile) (domain.Profile, error) {
	p.Name, p.Cmd, p.AgentID = strings.TrimSpace(p.Name), strings.TrimSpace(p.Cmd), strings.TrimSpace(p.AgentID)
	p.Transport = cmp.Or(strings.ToLower(p.Transport), "stdio")
	p.Custom, p.Default = p.Cmd != "", false
	p.Args = append([]string{}, p.Args...)
	p.Env = merge(p.Env)

	refuse := func(format string, args ...any) (domain.Profile, error) {
		return domain.Profile{}, domain.Errorf(domain.InvalidParams, format, args...)
	}
	switch {
	case p.Name == "":
		return refuse("a profile needs a name")
	case utf8.RuneCountInString(p.Name) > maxNameLength || strings.ContainsFunc(p.Name, unicode.IsControl):
		return refuse("a profile's name is one line of at most %d characters", maxNameLength)
	case p.Cmd == "" && p.AgentID == "":
		return refuse("a profile needs a cmd, or the agentId of an agent that `turnlog agents list` shows")
	case p.Transport != "stdio":
		return refuse(`the transport %q is not supported; use "stdio"`, p.Transport)
	case p.DefaultCwd != "" && !filepath.IsAbs(p.DefaultCwd):
		return refuse("defaultCwd must be an absolute path, which %q is not", p.DefaultCwd)
	case slices.ContainsFunc(append([]string{p.Name, p.AgentID, p.Cmd, p.DefaultCwd}, p.Args...), notText):
		return refuse("a profile's name, command, arguments and folder must be UTF-8 text without NUL characters")
	}
	for name, value := range p.Env {
		// What follows an = in a name is probably a secret, so it is not quoted.
		if before, _, joined := strings.Cut(name, "="); joined || name == "" || notText(name) {
			return refuse("the variable %q needs a name without = or NUL, and its value apart from it", before)
		}
		if notText(value) {
			return refuse("the value of %q must be UTF-8 text without NUL characters", name)
		}
	}
	return p, nil
}

func notText(s string) bool { return strings.Contains(s, "\x00") || !utf8.ValidString(s) }

// merge returns a new map with all of envs' variables; later ones win.
func merge(envs ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, env := range envs {
		maps.Copy(merged, env)
	}
	return merged
}
