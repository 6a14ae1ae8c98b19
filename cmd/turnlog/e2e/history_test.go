package e2e

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"testing"

	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
	"turnlog/gateway/client"
)

func search(c *testbed.Client, query string) []domain.Hit {
	return c.Call[map[string][]domain.Hit]("ui/history.search", object{"query": query})["hits"]
}

func TestForkCarriesTheConversationUpToASeq(t *testing.T) {
	_, c := start(t)
	id, agent := open(c, script{NewSession: asOptions})
	set(c, id, "mode", "plan")
	first := c.Say(id, "marzipan")
	c.Say(id, "nougat")
	fork := c.Call[domain.Created]("ui/session.fork", with(session(id), "atSeq", first[len(first)-1].Seq))
	equal(t, "the messages carried", fork.Carried, &domain.Carried{Messages: 2})
	equal(t, "the fork's mode", currentValue(fork.ConfigOptions, "mode"), "plan")
	c.Say(fork.ID, "onward")
	sent := string(agent.Calls("session/prompt")[2].Params)
	contains(t, "the fork's first prompt", sent, "marzipan", fork.ACPSessionID)
	lacks(t, "the fork's first prompt", sent, "nougat")
	equal(t, "the parent's prompts", c.Log(id).Text(domain.User), "marzipannougat")
	equal(t, "the parent's forks", c.Call[[]domain.Summary]("ui/session.forks", session(id))[0].ID, fork.ID)

	c.Do("ui/session.delete", session(id))
	equal(t, "the fork's prompts, without its parent", c.Log(fork.ID).Text(domain.User), "marzipanonward")
}

func TestForkDuringATurnCopiesNoOpenWorkAndNoRule(t *testing.T) {
	_, c := start(t)
	id, _ := open(c, script{NewSession: asOptions})
	answering(c, id, "always", askToRun("t0", "make"))
	turn := c.Begin(id, step{Permission: "t1"})
	question := c.Question()
	queued, _ := enqueue(c, id, "later")
	fork := c.Call[domain.Created]("ui/session.fork", with(profile(c.Fixture(script{})), "sessionId", id)).ID
	snapshot := c.Snapshot(fork)
	equal(t, "the fork's turn", snapshot.Turn, domain.TurnView{State: domain.Idle, StopReason: "forked"})
	equal(t, "its questions, queue and options", len(snapshot.PendingPermissions)+len(snapshot.Queue)+len(snapshot.ConfigOptions), 0)
	equal(t, "rules", len(c.Call[domain.Rules]("ui/permissions.list", nil)), 1)
	c.Say(fork, "onward")
	question.Decide(domain.Selected("allow"))
	turn.Ends("end_turn")
	queued.Ends("end_turn")
}

func TestDeletedTextIsInNoFile(t *testing.T) {
	bed, c := start(t, "--trace")
	kept, agent := open(c, script{})
	c.Say(kept, "nougat")
	servers := []object{{"name": "m", "command": "/bin/marzipan"}}
	id := c.Call[domain.Created]("ui/session.create", with(profile(agent), "mcpServers", servers)).ID
	c.Do("ui/session.rename", with(session(id), "name", "marzipan"))
	answering(c, id, "always", askToRun("t0", "eat marzipan"))
	c.Run(id, step{Repeat: 300, Steps: []step{{Text: "marzipan {{n}} "}}})
	bed.Eventually("the text to be indexed", func() bool { return len(search(c, "marzipan")) > 0 })
	// This agent goes on about it after the cancel, and after the close.
	turn := beginUntil(c, id, []step{announce("t1", "content", output("marzipan"))}, step{WaitCancel: true}, step{Text: "marzipan"},
		step{Respond: true}, step{WaitFile: bed.Path("deleted")}, step{Text: "marzipan"}, step{Touch: bed.Path("said")})
	queued, _ := enqueue(c, id, "more marzipan")

	c.Do("ui/session.delete", session(id))
	_, _ = turn.Wait()
	queued.Fails(domain.CancelledByUser)
	contains(t, "the notification", string(c.Notification("ui/session.deleted")), id)
	equal(t, "the files that hold the text", filesHolding(bed, bed.Data, "marzipan"), nil)
	c.Send(with(session(id), "prompt", "Hello")).Fails(domain.SessionNotFound)
	equal(t, "rules and hits", len(c.Call[domain.Rules]("ui/permissions.list", nil))+len(search(c, "marzipan")), 0)
	bed.Write("deleted", "")
	bed.AwaitFile(bed.Path("said"))
	equal(t, "the other session", c.Say(kept, "Hello").Text(domain.Assistant), "Hello")
	bed.Stop()
	equal(t, "the files that hold the text in the end", filesHolding(bed, bed.Data, "marzipan"), nil)
}

