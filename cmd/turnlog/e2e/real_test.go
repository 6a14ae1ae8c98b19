//go:build agents

package e2e

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

var realAgents = []string{"claude", "codex", "codex-zed", "copilot", "gemini", "opencode"}

// A scenario returns what the table should say if it passes.
var realScenarios = []struct {
	name string
	run  func(*live) string
}{
	{"text", (*live).text},
	{"thought", (*live).thought},
	{"approve", (*live).approve},
	{"reject", (*live).reject},
	{"edit", (*live).edit},
	{"cancel", (*live).cancel},
	{"two sessions", (*live).twoSessions},
	{"agent killed", (*live).agentKilled},
	{"host restarted", (*live).hostRestarted},
	{"mode restored", (*live).modeRestored},
	{"no credentials", (*live).noCredentials},
}

// TestRealAgents runs each agent against the kit's scripted model, one at a
// time, and prints the table in docs/agents.md.
func TestRealAgents(t *testing.T) {
	kit := agentKit(t, "agent")
	// A first start installs the agent.
	testbed.Patience = 10 * time.Minute
	cells := map[[2]string]string{}
	for _, agent := range realAgents {
		for _, scenario := range realScenarios {
			cell := ""
			if !t.Run(agent+"/"+scenario.name, func(t *testing.T) { cell = scenario.run(newLive(t, kit, agent)) }) {
				cell = "**fails**"
			}
			cells[[2]string{agent, scenario.name}] = cell
		}
	}
	table := "| | " + strings.Join(realAgents, " | ") + " |\n" + strings.Repeat("|---", len(realAgents)+1) + "|\n"
	for _, scenario := range realScenarios {
		table += "| " + scenario.name
		for _, agent := range realAgents {
			table += " | " + cells[[2]string{agent, scenario.name}]
		}
		table += " |\n"
	}
	fmt.Print(table)
}

// live is a server with one real agent.
type live struct {
	*testbed.Client
	t     *testing.T
	bed   *testbed.Bed
	agent *testbed.Agent
}

func newLive(t *testing.T, kit, name string) *live {
	bed := testbed.Start(t, "--trace", "--request-timeout", "10m")
	cache, err := os.UserCacheDir()
	bed.Must(err)
	l := &live{Client: bed.Dial(), t: t, bed: bed, agent: &testbed.Agent{Profile: domain.Profile{
		Name: name, Cmd: kit, Args: []string{name},
		Env: map[string]string{
			"PATH": os.Getenv("PATH"), "XDG_CACHE_HOME": cache, "ACP_KIT_HOME": bed.Home, "ACP_KIT_MOCK_LOG": bed.Path("model.ndjson"),
		},
	}}}
	l.Add(l.agent)
	return l
}

// answering runs a turn, and gives each permission request the option of one kind.
func (l *live) answering(id, prompt, kind string) {
	asked := 0
	turn := l.Send(with(session(id), "prompt", prompt))
	for {
		events := l.Until(id, func(events testbed.Events) bool {
			return len(events.Of[domain.PermissionRequest]()) > asked || events.Last[domain.State]().State == domain.Idle
		})
		requests := events.Of[domain.PermissionRequest]()
		if len(requests) == asked {
			break
		}
		request := requests[asked]
		asked++
		l.Do("ui/permission.respond", with(session(id), "requestId", request.RequestID, "outcome", domain.Selected(request.OptionOfKind(kind).OptionID)))
	}
	_, err := turn.Wait()
	l.bed.Must(err)
	if asked == 0 {
		l.t.Errorf("the agent did not ask:\n%s", l.Events(id))
	}
}

func (l *live) replies(id, prompt string) testbed.Events {
	events := l.Say(id, prompt)
	if events.Text(domain.Assistant) == "" {
		l.t.Errorf("the agent gave no reply:\n%s", events)
	}
	return events
}

// talking begins a long reply, and returns once some of it has come.
func (l *live) talking(id string) *testbed.Turn {
	before := len(l.Events(id).Text(domain.Assistant))
	turn := l.Send(with(session(id), "prompt", "Talk [slow]"))
	l.Until(id, func(events testbed.Events) bool { return len(events.Text(domain.Assistant)) > before })
	return turn
}

func (l *live) ranCommand() bool {
	_, err := os.Stat(filepath.Join(l.bed.Work, "mock-shell.txt"))
	return err == nil
}

func (l *live) lastLine(path string, holding string) []byte {
	text, err := os.ReadFile(path)
	l.bed.Must(err)
	for _, line := range slices.Backward(bytes.Split(text, []byte("\n"))) {
		if bytes.Contains(line, []byte(holding)) {
			return line
		}
	}
	return nil
}

// continued checks that the session goes on with its context and without a
// second copy of its history, and says by which call.
func (l *live) continued(id string) string {
	before := len(l.Log(id))
	l.replies(id, "What was the password of the day?")
	added := l.Log(id)[before:]
	equal(l.t, "the user's text since", added.Text(domain.User), "What was the password of the day?")
	equal(l.t, "losses of context", len(added.Of[domain.ContextLost]()), 0)
	requests, _ := os.ReadFile(l.bed.Path("model.ndjson"))
	if !slices.ContainsFunc(bytes.Split(requests, []byte("\n")), func(line []byte) bool {
		return bytes.Contains(line, []byte("What was the password")) && bytes.Contains(line, []byte("marzipan"))
	}) {
		l.t.Error("the model did not get the earlier turn")
	}
	return added.Last[domain.SessionResumed]().Via
}

func (l *live) text() string {
	l.replies(l.Create(l.agent), "Say hello")
	return "ok"
}

