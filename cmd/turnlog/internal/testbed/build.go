package testbed

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

// binDir holds the built programs. Main makes and removes it.
var binDir string

// Main runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "turnlog-bin"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	m.Run()
}

// Repo returns a path under the repository's root.
func Repo(parts ...string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(here), "../../../.."}, parts...)...)
}

// Program returns the path of "turnlog" or "fixture", built once per test run.
func Program(t testing.TB, name string) string {
	t.Helper()
	if binDir == "" {
		t.Fatal("call testbed.Main from TestMain")
	}
	if err := build(); err != nil {
		t.Fatal(err)
	}
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(binDir, name)
}

var build = sync.OnceValue(func() error {
	args := []string{"build", "-ldflags=-s", "-o", binDir}
	if raceEnabled {
		// As in the Makefile, so that the compiled packages are shared.
		args = append(args, "-race", "-gcflags=modernc.org/...=-d=checkptr=0")
	}
	cmd := exec.Command("go", append(args, "./cmd/turnlog", "./cmd/fixture")...)
	cmd.Dir = Repo()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build the programs: %w\n%s", err, output)
	}
	// `go test` keeps a result until a file that the test looked at changes.
	// Listing a folder looks at all its files.
	for _, folder := range []string{"agents", "cmd", "domain", "eventstore", "gateway", "projections"} {
		err := filepath.WalkDir(Repo(folder), func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "node_modules" {
				return fs.SkipDir
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
})
