//go:build unix

package clitest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

func TestProfiles(t *testing.T) {
	s, _, agent := served(t, fixture.Script{})
	s.Must(os.Symlink(agent.Profile.Cmd, s.Path("work/agent")))
	s.Write("work/script.json", fixture.Script{Start: []step{{Stderr: "warming up\n"}}}.JSON())
	s.start(with(s.Command("agents", "add", "mine", "--env", "A=one", "--env", "B", "--", "./agent", "script.json"), "B=two")).exits(0)
	s.fails(1, "already", "agents", "add", "mine", "--", "other")
	s.fails(2, "put -- before", "agents", "add", "theirs", "other")
	s.ok("agents", "default", "mine")
	run := func() string {
		cmd := s.Command("run", fixture.Prompt(step{Text: "{{env:A}},{{env:B}},{{env:C}}"}))
		cmd.Dir = s.Home
		return s.start(cmd).exits(0)
	}
	s.equal(run(), "one,two,\n")
	s.equal(s.ok("agents", "stderr", "mine"), "warming up\n")

	s.ok("agents", "set", "mine", "--name", "ours", "--unset-env", "A", "--env", "C=three")
	s.equal(run(), ",two,three\n")
	s.has(s.ok("agents", "profiles"), "ours\tdefault\tB,C\t"+s.Path("work/agent"))
	s.lacks(s.ok("agents", "profiles", "--json"), "three")
	s.has(s.ok("agents", "probe", "ours"), "ACP version 1", "session.resume")
	s.ok("agents", "restart", "ours")
	s.equal(s.json[domain.Diagnostics]("agents", "stderr", "ours").Running, false)
	s.fails(2, "empty", "agents", "remove", "")
	s.ok("agents", "remove", "ours")
	s.lacks(s.ok("agents", "list"), "ours")
}

func TestAgentsAreFoundOnTheCallersPath(t *testing.T) {
	s, _, agent := served(t, fixture.Script{})
	folder := s.Folder("elsewhere")
	s.Must(os.Symlink(agent.Profile.Cmd, s.Path("elsewhere/gemini")))
	agents := func(args ...string) string {
		return s.start(with(s.Command(append([]string{"agents"}, args...)...), "PATH="+folder)).exits(0)
	}
	s.lacks(s.ok("agents", "profiles"), "gemini")
	s.has(agents("profiles"), "gemini")
	s.has(agents("list"), "gemini\tinstalled")
	agents("restart", "gemini")
	agents("stderr", "gemini")
	agents("set", "gemini", "--env", "A=one")
	s.has(agents("profiles"), "gemini\t\tA\t")
}

func TestInstall(t *testing.T) {
	s := newShell(t)
	platform := runtime.GOOS + "-" + map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
	program := testbed.Program(t, "fixture")
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/tiny" {
			_, _ = fmt.Fprintf(w, "#!/bin/sh\nexec %s\n", program)
			return
		}
		_, _ = fmt.Fprintf(w, `{"version": "1.0.0", "agents": [{"id": "tiny", "name": "Tiny", "version": "1.2.3",
			"distribution": {"binary": {%q: {"archive": "http://%s/tiny", "cmd": "./tiny"}}}}]}`, platform, r.Host)
	}))
	defer registry.Close()
	s.Env = append(s.Env, "TURNLOG_REGISTRY_URL="+registry.URL)
	s.has(s.ok("agents", "list"), "tiny\tinstallable")
	s.has(s.onTerminal(s.Command("agents", "install", "tiny")).exits(0), "downloading", "Installed Tiny 1.2.3")
	s.equal(s.ok("run", "--agent", "tiny", "hi"), "hi\n")
	s.ok("agents", "uninstall", "tiny")
	s.has(s.ok("agents", "list"), "tiny\tinstallable")
}

func TestLogin(t *testing.T) {
	s, _, agent := served(t, fixture.Script{
		Initialize: object{"authMethods": []object{
			{"id": "web", "name": "In a browser"},
			{"id": "key", "name": "With a key", "type": "env_var", "vars": []object{{"name": "THE_KEY"}}},
			{"id": "tty", "name": "Here", "_meta": object{"terminal-auth": object{
				"command": "/bin/sh", "args": []string{"-c", `test -t 0 && echo "Code?$COPY" && read code && test "$code" = 1234`},
			}}},
		}},
		On: map[string][]step{"authenticate": {{Request: "elicitation/create", Params: object{
			"mode": "url", "url": "https://login.example/device", "message": "Sign in", "elicitationId": "e", "requestId": 1,
		}}}},
	})
	s.has(s.fails(2, "--method", "agents", "login", "fx"), "web", "key", "tty")
	s.fails(0, "https://login.example/device", "agents", "login", "fx", "--method", "web")
	s.has(string(agent.Calls("authenticate")[0].Params), "web")

	s.fails(1, "THE_KEY", "agents", "login", "fx", "--method", "key")
	screen := s.onTerminal(s.Command("agents", "login", "fx")).await("Choose a number").press("2\n").await("THE_KEY (not shown)").press("sesame-key\r").exits(0)
	s.lacks(screen, "sesame-key")
	s.has(string(must(os.ReadFile(s.Path("data/settings.json")))), "sesame-key")

	s.ok("run", "warm")
	before := agent.PIDs()
	s.onTerminal(s.Command("agents", "login", "fx", "--method", "tty")).await("Code?").press("wrong\n").exits(1)
	login := with(s.Command("agents", "login", "fx", "--method", "tty"), "COPY="+s.Token)
	s.lacks(s.onTerminal(login).await("Code?").press("1234\n").exits(0), s.Token)
	s.equal(s.Alive(before[len(before)-1]), false)
}
