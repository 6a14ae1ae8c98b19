package panel

import (
	"crypto/sha256"
	"encoding/base64"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func request(t *testing.T, method, path, encoding string) *httptest.ResponseRecorder {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), method, path, nil)
	r.Header.Set("Accept-Encoding", encoding)
	w := httptest.NewRecorder()
	Handler().ServeHTTP(w, r)
	return w
}

func TestFirstLoadIsSmallAndCached(t *testing.T) {
	page := request(t, http.MethodGet, "/", "")
	if got := page.Header().Get("Cache-Control"); page.Code != http.StatusOK || got != "no-cache" {
		t.Fatalf("the page: status %d, Cache-Control %q", page.Code, got)
	}
	assets := regexp.MustCompile(`/assets/[^"]+`).FindAllString(page.Body.String(), -1)
	if len(assets) < 2 {
		t.Fatalf("the page names only %q", assets)
	}
	total := page.Body.Len()
	for _, path := range assets {
		w := request(t, http.MethodGet, path, "gzip")
		if w.Header().Get("Content-Encoding") != "gzip" || !strings.Contains(w.Header().Get("Cache-Control"), "immutable") {
			t.Errorf("%s: status %d, headers %v", path, w.Code, w.Header())
		}
		total += w.Body.Len()
	}
	if total >= 150_000 {
		t.Errorf("the first load is %d bytes, want under 150 kB", total)
	}
}

func TestEveryAnswerHasThePolicyAndNoFailureIsCached(t *testing.T) {
	for _, c := range []struct {
		method, path string
		status       int
	}{
		{http.MethodGet, "/", http.StatusOK},
		{http.MethodGet, "/assets/", http.StatusNotFound},
		{http.MethodGet, "/assets/gone.js", http.StatusNotFound},
		{http.MethodPost, "/", http.StatusMethodNotAllowed},
	} {
		w := request(t, c.method, c.path, "")
		policy := w.Header().Get("Content-Security-Policy")
		if w.Code != c.status || !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") ||
			strings.Contains(w.Header().Get("Cache-Control"), "immutable") {
			t.Errorf("%s %s: status %d, headers %v", c.method, c.path, w.Code, w.Header())
		}
	}
}

func TestExtensionOriginFollowsFromTheManifestKey(t *testing.T) {
	key, err := base64.StdEncoding.DecodeString(manifestKey(build))
	if err != nil {
		t.Fatal(err)
	}
	sum := sha256.Sum256(key)
	origin := []byte("chrome-extension://")
	for _, b := range sum[:16] {
		origin = append(origin, 'a'+b>>4, 'a'+b&15)
	}
	if string(origin) != ExtensionOrigin {
		t.Errorf("the key gives %s, not %s", origin, ExtensionOrigin)
	}
}

func TestWriteExtensionReplacesAnEarlierCopy(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "extension")
	if err := WriteExtension(dir); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"assets/old.js", "notes.txt"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := WriteExtension(dir); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"index.html": true, "background.js": true, "notes.txt": true, "assets/old.js": false} {
		if _, err := fs.Stat(os.DirFS(dir), name); (err == nil) != want {
			t.Errorf("%s: present is %t, want %t", name, err == nil, want)
		}
	}
}

func TestWriteExtensionLeavesAnotherFolderAlone(t *testing.T) {
	dir := t.TempDir()
	page := filepath.Join(dir, "index.html")
	if err := os.WriteFile(page, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := WriteExtension(dir); err == nil || !strings.Contains(err.Error(), "holds other files") {
		t.Errorf("got %v, want a refusal", err)
	}
	if content, _ := os.ReadFile(page); string(content) != "mine" {
		t.Errorf("the folder's own page became %q", content)
	}
}
