package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

// shellWith returns a client's environment with these scripts on its PATH.
func shellWith(bed *testbed.Bed, scripts map[string]string) object {
	folder := bed.Folder("shell")
	for name, text := range scripts {
		bed.Must(os.Chmod(bed.Write("shell/"+name, "#!/bin/sh\nPATH=/usr/bin:/bin\n"+text), 0o700))
	}
	return object{"PATH": folder}
}

func TestInstallCutShortByAKillLeavesNoProcessAndNoFile(t *testing.T) {
	bed, c := start(t)
	said := bed.Path("said")
	env := shellWith(bed, map[string]string{
		"npx": "", "node": "",
		"npm": `mkdir node_modules; echo "$$ <$LINK>" > "$SAID.new"; mv "$SAID.new" "$SAID"; exec sleep 600`,
	})
	own := filepath.Join(bed.Data, "agents", "mine", "2024")
	bed.Must(os.MkdirAll(own, 0o700))
	failed := make(chan error)
	go func() {
		failed <- c.Try("ui/agents.install", object{"agentId": "gemini", "env": with(env, "SAID", said, "LINK", "#token="+bed.Token)}, nil)
	}()
	bed.AwaitFile(said)
	bed.Kill()
	equal(t, "the install failed", <-failed != nil, true)
	bed.Restart()

	text, err := os.ReadFile(said)
	bed.Must(err)
	pid, err := strconv.Atoi(strings.Fields(string(text))[0])
	bed.Must(err)
	contains(t, "the installer's variable that held the token", string(text), "<>")
	equal(t, "the installer lives", bed.Alive(pid), false)
	left, err := filepath.Glob(filepath.Join(bed.Data, "agents", "*", "*"))
	bed.Must(err)
	equal(t, "what is left", left, []string{own})
}

func TestAgentOnTheClientsPathAloneCanBeManaged(t *testing.T) {
	bed, c := start(t)
	env := shellWith(bed, map[string]string{"gemini": ""})
	c.Refused(domain.AgentNotInstalled, "ui/agents.set_default", object{"profileId": "gemini"})
	params := object{"profileId": "gemini", "env": env}
	equal(t, "the first profile", c.Call[[]domain.Profile]("ui/agents.profiles.list", params)[0].ID, "gemini")
	equal(t, "the command", c.Call[domain.Launch]("ui/agents.resolve_launch", params).Cmd, bed.Path("shell/gemini"))
	for _, entry := range c.Call[[]domain.CatalogEntry]("ui/agents.list", params) {
		equal(t, entry.ID+" is installed", entry.InstallState == "installed", entry.ID == "gemini" || entry.ID == "demo")
	}
	for _, method := range []string{"set_default", "restart", "stderr"} {
		c.Do("ui/agents."+method, params)
	}
	equal(t, "the new name", c.Call[domain.Profile]("ui/agents.update_profile", object{"id": "gemini", "name": "g", "callerEnv": env}).Name, "g")
	c.Do("ui/agents.delete_profile", params)
	equal(t, "the first profile", c.Call[[]domain.Profile]("ui/agents.profiles.list", params)[0].ID, "demo")
}
