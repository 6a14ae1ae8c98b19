package e2e

import (
	"strings"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

// enqueue queues a prompt behind the open turn, and returns once that is logged.
func enqueue(c *testbed.Client, id, text string, more ...any) (turn *testbed.Turn, queueID string) {
	turn = c.Send(with(with(session(id), "prompt", text, "queue", true), more...))
	return turn, c.Await(id, func(e domain.QueuedPrompt) bool { return domain.PlainText(e.Prompt) == text }).QueueID
}

// prompts lists the plain prompts that an agent got, leaving out those made of steps.
func prompts(agent *testbed.Agent) (texts []string) {
	for _, call := range agent.Calls("session/prompt") {
		if text := call.PromptText(); !strings.HasPrefix(text, "[") {
			texts = append(texts, text)
		}
	}
	return texts
}

func TestQueuedPromptsGoInOrderAndNeverOverlap(t *testing.T) {
	bed, c := start(t)
	id, agent := open(c, script{})
	first := beginUntil(c, id, nil, step{WaitFile: bed.Path("go")})
	c.Send(with(session(id), "prompt", "rude")).Fails(domain.TurnInProgress)
	enqueue(c, id, "a")
	withdrawn, queueID := enqueue(c, id, "b")
	last, _ := enqueue(c, id, "c")
	c.Do("ui/session.queue.withdraw", with(session(id), "queueId", queueID))
	withdrawn.Fails(domain.CancelledByUser)
	c.Refused(domain.InvalidParams, "ui/session.queue.send", with(session(id), "queueId", queueID))
	equal(t, "the queue's length", len(c.Snapshot(id).Queue), 2)
	equal(t, "prompts sent during the turn", prompts(agent), nil)
	bed.Write("go", "")
	first.Ends("end_turn")
	last.Ends("end_turn")
	equal(t, "the prompts", prompts(agent), []string{"a", "c"})
	equal(t, "the queue's length at the end", len(c.Snapshot(id).Queue), 0)
}

func TestQueueIsHeldAfterACancelOrACrash(t *testing.T) {
	bed, c := start(t)
	for _, ending := range []string{"cancel", "agent crash", "host crash"} {
		id, agent := open(c, script{})
		first := beginUntil(c, id, nil, step{WaitFile: bed.Path(ending)}, step{Exit: new(1)})
		queued, queueID := enqueue(c, id, "next")
		switch ending {
		case "cancel":
			c.Do("ui/session.cancel", session(id))
		case "agent crash":
			bed.Write(ending, "")
		default:
			bed.Kill()
			bed.Restart()
			c = bed.Dial()
			c.Replay(id, 0)
		}
		_, _ = first.Wait()
		if ending != "host crash" {
			equal(t, ending, queued.Fails(domain.CancelledByUser).Details, object{"queueId": queueID, "held": true})
		}
		c.Say(id, "mine")
		equal(t, "the status after a "+ending, c.Snapshot(id).Queue[0].Status, domain.Held)
		c.Do("ui/session.queue.send", with(session(id), "queueId", queueID))
		c.Until(id, func(events testbed.Events) bool {
			return events.LastTurn().Outline() == "user running assistant idle:end_turn" && events.LastTurn().Text(domain.User) == "next"
		})
		equal(t, "the prompts after a "+ending, prompts(agent), []string{"mine", "next"})
	}
}

func TestQueuedPromptFollowsItsSessionToAnotherProcess(t *testing.T) {
	bed, c := start(t)
	id, _ := open(c, script{})
	beginUntil(c, id, nil, step{WaitFile: bed.Path("go")})
	queued, _ := enqueue(c, id, fixture.Prompt(step{Text: "{{env:SHELL_NAME}}"}), "env", object{"SHELL_NAME": "second"})
	bed.Write("go", "")
	equal(t, "the reply", queued.Ends("end_turn").Text(domain.Assistant), "second")
}

func TestKeyMakesARetrySafe(t *testing.T) {
	bed, c := start(t)
	id, agent := open(c, script{})
	keyed := func(key string, steps ...step) *testbed.Turn {
		return c.Send(with(session(id), "prompt", fixture.Prompt(steps...), "key", key))
	}
	first := keyed("k", step{WaitFile: bed.Path("go")}, step{Stop: "max_tokens"})
	agent.AwaitCalls("session/prompt", 1)
	during := keyed("k", step{Text: "again"})
	bed.Write("go", "")
	first.Ends("max_tokens")
	during.Ends("max_tokens")
	keyed("failed", fails(-32603, "no luck")...).Fails(domain.AgentError)
	keyed("cut", step{Hang: true})
	agent.AwaitCalls("session/prompt", 3)

	bed.Kill()
	bed.Restart()
	c = bed.Dial()
	keyed("k", step{Text: "again"}).Ends("max_tokens")
	contains(t, "the failure", keyed("failed", step{Text: "again"}).Fails(domain.AgentError).Message, "no luck")
	keyed("cut", step{Text: "again"}).Fails(domain.Interrupted)
	keyed(strings.Repeat("k", 257), step{Text: "again"}).Fails(domain.LimitExceeded)
	equal(t, "prompts sent", len(agent.Calls("session/prompt")), 3)
}
