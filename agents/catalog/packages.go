package catalog

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"turnlog/domain"
)

const packageTimeout = 30 * time.Minute

// Runner runs a package manager to its end. Its error says why that failed.
type Runner func(context.Context, domain.Launch) error

// installNPM installs an npm package in folder and returns its program there.
func (c *Catalog) installNPM(ctx context.Context, spec, folder string, run Runner, report reporter) (string, error) {
	report("installing", 0, 0)
	// Without a package.json here, npm would install into a folder further up.
	if err := os.WriteFile(filepath.Join(folder, "package.json"), []byte(`{"private":true}`), 0o600); err != nil {
		return "", storageError(err)
	}
	err := c.runTool(ctx, run, folder, nil, "npm", "install", "--global=false", "--save-exact", "--no-audit", "--no-fund", "--loglevel=error", spec)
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
func (c *Catalog) installUV(ctx context.Context, spec, folder string, run Runner, report reporter) (string, error) {
	report("installing", 0, 0)
	env := map[string]string{"UV_TOOL_DIR": filepath.Join(folder, "tools"), "UV_TOOL_BIN_DIR": filepath.Join(folder, "bin")}
	return filepath.Join("bin", packageName(spec)), c.runTool(ctx, run, folder, env, "uv", "tool", "install", spec)
}

// packageName drops the version and extras from spec.
func packageName(spec string) string { return validPackage.ReplaceAllString(spec, "$1") }

func (c *Catalog) runTool(ctx context.Context, run Runner, folder string, env map[string]string, tool string, args ...string) error {
	program := c.find(tool)
	if program == "" {
		return fmt.Errorf("%s is not on PATH", tool)
	}
	ctx, cancel := context.WithTimeout(ctx, packageTimeout)
	defer cancel()
	err := run(ctx, domain.Launch{Cmd: program, Args: args, Env: merge(env, map[string]string{"NO_COLOR": "1"}), Cwd: folder})
	if ctx.Err() != nil {
		return fmt.Errorf("%s did not finish in %s", tool, packageTimeout)
	}
	return err
}
