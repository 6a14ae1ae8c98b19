package main

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

// importTable lists the project's packages that each one may import. A
// subpackage with no row of its own counts as part of its parent.
var importTable = map[string][]string{
	"domain":                 {},
	"eventstore":             {"domain"},
	"eventstore/importer":    {"domain"},
	"projections":            {"domain", "eventstore", "projections/transcript"},
	"projections/transcript": {"domain"},
	"projections/verify":     {"domain", "eventstore", "projections"},
	"agents":                 {"domain", "agents/..."},
	"agents/acp":             {"domain", "agents/jsonrpc"},
	"agents/acp/bridge":      {"domain", "agents/acp", "agents/jsonrpc"},
	"agents/catalog":         {"domain"},
	"agents/demo":            {},
	"agents/fixture":         {},
	"agents/jsonrpc":         {},
	"agents/process":         {},
	"gateway":                {"domain", "agents/jsonrpc"},
	"gateway/client":         {"domain", "agents/jsonrpc"},
	"gateway/daemon":         {"gateway/client"},
	"gateway/panel":          {},
	"cmd/turnlog":            {"..."},
	"cmd/fixture":            {"agents/fixture"},
	"cmd/bench":              {"domain", "gateway/client", "agents/fixture"},
	"cmd/torture":            {"domain", "gateway/client", "agents/fixture"},
}

func TestImportsFollowTheTable(t *testing.T) {
	faults, files := importFaults(t, os.DirFS("../.."))
	if files == 0 {
		t.Fatal("found no Go files to check")
	}
	for _, fault := range faults {
		t.Error(fault)
	}
}

func TestImportCheckFindsFaults(t *testing.T) {
	for _, c := range []struct{ file, imports, fault string }{
		{"domain/a.go", "encoding/json/v2", ""},
		{"domain/a.go", "github.com/google/go-cmp/cmp", "standard library"},
		{"domain/a_test.go", "github.com/google/go-cmp/cmp", ""},
		{"gateway/a_windows.go", "turnlog/eventstore", "may not import"},
		{"gateway/a.go", "turnlog/gateway/client", "may not import"},
		{"agents/a.go", "turnlog/agents/acp", ""},
		{"agents/acp/a.go", "turnlog/agents", "may not import"},
		{"agents/demo/a.go", "github.com/coder/acp-go-sdk", ""},
		{"cmd/turnlog/a.go", "github.com/coder/acp-go-sdk", "ACP SDK"},
		{"eventstore/importer/a.go", "turnlog/eventstore/importer/format", ""},
		{"eventstore/importer/format/a.go", "turnlog/domain", ""},
		{"eventstore/importer/format/a.go", "turnlog/eventstore", "may not import"},
		{"cmd/other/a.go", "fmt", "no row"},
		{"tools/a_test.go", "fmt", "six folders"},
		{"a.go", "fmt", "six folders"},
	} {
		source := fmt.Appendf(nil, "package p\nimport %q\n", c.imports)
		faults, _ := importFaults(t, fstest.MapFS{c.file: {Data: source}})
		if got := strings.Join(faults, "\n"); (got == "") != (c.fault == "") || !strings.Contains(got, c.fault) {
			t.Errorf("%s importing %s: got %q, want %q", c.file, c.imports, got, c.fault)
		}
	}
}

// importFaults parses files itself, so that those of every platform and build
// tag are checked.
func importFaults(t *testing.T, root fs.FS) (faults []string, files int) {
	t.Helper()
	folders := []string{"cmd", "domain", "eventstore", "projections", "gateway", "agents"}
	err := fs.WalkDir(root, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); entry.IsDir() && file != "." && (name[0] == '.' || name == "node_modules" || name == "testdata") {
			return fs.SkipDir
		}
		top, _, _ := strings.Cut(file, "/")
		row := importRow(path.Dir(file))
		switch {
		case path.Ext(file) != ".go":
		case !slices.Contains(folders, top):
			faults = append(faults, file+" is outside the six folders that hold code")
		case strings.HasSuffix(file, "_test.go"):
		case row == "":
			faults = append(faults, file+" is in a package with no row in importTable")
		default:
			files++
			source, err := fs.ReadFile(root, file)
			if err != nil {
				return err
			}
			parsed, err := parser.ParseFile(token.NewFileSet(), file, source, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, spec := range parsed.Imports {
				imported, _ := strconv.Unquote(spec.Path.Value)
				if rule := brokenImportRule(row, imported); rule != "" {
					faults = append(faults, fmt.Sprintf("%s imports %s: %s", file, imported, rule))
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return faults, files
}

// importRow returns the row that governs a package, or "".
func importRow(pkg string) string {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if _, ok := importTable[pkg]; ok {
			return pkg
		}
	}
	return ""
}

func brokenImportRule(row, imported string) string {
	if pkg, ours := strings.CutPrefix(imported, "turnlog/"); ours {
		target := importRow(pkg)
		if target == row || slices.ContainsFunc(importTable[row], func(allowed string) bool {
			prefix, wildcard := strings.CutSuffix(allowed, "...")
			return allowed == target || wildcard && strings.HasPrefix(target, prefix)
		}) {
			return ""
		}
		return row + " may not import it"
	}
	host, _, _ := strings.Cut(imported, "/")
	sdk := strings.Contains(imported, "/acp-go") || strings.Contains(imported, "agentclientprotocol")
	switch {
	case row == "domain" && strings.Contains(host, "."):
		return "domain uses only the standard library"
	case sdk && !strings.HasPrefix(row, "agents"):
		return "an ACP SDK belongs under agents"
	}
	return ""
}