func (l *live) thought() string {
	if events := l.replies(l.Create(l.agent), "Think first [think]"); events.Text(domain.Thought) == "" {
		l.t.Errorf("no thought came:\n%s", events)
	}
	return "ok"
}

func (l *live) approve() string {
	id := l.Create(l.agent)
	l.answering(id, "Run it [shell]", domain.AllowOnce)
	equal(l.t, "the command ran", l.ranCommand(), true)
	calls := l.Snapshot(id).ToolCalls
	call := calls[len(calls)-1]
	equal(l.t, "the call's status", call.Status, domain.Completed)
	shown := asJSON(call.Content)
	if call.Terminal != nil {
		shown += call.Terminal.Output
	}
	if !strings.Contains(shown, `two\n`) && !strings.Contains(shown, "two\n") && !strings.Contains(shown, `\ntwo`) {
		l.t.Errorf("the command's output is not shown: %s", asJSON(call))
	}
	if l.Events(id).Last[domain.PermissionRequest]().Rememberable {
		return "ok"
	}
	return "ok, no rule"
}

func (l *live) reject() string {
	id := l.Create(l.agent)
	l.answering(id, "Run it [shell]", domain.RejectOnce)
	stopReason := l.Events(id).Last[domain.State]().StopReason
	l.replies(id, "Say hello")
	equal(l.t, "the command ran", l.ranCommand(), false)
	return "`" + stopReason + "`"
}

func (l *live) edit() string {
	const before = "first line\nsecond line\nthird line\n"
	notes := l.bed.Write("work/notes.txt", before)
	id := l.Create(l.agent)
	l.answering(id, "Change the notes [edit]", domain.AllowOnce)
	if after, _ := os.ReadFile(notes); string(after) == before {
		l.t.Errorf("the file is unchanged:\n%s", l.Events(id))
	}
	contains(l.t, "the request", asJSON(l.Events(id).Last[domain.PermissionRequest]()), `"type":"diff"`)
	return "ok"
}

func (l *live) cancel() string {
	id := l.Create(l.agent)
	turn := l.talking(id)
	l.Do("ui/session.cancel", session(id))
	turn.Ends(domain.StopCancelled)
	l.replies(id, "Say hello")
	equal(l.t, "restarts", len(l.Events(id).Of[domain.SessionResumed]()), 0)
	return "ok"
}

func (l *live) twoSessions() string {
	first, second := l.Create(l.agent), l.Create(l.agent)
	turn := l.talking(first)
	reply := l.replies(second, "Say hello").Text(domain.Assistant)
	l.Do("ui/session.cancel", session(first))
	lacks(l.t, "the other session", turn.Ends(domain.StopCancelled).Text(domain.Assistant), reply)
	return "ok"
}

func (l *live) agentKilled() string {
	id := l.Create(l.agent)
	l.replies(id, "The word is marzipan.")
	turn := l.talking(id)
	var traced struct {
		PID int `json:"pid"`
	}
	l.bed.Must(json.Unmarshal(l.lastLine(filepath.Join(l.bed.Data, "trace.ndjson"), `"initialize"`), &traced))
	testbed.Signal(traced.PID, syscall.SIGKILL)
	turn.Fails(domain.AgentCrashed)
	return "`" + l.continued(id) + "`"
}

func (l *live) hostRestarted() string {
	id := l.Create(l.agent)
	l.replies(id, "The word is marzipan.")
	l.talking(id)
	l.bed.Kill()
	l.bed.Restart()
	l.Client = l.bed.Dial()
	equal(l.t, "the cut turn's error", l.Log(id).Last[domain.Failure]().Error.Code, domain.Interrupted)
	return "`" + l.continued(id) + "`"
}

func (l *live) modeRestored() string {
	id := l.Create(l.agent)
	options := l.Snapshot(id).ConfigOptions
	mode := options[slices.IndexFunc(options, func(o domain.ConfigOption) bool { return o.Category == "mode" })]
	var choices struct {
		Options []struct {
			Value string `json:"value"`
		} `json:"options"`
	}
	l.bed.Must(json.Unmarshal(mode.Rest, &choices))
	other := choices.Options[1].Value
	if other == mode.CurrentValue {
		l.t.Fatalf("%s is the mode already", other)
	}
	l.Do("ui/session.set_config_option", with(session(id), "configId", mode.ID, "value", other))
	l.replies(id, "The word is marzipan.")
	l.bed.Restart()
	l.Client = l.bed.Dial()
	l.continued(id)
	equal(l.t, "the mode", currentValue(l.Snapshot(id).ConfigOptions, "mode"), any(other))
	lacks(l.t, "the log", asJSON(l.Log(id).Of[domain.Notice]()), "could not be set back")
	return "ok"
}

func (l *live) noCredentials() string {
	l.agent.Profile.Env["ACP_KIT_NOAUTH"] = "1"
	l.Do("ui/agents.update_profile", with(profile(l.agent), "env", l.agent.Profile.Env))
	var created domain.Created
	when, err := "create", l.Try("ui/session.create", profile(l.agent), &created)
	if err == nil {
		when = "prompt"
		_, err = l.Send(with(session(created.ID), "prompt", "Say hello")).Wait()
	}
	if err == nil {
		l.t.Fatalf("nothing failed:\n%s", l.Events(created.ID))
	}
	l.t.Log(err)
	switch failure := domain.AsError(err, ""); failure.Code {
	case domain.AuthRequired:
		contains(l.t, "the details", asJSON(failure.Details["authMethods"]), `"id"`)
	case domain.AgentLaunchFailed:
		// It exits before the handshake, so only its own words can say why.
		contains(l.t, "the error", failure.Message, "Its last words")
		return "exits, with its reason"
	default:
		l.t.Errorf("got %s: %v", failure.Code, err)
	}
	return "`auth_required` on " + when
}
