package e2e

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

func TestLaunchFailureSaysWhy(t *testing.T) {
	bed, c := start(t, "--request-timeout", "1h")
	for _, command := range []string{"no-such-agent", bed.Path("no/such/agent"), bed.Write("not-executable", ""), bed.Work} {
		added := c.Call[domain.Profile]("ui/agents.create_profile", object{"name": command, "cmd": command})
		contains(t, "the error", c.Refused(domain.AgentLaunchFailed, "ui/session.create", object{"profileId": added.ID}).Message, command)
	}
	agent := c.Fixture(script{Start: []step{{Stderr: "{{pad:100000}}\nenv: node: not found\n"}, {Exit: new(127)}}})
	failure := c.Refused(domain.AgentLaunchFailed, "ui/session.create", profile(agent))
	contains(t, "the error", failure.Message, "exit code 127", agent.Profile.Cmd, "env: node: not found")
	equal(t, "the exit code", failure.Details["exitCode"], 127.0)
	equal(t, "the size of stderr", len(failure.Details["stderr"].(string)), 16<<10)

	c.Refused(domain.AgentCrashed, "ui/session.create", profile(c.Fixture(script{On: on{"session/new": {{Exit: new(0)}}}})))
	c.Refused(domain.AgentError, "ui/session.create", profile(c.Fixture(script{On: on{"session/new": {{Result: object{}}}}})))
	c.Refused(domain.AgentNotInstalled, "ui/session.create", object{"profileId": "nobody"})
	equal(t, "sessions", len(c.Call[[]domain.Summary]("ui/session.list", nil)), 0)
}

func TestOnlyProtocolVersionOneIsAccepted(t *testing.T) {
	bed, c := start(t)
	for _, version := range []any{2, 0, "1", nil} {
		agent := c.Fixture(script{Initialize: object{"protocolVersion": version}})
		c.Refused(domain.ProtocolVersionUnsupported, "ui/session.create", profile(agent))
		equal(t, "calls to the agent", methods(agent), "initialize")
		bed.Eventually("the agent to be stopped", func() bool { return !bed.Alive(agent.PIDs()[0]) })
	}
}

func TestHandshakeThatNeverEndsTimesOut(t *testing.T) {
	bed, c := start(t, "--request-timeout", "300ms")
	agent := c.Fixture(script{Start: []step{{Raw: "Enter your login code: "}, {Hang: true}}})
	contains(t, "the error", c.Refused(domain.Timeout, "ui/session.create", profile(agent)).Message, "initialize", "--request-timeout")
	bed.Eventually("the agent to be stopped", func() bool { return len(bed.Processes()) <= 1 })
}

func TestConcurrentFirstCallsStartOneProcess(t *testing.T) {
	bed, c := start(t)
	agent := c.Fixture(script{})
	var calls sync.WaitGroup
	for range 8 {
		client := bed.Dial()
		calls.Go(func() {
			if err := client.Try("ui/session.create", profile(agent), nil); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	equal(t, "processes and sessions", []int{len(agent.PIDs()), len(agent.Calls("session/new"))}, []int{1, 8})
}

func TestProbeOnlyShakesHandsAndLeavesNoProcess(t *testing.T) {
	bed, c := start(t)
	agent := c.Fixture(script{IgnoreEOF: true, Start: []step{{Grandchild: true}}})
	probed := c.Call[domain.Probed]("ui/agents.probe", profile(agent))
	contains(t, "the agent's name", string(probed.AgentInfo), "fixture")
	equal(t, "calls to the agent", methods(agent), "initialize")
	equal(t, "the agent lives", bed.Alive(agent.PIDs()[0]), false)
	equal(t, "its grandchild lives", bed.Alive(agent.Record().PIDs(fixture.KindGrandchild)[0]), false)

	id, busy := open(c, script{})
	c.Do("ui/agents.probe", profile(busy))
	c.Say(id, "Hello")
	equal(t, "calls to an agent in use", methods(busy), "initialize new prompt")
}

func TestCommandIsNeverSplitOrInterpreted(t *testing.T) {
	bed, c := start(t)
	agent := bed.Agent(script{})
	command := filepath.Join(bed.Folder("Program Files"), "my agent")
	bed.Must(os.Symlink(agent.Profile.Cmd, command))
	argument := bed.Path(`a "b" & $HOME`)
	bed.Must(os.Rename(agent.Profile.Args[0], argument))
	agent.Profile.Cmd, agent.Profile.Args = command, []string{argument}
	id := c.Create(c.Add(agent))
	equal(t, "the agent's PATH", c.Run(id, step{Text: "{{env:PATH}}"}).Text(domain.Assistant), bed.Bin)
}

func TestKnownAgentOnPathBecomesTheDefault(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	bed.Must(os.Symlink(testbed.Program(t, "fixture"), filepath.Join(bed.Bin, "codex-acp")))
	bed.Serve()
	c := bed.Dial()
	created := c.Call[domain.Created]("ui/session.create", nil)
	equal(t, "the agent and folder", []string{created.AgentID, created.Cwd}, []string{"codex", bed.Work})
	equal(t, "the reply", c.Say(created.ID, "Hello").Text(domain.Assistant), "Hello")
}

func TestChangedProfileAppliesFromTheNextPrompt(t *testing.T) {
	bed, c := start(t)
	id, agent := open(c, script{})
	c.Say(id, "one")
	c.Do("ui/agents.update_profile", with(profile(agent), "name", "renamed", "env", object{"COLOUR": "red"}))
	equal(t, "the variable", c.Run(id, step{Text: "{{env:COLOUR}}"}).Text(domain.Assistant), "red")
	equal(t, "the old process lives", bed.Alive(agent.PIDs()[0]), false)
	c.Do("ui/agents.set_default", object{"profileId": "renamed"})
	bed.Restart()
	c = bed.Dial()
	equal(t, "the default", c.Call[domain.Created]("ui/session.create", nil).ProfileID, agent.Profile.ID)
	c.Refused(domain.InvalidParams, "ui/agents.delete_profile", object{})
	c.Do("ui/agents.delete_profile", profile(agent))
	equal(t, "the profiles left", len(c.Call[[]domain.Profile]("ui/agents.profiles.list", nil)), 1)
}
