package catalog

import (
	"encoding/json/jsontext"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"turnlog/domain"
)

func TestTheDemoIsTheDefaultUntilThereIsAnother(t *testing.T) {
	o := options(t)
	c := ok(Open(o))
	launch := resolve(t, c, "")
	equal(t, append([]string{launch.Cmd}, launch.Args...), []string{o.Self, "demo-agent"})
	equal(t, files(o.Dir), nil)
	wantError(t, c.DeleteProfile("demo"), domain.InvalidParams, "cannot be deleted")
	_, err := c.UpdateProfile("demo", domain.ProfilePatch{Name: new("Real")})
	wantError(t, err, domain.InvalidParams, "keeps its name")

	mine := ok(c.CreateProfile(domain.Profile{Name: "mine", Cmd: "agent"}))
	equal(t, ok(c.Profile("")), mine)
	must(c.DeleteProfile(mine.ID))
	equal(t, ok(c.Profile("")).ID, "demo")
}

func TestAgentsOnPathBecomeProfilesUntilDeleted(t *testing.T) {
	o := options(t)
	putProgram(o, "claude-agent-acp", "")
	gemini := putProgram(o, "gemini", "")
	must(os.WriteFile(filepath.Join(o.Path, "opencode"), nil, 0o600))
	c := ok(Open(o))
	equal(t, profileIDs(c), []string{"claude", "gemini", "demo"})

	ok(c.CreateProfile(domain.Profile{Name: "mine", Cmd: "agent"}))
	equal(t, ok(c.Profile("")).ID, "claude")
	ok(c.UpdateProfile("gemini", domain.ProfilePatch{Args: []string{"--debug"}}))
	ok(c.SetDefault("gemini"))
	must(c.DeleteProfile("claude"))

	c = ok(Open(o))
	launch := resolve(t, c, "")
	equal(t, append([]string{launch.Cmd}, launch.Args...), []string{gemini, "--acp", "--debug"})
	_, err := c.Profile("claude")
	wantError(t, err, domain.AgentNotInstalled, "one of demo, gemini, mine,")
	_, err = c.Uninstall(t.Context(), "gemini")
	wantError(t, err, domain.InvalidParams, gemini)

	ok(c.Install(t.Context(), "claude", runTool, nil))
	equal(t, ok(c.Profile("Claude")).ID, "claude")
}

func TestLookUpPrefersIDThenExactNameThenNewest(t *testing.T) {
	c := ok(Open(options(t)))
	create := func(name string) string { return ok(c.CreateProfile(domain.Profile{Name: name, Cmd: "agent"})).ID }
	oldest, newer, upper := create("work"), create("work"), create("WORK")
	create("demo")
	for wanted, id := range map[string]string{oldest: oldest, "work": newer, " work ": newer, "Work": upper, "demo": "demo"} {
		equal(t, ok(c.Profile(wanted)).ID, id)
	}
	wantError(t, c.DeleteProfile(""), domain.InvalidParams, "name a profile")
}

func TestSecretsSurviveAnUpdateAndStayPrivate(t *testing.T) {
	o := options(t)
	c := ok(Open(o))
	p := ok(c.CreateProfile(domain.Profile{Name: "p", Cmd: "agent", Env: map[string]string{"KEPT": "1", "CHANGED": "2", "GONE": "3"}}))
	ok(c.UpdateProfile(p.ID, domain.ProfilePatch{Env: map[string]string{"KEPT": "", "CHANGED": "4"}}))
	c.Profiles()[0].Env["KEPT"] = "changed by a caller"
	for _, c := range []*Catalog{c, ok(Open(o))} {
		equal(t, ok(c.Profile("p")).Env, map[string]string{"KEPT": "1", "CHANGED": "4"})
	}
	equal(t, files(o.Dir), []string{"settings.json"})
	equal(t, ok(os.Stat(c.settingsPath())).Mode(), 0o600)
}

