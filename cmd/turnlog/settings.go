package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"turnlog/agents/catalog"
)

// settings is how a server runs.
type settings struct {
	dir               string
	listen            string
	idleTimeout       time.Duration
	requestTimeout    time.Duration
	permissionTimeout time.Duration
	agentIdle         time.Duration
	cancelGrace       time.Duration
	workspaceRoot     string
	allowOrigins      []string
	trustOrigins      []string
	trace             bool
	registryURL       string
	exitAfter         time.Duration
	// background marks a server that another command started.
	background bool
}

const defaultListen = "127.0.0.1:3847"

// variables names the environment variable of each flag that has one.
var variables = map[string]string{
	"idle-timeout": "ACP_IDLE_TIMEOUT_MS", "workspace-root": "ACP_WORKSPACE_ROOT", "allow-origin": "ACP_ALLOWED_ORIGINS",
	"trace": "ACP_TRACE", "registry-url": "TURNLOG_REGISTRY_URL",
}

// flags returns the flags that set s. They are also the names in config.json.
func (s *settings) flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	f.StringVar(&s.listen, "listen", defaultListen, "the address to listen on; port 0 picks a free one")
	f.DurationVar(&s.idleTimeout, "idle-timeout", 10*time.Minute, "end a turn after this much silence; 0 never does")
	f.DurationVar(&s.requestTimeout, "request-timeout", 2*time.Minute, "how long an agent has for any call but a prompt")
	f.DurationVar(&s.permissionTimeout, "permission-timeout", 0, "reject a permission request left unanswered this long; 0 waits")
	f.DurationVar(&s.agentIdle, "agent-idle", 15*time.Minute, "stop an agent's process after this long unused; 0 never does")
	f.DurationVar(&s.cancelGrace, "cancel-grace", 10*time.Second, "how long an agent has to honour a cancel")
	f.DurationVar(&s.exitAfter, "exit-after", 30*time.Minute, "a background server exits after this long with no client and no turn; 0 never does")
	f.StringVar(&s.workspaceRoot, "workspace-root", "", "refuse sessions outside this `folder`")
	f.StringSliceVar(&s.allowOrigins, "allow-origin", nil, "one more `origin` that may connect with the token, such as a tunnel's")
	f.StringSliceVar(&s.trustOrigins, "trust-origin", nil, "an extension's `origin` that may connect without the token")
	f.BoolVar(&s.trace, "trace", false, "write agents' raw frames to trace.ndjson in the data folder")
	f.StringVar(&s.registryURL, "registry-url", catalog.DefaultRegistryURL, "the `URL` of the ACP registry, or off")
	return f
}

// dataDir returns the absolute path of the command's data folder.
func dataDir(cmd *cobra.Command) (string, error) {
	flag, err := cmd.Flags().GetString("data")
	if err != nil {
		return "", err
	}
	if flag == "" && cmd.Flags().Changed("data") {
		return "", usageError("--data is empty; name a folder, or leave it out for the usual one")
	}
	return filepath.Abs(cmp.Or(flag, os.Getenv("TURNLOG_DATA"), filepath.Join(xdg.DataHome, "turnlog")))
}

// settingsOf returns the settings that a server would have without any flag.
func settingsOf(cmd *cobra.Command) (s settings, err error) {
	dir, err := dataDir(cmd)
	if err == nil {
		err = s.complete(s.flags(), dir)
	}
	return s, err
}

// complete fills in each flag that was not given, from its variable or else from config.json.
func (s *settings) complete(flags *pflag.FlagSet, dir string) error {
	s.dir = dir
	for name, variable := range variables {
		value := strings.TrimSpace(os.Getenv(variable))
		if value == "" || flags.Changed(name) {
			continue
		}
		if _, err := strconv.ParseUint(value, 10, 64); err == nil && strings.HasSuffix(variable, "_MS") {
			value += "ms"
		}
		if err := flags.Set(name, value); err != nil {
			return fmt.Errorf("the variable %s: %w; correct it or unset it", variable, err)
		}
	}
	path := filepath.Join(dir, "config.json")
	if err := applyConfigFile(flags, path); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if min(s.idleTimeout, s.requestTimeout, s.permissionTimeout, s.agentIdle, s.exitAfter) < 0 || s.cancelGrace <= 0 {
		return errors.New("a timeout cannot be negative, and --cancel-grace must be above 0")
	}
	if _, _, err := net.SplitHostPort(s.listen); err != nil {
		return fmt.Errorf("cannot listen on %q; give a host and a port, such as %s", s.listen, defaultListen)
	}
	if s.workspaceRoot == "" {
		return nil
	}
	root, err := filepath.Abs(s.workspaceRoot)
	if err != nil || !isFolder(root) {
		return fmt.Errorf("the workspace root %s is no folder; create it, or name another", s.workspaceRoot)
	}
	s.workspaceRoot = root
	return nil
}