func TestBackupDuringATurnCanBeRestored(t *testing.T) {
	bed, c := start(t)
	id, _ := open(c, script{})
	turn := beginUntil(c, id, nil, step{Repeat: -1, Rate: 200, Steps: []step{{Text: "{{n}},"}}})
	before := len(c.Events(id))
	backup := object{"path": bed.Path("backup.db")}
	c.Do("ui/history.backup", backup)
	c.Refused(domain.InvalidParams, "ui/history.backup", backup)
	c.Do("ui/session.cancel", session(id))
	turn.Ends("cancelled")
	c.Say(id, "After the backup")
	original, last := c.Events(id), c.Snapshot(id)

	bed.Stop()
	bed.Must(os.Rename(bed.Path("backup.db"), filepath.Join(bed.Data, "log.db")))
	bed.Restart()
	c = bed.Dial()
	restored := c.Log(id)
	copied := len(restored) - 2
	equal(t, "the cut turn's end", restored[copied:].Outline(), "error:interrupted idle:error")
	equal(t, "the events in the backup", asJSON(restored[:max(copied, before)]), asJSON(original[:max(copied, before)]))
	equal(t, "the snapshot's seq", c.Snapshot(id).Seq, int64(len(restored)))
	equal(t, "a newer cursor is a gap", c.Call[client.Replayed]("ui/session.replay", with(session(id), "lastSeq", last.Seq, "lastAt", last.At)).Gap, true)
}

func TestReadModelsComeBackTheSameFromTheLog(t *testing.T) {
	bed, c := start(t)
	id, agent := open(c, script{NewSession: asOptions})
	answering(c, id, "always", askToRun("t", "make"))
	c.Say(id, "marzipan")
	c.Begin(id, announce("t", "content", output("nougat")), step{Exit: new(1)}).Fails(domain.AgentCrashed)
	fork := c.Call[domain.Created]("ui/session.fork", session(id)).ID
	c.Do("ui/session.close", session(fork))
	c.Do("ui/session.delete", session(c.Create(agent)))
	read := func() string {
		equal(t, "faults", c.Call[domain.Verdict]("ui/history.verify", nil).Faults, []domain.Fault{})
		return asJSON([]any{c.Call[any]("ui/session.list", nil), c.Snapshot(id), c.Snapshot(fork), search(c, "nougat"), c.Call[any]("ui/permissions.list", nil)})
	}
	want := read()
	contains(t, "the read models", want, `"snippet"`)
	c.Do("ui/history.rebuild", nil)
	equal(t, "after a rebuild", read(), want)
	bed.Stop()
	bed.Must(os.Remove(filepath.Join(bed.Data, "views.db")))
	bed.Restart()
	c = bed.Dial()
	equal(t, "after deleting views.db", read(), want)
}

func TestLongExportArrivesWhole(t *testing.T) {
	bed, c := start(t)
	id, _ := open(c, script{})
	reply := c.Run(id, step{Repeat: 100, Steps: []step{{Text: "{{pad:3000}}€€€€"}}}).Text(domain.Assistant)
	size := c.Call[map[string]int]("ui/session.export", with(session(id), "format", "md"))["bytes"]
	var text string
	for len(text) < size {
		var piece map[string]string
		bed.Must(json.Unmarshal(c.Notification("ui/session.exported"), &piece))
		text += piece["text"]
	}
	contains(t, "the export", text, reply)
}

func TestImportWhoseFolderIsAbsentGoesOnWhereTheClientStands(t *testing.T) {
	bed, c := start(t)
	agent, here := c.Fixture(script{}), bed.Folder("here")
	c.Do("ui/history.import", object{"kind": "claude", "path": testbed.Repo("eventstore/importer/testdata/claude")})
	id, env := c.Call[[]domain.Summary]("ui/session.list", nil)[0].ID, object{"PWD": here}
	equal(t, "the fork's folder", c.Call[domain.Created]("ui/session.fork", with(session(id), "env", env)).Cwd, here)
	c.Send(with(session(id), "prompt", "Go on", "env", env)).Ends("end_turn")
	calls := agent.Record().Messages()
	contains(t, "the call before the prompt", string(calls[len(calls)-2].Params), asJSON(here))
}
