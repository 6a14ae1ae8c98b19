package catalog

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"turnlog/domain"
)

// DefaultRegistryURL is the public ACP registry.
const DefaultRegistryURL = "https://cdn.agentclientprotocol.com/registry/v1/latest/registry.json"

// Options says where a catalogue lives and looks.
type Options struct {
	// Dir is the data folder.
	Dir string
	// Self is this binary, which is also the demo agent.
	Self string
	// RegistryURL is the registry to read. With "off" or "" there is none.
	RegistryURL string
	// Path is the PATH that is searched for agents and package managers.
	Path string
}

// Catalog is the agents and profiles of one data folder.
type Catalog struct {
	options Options
	*state
}

// state is what a catalogue shares with its views.
type state struct {
	registry *registry

	saving   sync.Mutex               // held from reading the settings to replacing them
	settings atomic.Pointer[settings] // never changed in place

	installing sync.Map // agent id → chan struct{}, closed when its install or uninstall ends
}

// Open reads the settings in options.Dir.
func Open(options Options) (*Catalog, error) {
	if options.Dir == "" {
		return nil, domain.Errorf(domain.InvalidParams, "the catalogue needs a data folder")
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, storageError(err)
	}
	options.Dir = dir
	c := &Catalog{options: options, state: &state{}}
	if c.registry, err = newRegistry(options.RegistryURL, filepath.Join(dir, "registry.json")); err != nil {
		return nil, err
	}
	s, err := c.readSettings()
	if err != nil {
		return nil, err
	}
	c.settings.Store(s)
	return c, nil
}

// In returns a view of the same catalogue that searches env's PATH, if it has one.
func (c *Catalog) In(env map[string]string) *Catalog {
	view := *c
	for name, value := range env {
		if name == "PATH" || (runtime.GOOS == "windows" && strings.EqualFold(name, "PATH")) {
			view.options.Path = value
		}
	}
	return &view
}

// SettingsIn is In for callers that know only the domain.
func (c *Catalog) SettingsIn(env map[string]string) domain.AgentSettings { return c.In(env) }

// find returns the first of programs that is on the PATH, or "". Relative
// entries are passed over, since they name whatever folder is current.
func (c *Catalog) find(programs ...string) string {
	for _, program := range programs {
		for _, dir := range filepath.SplitList(c.options.Path) {
			if !filepath.IsAbs(dir) {
				continue
			}
			if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
				return path
			}
		}
	}
	return ""
}
