package acptest

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"turnlog/agents/fixture"
)

// relay has later commands reach the server through connections that a test can cut.
func (r *rig) relay() <-chan net.Conn {
	listener, err := (&net.ListenConfig{}).Listen(r.T.Context(), "tcp", "127.0.0.1:0")
	r.Must(err)
	r.T.Cleanup(func() { _ = listener.Close() })
	holder, err := os.ReadFile(filepath.Join(r.Data, "server.json"))
	r.Must(err)
	r.Write("data/server.json", strings.Replace(string(holder), r.Address, listener.Addr().String(), 1))
	connections := make(chan net.Conn, 8)
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := (&net.Dialer{}).DialContext(r.T.Context(), "tcp", r.Address); err == nil {
				go pipe(near, far)
				go pipe(far, near)
				connections <- near
			}
		}
	}()
	return connections
}

func TestAPromptSurvivesADroppedConnection(t *testing.T) {
	t.Parallel()
	r := newRig(t, fixture.Script{})
	connections := r.relay()
	e := r.editor(plain)
	turn := e.begin(e.newSession(), step{Text: "once "}, asks[0], asks[1])
	first := e.next("session/request_permission")
	r.Must((<-connections).Close())
	same(t, "the withdrawal", e.next("$/cancel_request").Params, text(object{"requestId": first.ID}))
	e.choose(e.next("session/request_permission"), "allow")
	same(t, "the answer", spoken(e.ends(turn, "end_turn", 0), "agent_message"), `"once chose allow"`)
	same(t, "the agent's prompts", len(r.agent.Calls("session/prompt")), `1`)
}
