package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"turnlog/domain"
)

const (
	maxRegistryBytes  = 8 << 20
	maxRegistryAgents = 2000
	registryMaxAge    = 24 * time.Hour
	registryTimeout   = 5 * time.Second
	// registryRetry keeps a machine that is offline from waiting at every listing.
	registryRetry = 5 * time.Minute
)

// registry is the ACP registry and the copy of it on disk.
type registry struct {
	url       *url.URL // nil when it is off
	cachePath string

	load    sync.Once
	current atomic.Pointer[registryCopy]

	fetching sync.Mutex
	failedAt time.Time // guarded by fetching
}

// registryCopy is the content of registry.json.
type registryCopy struct {
	URL     string    `json:"url"`
	Fetched time.Time `json:"fetched"`
	Agents  []agent   `json:"agents"`
}

func newRegistry(address, cachePath string) (*registry, error) {
	r := &registry{cachePath: cachePath}
	if address = strings.TrimSpace(address); address == "" || strings.EqualFold(address, "off") {
		return r, nil
	}
	var err error
	if r.url, err = url.Parse(address); err != nil || r.url.Host == "" || r.url.Scheme != "https" && r.url.Scheme != "http" {
		return nil, domain.Errorf(domain.InvalidParams, `the registry's address must be an http or https URL, or "off"`)
	}
	return r, nil
}

// cached returns the agents of the last good copy.
func (r *registry) cached() []agent { return r.copy().Agents }

func (r *registry) copy() *registryCopy {
	r.load.Do(func() {
		saved := &registryCopy{}
		data, err := os.ReadFile(r.cachePath)
		if r.url == nil || err != nil || json.Unmarshal(data, saved) != nil || saved.URL != r.url.Redacted() {
			saved = &registryCopy{}
		}
		r.current.Store(saved)
	})
	return r.current.Load()
}

// update fetches the registry if forced, or if the copy is old.
func (r *registry) update(ctx context.Context, force bool) error {
	fresh := func() bool { return time.Since(r.copy().Fetched).Abs() < registryMaxAge }
	if r.url == nil || fresh() && !force {
		return nil
	}
	r.fetching.Lock()
	defer r.fetching.Unlock()
	if !force && (fresh() || time.Since(r.failedAt) < registryRetry) {
		return nil
	}
	agents, err := r.fetch(ctx)
	if err != nil {
		if ctx.Err() == nil {
			r.failedAt = time.Now()
		}
		return fmt.Errorf("the registry at %s could not be read: %w", r.url.Redacted(), err)
	}
	fetched := &registryCopy{URL: r.url.Redacted(), Fetched: time.Now(), Agents: agents}
	r.current.Store(fetched)
	data, err := json.Marshal(fetched, json.OmitZeroStructFields(true))
	if err != nil {
		return err
	}
	return writePrivate(r.cachePath, data)
}

func (r *registry) fetch(ctx context.Context) ([]agent, error) {
	ctx, cancel := context.WithTimeout(ctx, registryTimeout)
	defer cancel()
	var body bytes.Buffer
	if err := download(ctx, r.url.String(), &body, maxRegistryBytes, func(int64, int64) {}); err != nil {
		return nil, err
	}
	return parseRegistry(body.Bytes(), r.url)
}

// parseRegistry skips an entry that it cannot use, so that one such entry does
// not hide the rest.
func parseRegistry(data []byte, base *url.URL) ([]agent, error) {
	text, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	var document struct {
		Agents []jsontext.Value `json:"agents"`
	}
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, locate(text, err)
	}
	if document.Agents == nil {
		return nil, errors.New(`it has no list of "agents"`)
	}
	if len(document.Agents) > maxRegistryAgents {
		return nil, fmt.Errorf("it lists more than %d agents", maxRegistryAgents)
	}
	var agents []agent
	for i, raw := range document.Agents {
		a, err := parseAgent(raw, base)
		if err != nil {
			slog.Warn("skipping an entry of the registry", "position", i+1, "error", err)
			continue
		}
		agents = append(agents, a)
	}
	return agents, nil
}

// An id becomes a folder's name and a package a command's argument. Neither
// may pass for a path, an option or the syntax of a shell.
var (
	validID      = regexp.MustCompile(`^[a-z][a-z0-9-]{0,99}$`)
	validPackage = regexp.MustCompile(`^((?:@\w[\w.-]*/)?\w[\w.-]*)(?:\[[\w,.-]+\])?(?:(?:@|==)[\w.+-]+)?$`)
)

func parseAgent(raw jsontext.Value, base *url.URL) (agent, error) {
	var a agent
	if err := json.Unmarshal(raw, &a); err != nil {
		return a, err
	}
	if !validID.MatchString(a.ID) || a.Version == "" {
		return a, fmt.Errorf("%q needs a version, and an id of lower-case letters, digits and hyphens", a.ID)
	}
	for _, d := range []*distribution{a.Distribution.Npx, a.Distribution.Uvx} {
		if d != nil && !validPackage.MatchString(d.Package) {
			return a, fmt.Errorf("%s: %q is not a package's name and version", a.ID, d.Package)
		}
	}
	a.Name = cmp.Or(strings.TrimSpace(fmt.Sprintf("%.*s", maxNameLength, oneLine(a.Name))), a.ID)
	a.Version, a.Description = oneLine(a.Version), oneLine(a.Description)
	if icon, err := base.Parse(a.Icon); a.Icon != "" && err == nil && (icon.Scheme == "https" || icon.Scheme == "http") {
		icon.User = nil
		a.Icon = icon.String()
	} else {
		a.Icon = ""
	}
	return a, nil
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
