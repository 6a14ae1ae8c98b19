package acptest

import (
	"net/http"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

// extension is a client like DevMentorAI's: it has no token and no subprotocol,
// takes one event to a frame, and on reconnecting replays from the last it saw.
type extension struct {
	*testbed.Bed
	socket *testbed.Raw
	events []domain.Record
}

const extensionOrigin = "chrome-extension://abcdefghijklmnopabcdefghijklmnop"

func (x *extension) connect() {
	var status int
	if x.socket, status = x.Upgrade(http.Header{"Origin": {extensionOrigin}}); x.socket == nil {
		x.T.Fatalf("the trusted origin got the status %d", status)
	}
}

// next returns the next request or response, and keeps the events before it.
func (x *extension) next() frame {
	for {
		f := x.socket.Read()
		if f.ID != nil {
			return f
		}
		if f.Method == "ui/session.event" {
			x.events = append(x.events, as[domain.Record](f.Params))
		}
	}
}

func (x *extension) allow(question frame) {
	x.T.Helper()
	same(x.T, "the request", question.Method, `"ui/permission.request"`)
	same(x.T, "its first option", as[object](question.Params)["options"].([]any)[0].(object)["optionId"], `"allow"`)
	x.socket.Write(text(object{"jsonrpc": "2.0", "id": question.ID, "result": object{"outcome": domain.Selected("allow")}}))
}

func TestATrustedExtensionCreatesPromptsAnswersAndReconnects(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{}, "--trust-origin", extensionOrigin)
	_, status := r.Upgrade(http.Header{"Origin": {"chrome-extension://another"}})
	same(t, "another extension's status", status, `403`)

	x := &extension{Bed: r.Bed}
	x.connect()
	x.socket.Request(1, "ui/session.create", object{"profileId": r.agent.Profile.ID, "cwd": r.Work})
	id := as[domain.Created](x.next().Result).ID
	x.socket.Request(2, "ui/session.prompt", object{"sessionId": id, "prompt": fixture.Prompt(asks...)})
	x.allow(x.next())
	same(t, "the prompt's result", x.next().Result, `{"accepted":true,"stopReason":"end_turn"}`)

	away := r.Path("away")
	x.socket.Request(3, "ui/session.prompt", object{"sessionId": id, "prompt": []any{textBlock(fixture.Prompt(
		step{Permission: "t2"}, step{WaitFile: away}, step{Text: " missed "}, step{Permission: "t3"}, asks[1]))}})
	x.allow(x.next())
	r.agent.AwaitCalls("", 2)
	x.socket.Close()
	r.Write("away", "")
	r.panel.Replay(id, 0)
	r.panel.Await(id, func(q domain.PermissionRequest) bool { return q.ToolCall.ToolCallID == "t3" })

	x.connect()
	x.socket.Request(4, "ui/session.replay", object{"sessionId": id, "lastSeq": x.events[len(x.events)-1].Seq})
	x.events = append(x.events, as[struct {
		Events []domain.Record `json:"events"`
	}](x.next().Result).Events...)
	x.allow(x.next())
	x.socket.Request(5, "ui/session.prompt", object{"sessionId": id, "prompt": ".", "queue": true})
	x.next()

	log := r.panel.Log(id)
	same(t, "the answers", log.Text(domain.Assistant), `"chose allow missed chose allow."`)
	var logged []domain.Record
	for _, event := range log {
		logged = append(logged, event.Record)
	}
	same(t, "the extension's events", x.events, text(logged))
}
