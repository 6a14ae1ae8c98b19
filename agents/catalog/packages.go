package catalog

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	packageTimeout = 30 * time.Minute
	maxToolOutput  = 4 << 10
)

// installNPM installs an npm package in folder and returns its program there.
func (c *Catalog) installNPM(ctx context.Context, spec, folder string, report reporter) (string, error) {
	report("installing", 0, 0)
	// Without a package.json here, npm would install into a folder further up.
	if err := os.WriteFile(filepath.Join(folder, "package.json"), []byte(`{"private":true}`), 0o600); err != nil {
		return "", storageError(err)
	}
	err := c.runTool(ctx, folder, nil, "npm", "install", "--global=false", "--save-exact", "--no-audit", "--no-fund", "--loglevel=error", spec)
	if err != nil {
		return "", err
	}
	name := packageName(spec)
	data, err := os.ReadFile(filepath.Join(folder, "node_modules", name, "package.json"))
	if err != nil {
		return "", err
	}
	var manifest struct {
		Bin any `json:"bin"`
	}
	if err := json.Unmarshal(data, &manifest); err != nil {
		return "", fmt.Errorf("the package.json of %s: %w", name, err)
	}
	// As npx does: the program named like the package, else its only one.
	program := path.Base(name)
	if bins, ok := manifest.Bin.(map[string]any); ok && bins[program] == nil && len(bins) > 0 {
		names := slices.Sorted(maps.Keys(bins))
		if slices.ContainsFunc(names, func(other string) bool { return fmt.Sprint(bins[other]) != fmt.Sprint(bins[names[0]]) }) {
			return "", fmt.Errorf("%s has several programs, and none is called %s", name, program)
		}
		program = path.Base(names[0])
	}
	return filepath.Join("node_modules", ".bin", program), nil
}

// installUV installs a Python package in folder and returns its program there,
// which for uvx is the one named like the package.
func (c *Catalog) installUV(ctx context.Context, spec, folder string, report reporter) (string, error) {
	report("installing", 0, 0)
	env := []string{"UV_TOOL_DIR=" + filepath.Join(folder, "tools"), "UV_TOOL_BIN_DIR=" + filepath.Join(folder, "bin")}
	return filepath.Join("bin", packageName(spec)), c.runTool(ctx, folder, env, "uv", "tool", "install", spec)
}

// packageName drops the version and extras from spec.
func packageName(spec string) string { return validPackage.ReplaceAllString(spec, "$1") }

// runTool runs a package manager, and fails with the end of its output.
func (c *Catalog) runTool(ctx context.Context, folder string, env []string, tool string, args ...string) error {
	program := c.find(tool)
	if program == "" {
		return fmt.Errorf("%s is not on PATH", tool)
	}
	ctx, cancel := context.WithTimeout(ctx, packageTimeout)
	defer cancel()
	var output outputEnd
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = folder
	cmd.Env = slices.Concat(inheritable(), env, []string{"PATH=" + c.options.Path, "NO_COLOR=1"})
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.WaitDelay = time.Second
	if err := runWithChildren(cmd); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		if ctx.Err() != nil {
			return fmt.Errorf("%s did not finish in %s", tool, packageTimeout)
		}
		return fmt.Errorf("%s failed (%w):\n%s", program, err, strings.TrimSpace(strings.ToValidUTF8(string(output), "")))
	}
	return nil
}

// outputEnd keeps the last maxToolOutput bytes written to it.
type outputEnd []byte

func (o *outputEnd) Write(p []byte) (int, error) {
	all := append(*o, p...)
	*o = all[max(0, len(all)-maxToolOutput):]
	return len(p), nil
}
