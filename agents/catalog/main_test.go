package catalog

import (
	"encoding/json/v2"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"turnlog/domain"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type object = map[string]any

// ok returns value, and panics, failing the test, on an error.
func ok[T any](value T, err error) T {
	must(err)
	return value
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantError(t *testing.T, err error, code domain.Code, text string) {
	t.Helper()
	if domain.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		t.Errorf("got %s %v, want %s with %q", domain.CodeOf(err), err, code, text)
	}
}

func options(t *testing.T) Options {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in programs are shell scripts")
	}
	return Options{Dir: filepath.Join(t.TempDir(), "my data"), Self: "/opt/turnlog", RegistryURL: "off", Path: t.TempDir()}
}

// putProgram puts a script on the PATH of o and returns its path.
func putProgram(o Options, name, script string) string {
	path := filepath.Join(o.Path, name)
	must(os.WriteFile(path, []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script), 0o700))
	return path
}

func profileIDs(c *Catalog) []string {
	var ids []string
	for _, p := range c.Profiles() {
		ids = append(ids, p.ID)
	}
	return ids
}

func entries(t *testing.T, c *Catalog, refresh bool) map[string]domain.CatalogEntry {
	byID := map[string]domain.CatalogEntry{}
	for _, entry := range ok(c.Entries(t.Context(), refresh)) {
		byID[entry.ID] = entry
	}
	return byID
}

func resolve(t *testing.T, c *Catalog, profile string) domain.Launch {
	return ok(c.Resolve(t.Context(), ok(c.Profile(profile))))
}

// files lists all that is under dir, which need not exist.
func files(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if name != "." {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// site is a web server whose pages a test replaces.
type site struct {
	*httptest.Server
	pages sync.Map
}

// newSite also makes the site o's registry.
func newSite(t *testing.T, o *Options) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch page, _ := s.pages.Load(r.URL.Path); page := page.(type) {
		case []byte:
			_, _ = w.Write(page)
		case http.HandlerFunc:
			page(w, r)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(s.Close)
	o.RegistryURL = s.URL + "/registry.json"
	return s
}

func (s *site) put(path string, page any) string {
	s.pages.Store(path, page)
	return s.URL + path
}

func (s *site) list(agents ...object) {
	s.put("/registry.json", ok(json.Marshal(object{"version": "1.0.0", "agents": agents})))
}

func listing(id, version, kind string, d object) object {
	if kind == binary {
		d = object{platform: d}
	}
	return object{"id": id, "name": "The " + id, "version": version, "description": "Codes.", "distribution": object{kind: d}}
}
