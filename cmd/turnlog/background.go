package main

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"turnlog/gateway/daemon"
)

// commonVariables describe the user and the machine, not one shell or project.
var commonVariables = []string{
	"HOME", "USER", "LOGNAME", "SHELL", "PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR",
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
	"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "USERPROFILE", "USERNAME", "HOMEDRIVE", "HOMEPATH",
	"APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "TEMP", "TMP",
}

// backgroundServer returns the command for a server that outlives its caller.
// It serves other callers too, so it gets neither this one's keys nor its folder.
func backgroundServer(dir string) func() (*exec.Cmd, error) {
	return func() (*exec.Cmd, error) {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		cmd := exec.Command(self, "serve", "--background", "--data", dir)
		cmd.Dir, cmd.Env = filepath.Dir(dir), []string{}
		if home, err := os.UserHomeDir(); err == nil && isFolder(home) {
			cmd.Dir = home
		}
		kept := slices.AppendSeq(slices.Clone(commonVariables), maps.Values(variables))
		for name, value := range callerEnv() {
			if name == variables["workspace-root"] && value != "" {
				if value, err = filepath.Abs(value); err != nil {
					return nil, err
				}
			}
			if venv := os.Getenv("VIRTUAL_ENV"); venv != "" && strings.EqualFold(name, "PATH") {
				others := slices.DeleteFunc(filepath.SplitList(value), func(entry string) bool { return filepath.Dir(entry) == filepath.Clean(venv) })
				value = strings.Join(others, string(filepath.ListSeparator))
			}
			if slices.Contains(kept, strings.ToUpper(name)) {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
		}
		return cmd, nil
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// awaitDisuse returns when ctx is done, or when inUse has been false for limit.
// In that case the claim is withdrawn; announce puts it back.
func awaitDisuse(ctx context.Context, limit time.Duration, inUse func() bool, claim *daemon.Claim, announce func()) {
	ticker := time.NewTicker(min(max(limit/4, 50*time.Millisecond), 5*time.Second))
	defer ticker.Stop()
	lastUsed, withdrawn := time.Now(), false
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		switch {
		case inUse():
			if withdrawn {
				announce()
			}
			lastUsed, withdrawn = time.Now(), false
		case withdrawn:
			return
		case time.Since(lastUsed) >= limit:
			// A client that has just read the address gets one more tick to arrive.
			withdrawn = claim.Withdraw() == nil
		}
	}
}
