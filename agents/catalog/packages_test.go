package catalog

import (
	"context"
	"encoding/json/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"turnlog/agents/process"
	"turnlog/domain"
)

func runTool(ctx context.Context, tool domain.Launch) error {
	env := os.Environ()
	for name, value := range tool.Env {
		env = append(env, name+"="+value)
	}
	return process.Run(ctx, process.Spec{Cmd: tool.Cmd, Args: tool.Args, Env: env, Dir: tool.Cwd})
}

// realTool returns options whose PATH has the real package manager.
func realTool(t *testing.T, name string) Options {
	if _, err := exec.LookPath(name); err != nil {
		t.Skip(name + " is not installed")
	}
	o := options(t)
	o.Path = os.Getenv("PATH")
	return o
}

func TestInstallWithNPM(t *testing.T) {
	o := realTool(t, "npx")
	s := newSite(t, &o)
	t.Setenv("npm_config_registry", s.URL)
	t.Setenv("NPM_CONFIG_REGISTRY", s.URL)
	t.Setenv("npm_config_cache", t.TempDir())
	t.Setenv("npm_config_update_notifier", "false")
	manifest := object{"name": "@acme/tool-cli", "version": "1.0.0", "bin": object{"tool": "run.sh"}}
	manifest["dist"] = object{"tarball": s.put("/tool.tgz", tarGz(
		member{name: "package/package.json", content: string(ok(json.Marshal(manifest)))},
		member{name: "package/run.sh", content: script},
	))}
	s.put("/@acme/tool-cli", ok(json.Marshal(object{"name": "@acme/tool-cli", "versions": object{"1.0.0": manifest}})))
	s.list(
		listing("tool", "1.0.0", npx, object{"package": "@acme/tool-cli@1.0.0", "args": []string{"--acp"}}),
		listing("absent", "1.0.0", npx, object{"package": "absent@1.0.0"}),
	)
	c := ok(Open(o))
	_, err := c.Install(t.Context(), "absent", runTool, nil)
	wantError(t, err, domain.AgentNotInstalled, "E404")
	equal(t, files(filepath.Join(o.Dir, "agents")), nil)

	equal(t, ok(c.Install(t.Context(), "tool", runTool, nil)).InstallState, "installed")
	equal(t, run(t, c, "tool"), "ran --acp\n")
	equal(t, ok(c.Uninstall(t.Context(), "tool")).InstallState, "lazy")
}

func TestInstallWithUV(t *testing.T) {
	o := realTool(t, "uvx")
	wheels := t.TempDir()
	must(os.WriteFile(filepath.Join(wheels, "snake-1.0.0-py3-none-any.whl"), zipOf(
		member{name: "snake.py", content: "import sys\ndef main(): print('ran', *sys.argv[1:])\n"},
		member{name: "snake-1.0.0.dist-info/METADATA", content: "Metadata-Version: 2.1\nName: snake\nVersion: 1.0.0\n"},
		member{name: "snake-1.0.0.dist-info/WHEEL", content: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"},
		member{name: "snake-1.0.0.dist-info/entry_points.txt", content: "[console_scripts]\nsnake = snake:main\n"},
		member{name: "snake-1.0.0.dist-info/RECORD"},
	), 0o600))
	t.Setenv("UV_FIND_LINKS", wheels)
	t.Setenv("UV_OFFLINE", "1")
	t.Setenv("UV_CACHE_DIR", t.TempDir())
	newSite(t, &o).list(listing("snake", "1.0.0", uvx, object{"package": "snake@1.0.0", "args": []string{"serve"}}))
	c := ok(Open(o))
	equal(t, ok(c.Install(t.Context(), "snake", runTool, nil)).InstallState, "installed")
	equal(t, run(t, c, "snake"), "ran serve\n")
}

func TestAPackageManagersFailureIsReported(t *testing.T) {
	o := options(t)
	putProgram(o, "uvx", "")
	putProgram(o, "uv", `mkdir "$UV_TOOL_DIR"; echo "cannot $*" >&2; exit 1`)
	newSite(t, &o).list(listing("snake", "1.0.0", uvx, object{"package": "snake[acp]==1.0.0"}))
	_, err := ok(Open(o)).Install(t.Context(), "snake", runTool, nil)
	wantError(t, err, domain.AgentNotInstalled, "cannot tool install snake[acp]==1.0.0")
	equal(t, files(o.Dir), []string{"agents", "registry.json"})
}
