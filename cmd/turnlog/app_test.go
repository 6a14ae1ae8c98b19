package main

import (
	"path/filepath"
	"strings"
	"testing"

	"turnlog/domain"
	"turnlog/gateway"
)

func TestAnImportNeverOpensTheServersOwnDatabases(t *testing.T) {
	dir := t.TempDir()
	a, err := openApp(t.Context(), settings{dir: dir, registryURL: "off"}, gateway.Access{}, func() {})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"log.db", "views.db-shm"} {
		_, err := a.Import(t.Context(), domain.ImportRequest{Kind: "turnlog", Path: filepath.Join(dir, name)}, nil, nil)
		if err == nil || !strings.Contains(err.Error(), "own database") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if err := a.close(t.Context()); err != nil {
		t.Error(err)
	}
}