func TestBadProfilesAreRefused(t *testing.T) {
	c := ok(Open(options(t)))
	for text, p := range map[string]domain.Profile{
		"needs a name":    {Name: " ", Cmd: "a"},
		"one line":        {Name: "a\nb", Cmd: "a"},
		"or the agentId":  {Name: "a"},
		"custom profile":  {Name: "a", AgentID: "claude", Custom: true},
		"not supported":   {Name: "a", Cmd: "a", Transport: "tcp"},
		"absolute":        {Name: "a", Cmd: "a", DefaultCwd: "src"},
		"without NUL":     {Name: "a", Cmd: "a", Args: []string{"\x00"}},
		`variable "KEY" `: {Name: "a", Cmd: "a", Env: map[string]string{"KEY=secret": ""}},
		`value of "KEY" `: {Name: "a", Cmd: "a", Env: map[string]string{"KEY": "secret\xff"}},
	} {
		_, err := c.CreateProfile(p)
		wantError(t, err, domain.InvalidParams, text)
		equal(t, strings.Contains(err.Error(), "secret"), false)
	}
	_, err := c.CreateProfile(domain.Profile{Name: "a", AgentID: "nobody"})
	wantError(t, err, domain.AgentNotInstalled, "nobody")
	equal(t, profileIDs(c), []string{"demo"})
}

func TestConcurrentChangesAreAllKept(t *testing.T) {
	o := options(t)
	c := ok(Open(o))
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() { ok(c.CreateProfile(domain.Profile{Name: fmt.Sprint(i), Cmd: "agent"})) })
		writers.Go(func() { entries(t, c, false) })
	}
	writers.Wait()
	equal(t, len(ok(Open(o)).Profiles()), 9)
}

func TestSettingsEditedByHand(t *testing.T) {
	o := options(t)
	c := ok(Open(o))
	const clean = "{\"profiles\": [\n{\"id\": \"a\", \"name\": \"é\", \"cmd\": \"x\"}\n]}"
	for _, text := range []string{
		clean,
		"\uFEFF\r\n" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "name", "Name"),
		ok(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
	} {
		must(writePrivate(c.settingsPath(), []byte(text)))
		ok(c.SetDefault("demo"))
		equal(t, ok(ok(Open(o)).Profile("é")).Cmd, "x")
	}
	for text, cause := range map[string]string{
		"{\n\"profiles\": [secret]}":        "line 2 is not valid JSON",
		`{"profiles": [{"env": "secret"}]}`: `"/profiles/0/env" has the wrong type`,
		`{"profile": []}`:                   `"/profile" is not a setting`,
		`{"profiles": [{"name": "a"}]}`:     "needs an id",
		`{"version": 2, "other": 1}`:        "newer turnlog",
	} {
		must(writePrivate(c.settingsPath(), []byte(text)))
		_, err := Open(o)
		wantError(t, err, domain.StorageFailed, cause)
		equal(t, strings.Contains(err.Error(), "secret"), false)
		_, err = c.SetDefault("demo")
		wantError(t, err, domain.StorageFailed, cause)
		equal(t, string(ok(os.ReadFile(c.settingsPath()))), text)
	}
}

func TestResolveNamesInheritedSecrets(t *testing.T) {
	for _, name := range []string{"SOME_API_KEY", "OWN_TOKEN", "KEYBOARD"} {
		t.Setenv(name, "1")
	}
	p := domain.Profile{Cmd: "agent", Env: map[string]string{"OWN_TOKEN": "2"}}
	names := ok(ok(Open(options(t))).Resolve(t.Context(), p)).InheritedSecrets
	for name, want := range map[string]bool{"SOME_API_KEY": true, "OWN_TOKEN": false, "KEYBOARD": false} {
		if slices.Contains(names, name) != want {
			t.Errorf("%s: listed is %v", name, !want)
		}
	}
}

func TestMCPServers(t *testing.T) {
	o := options(t)
	c := ok(Open(o))
	const id, servers = "../one", `[{"name":"db","env":[{"name":"KEY","value":"secret"}]}]`
	must(c.SaveMCPServers(id, jsontext.Value(servers)))
	for _, none := range []string{"", "null", "[ ]"} {
		must(c.SaveMCPServers("two", jsontext.Value(none)))
		equal(t, ok(c.MCPServers("two")), nil)
	}
	wantError(t, c.SaveMCPServers(id, jsontext.Value(`{}`)), domain.InvalidParams, "array")
	equal(t, string(ok(ok(Open(o)).MCPServers(id))), servers)
	equal(t, files(o.Dir), []string{"mcp", "mcp/..%2Fone.json"})
	equal(t, ok(os.Stat(c.mcpPath(id))).Mode(), 0o600)

	must(c.ForgetMCPServers(id))
	must(c.ForgetMCPServers(id))
	equal(t, files(o.Dir), []string{"mcp"})
}
