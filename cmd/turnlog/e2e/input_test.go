package e2e

import (
	"encoding/json/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/cmd/turnlog/internal/testbed"
	"turnlog/domain"
)

func TestMalformedFramesGetJSONRPCsCodes(t *testing.T) {
	bed, _ := start(t)
	raw := bed.Raw()
	for frame, code := range map[string]int{
		`{"jsonrpc":`:                         -32700,
		``:                                    -32700,
		`[]`:                                  -32600,
		`null`:                                -32600,
		`{"id":1,"method":"ui/session.list"}`: -32600,
		`{"jsonrpc":"2.0","id":1,"method":7}`: -32600,
		`{"jsonrpc":"2.0","id":{},"method":"ui/session.list"}`:                                        -32600,
		`{"jsonrpc":"2.0","id":1,"method":"ui/nothing"}`:                                              -32601,
		`{"jsonrpc":"2.0","id":1,"method":"ui/session.create","params":[1]}`:                          -32602,
		`{"jsonrpc":"2.0","id":1,"method":"ui/session.prompt"}`:                                       -32602,
		`{"jsonrpc":"2.0","id":1,"method":"ui/session.replay","params":{"sessionId":7}}`:              -32602,
		`{"jsonrpc":"2.0","id":1,"method":"ui/session.replay","params":{"sessionId":"x"}}`:            -32000,
		`{"jsonrpc":"2.0","id":1,"method":"ui/history.search","params":{"query":"a","since":"noon"}}`: -32602,
		strings.Repeat("[", 20000):                                                                    -32700,
	} {
		raw.Write(frame)
		var failure fixture.Error
		bed.Must(json.Unmarshal(raw.Read().Error, &failure))
		equal(t, "the code for "+frame[:min(len(frame), 100)], failure.Code, code)
	}
	// Neither a notification nor a stray response is answered.
	raw.Write(`{"jsonrpc":"2.0","method":"ui/nothing"}`)
	raw.Write(`{"jsonrpc":"2.0","id":99,"result":{}}`)
	raw.Request(0, "ui/session.list", nil)
	response := raw.Read()
	equal(t, "the next response", string(response.ID)+string(response.Result), "0[]")
}

func TestUnknownSessionIsNamedByEveryMethod(t *testing.T) {
	_, c := start(t)
	for method := range strings.FieldsSeq(`session.prompt session.cancel session.close session.rename session.set_config_option session.load
		session.queue.send session.queue.withdraw session.replay session.snapshot session.item session.inspect session.fork
		session.export session.delete permission.respond elicitation.respond permissions.list permissions.revoke workspace.files`) {
		params := with(session("no' such"), "prompt", "Hello", "messageId", "m", "outcome", domain.NoAnswer)
		if method == "elicitation.respond" {
			params["action"] = "decline"
		}
		if err := c.Try("ui/"+method, params, nil); domain.CodeOf(err) != domain.SessionNotFound || !strings.Contains(err.Error(), "no' such") {
			t.Errorf("%s: got %v (%s)", method, err, domain.CodeOf(err))
		}
	}
}

func TestBadParamsLogNothing(t *testing.T) {
	bed, c := start(t)
	id, agent := open(c, script{})
	for _, prompt := range []any{nil, " \n", 7, []object{}, []object{{}}, []object{{"type": "image"}}, []any{nil}, []object{{"type": "text", "text": 7}}} {
		c.Send(with(session(id), "prompt", prompt)).Fails(domain.InvalidParams)
	}
	for _, fields := range [][]any{
		{"cwd", "relative"}, {"cwd", bed.Path("absent")}, {"cwd", bed.Write("file", "")},
		{"env", object{"A=B": "c"}}, {"mcpServers", []object{{"name": "no command"}}},
	} {
		c.Refused(domain.InvalidParams, "ui/session.create", with(profile(agent), fields...))
	}
	c.Refused(domain.InvalidParams, "ui/session.replay", with(session(id), "lastSeq", -1))
	c.Refused(domain.InvalidParams, "ui/session.fork", with(session(id), "atSeq", 99))
	c.Refused(domain.InvalidParams, "ui/session.export", with(session(id), "format", "pdf"))
	c.Refused(domain.InvalidParams, "ui/history.backup", object{"path": "relative.db"})
	c.Refused(domain.LimitExceeded, "ui/session.rename", with(session(id), "name", strings.Repeat("n", 201)))
	equal(t, "the log", c.Log(id).Outline(), "session_created")
	equal(t, "calls to the agent", methods(agent), "initialize new")
}

func TestBusyPortAndHeldFolderLeaveTheServerAlone(t *testing.T) {
	bed, c := start(t)
	for _, clash := range []struct{ data, listen, says string }{
		{bed.Data, "127.0.0.1:0", "is held by"},
		{bed.Path("other"), bed.Address, "--listen"},
	} {
		said, err := bed.Command("serve", "--no-open", "--data", clash.data, "--listen", clash.listen).CombinedOutput()
		if err == nil {
			t.Error("a second server succeeded")
		}
		contains(t, "its error", string(said), clash.says, bed.Address)
	}
	id, _ := open(c, script{})
	c.Say(id, "Hello")
}

func TestSocketNeedsTheTokenAndAKnownOrigin(t *testing.T) {
	bed, _ := start(t, "--allow-origin", "https://tunnel.example")
	for _, attempt := range []struct {
		origin, token string
		status        int
	}{
		{"http://" + bed.Address, bed.Token, 101},
		{"https://tunnel.example", bed.Token, 101},
		{"https://other.example", bed.Token, 403},
		{"http://" + bed.Address, "wrong", 401},
	} {
		_, status := bed.Upgrade(http.Header{"Origin": {attempt.origin}}, "turnlog.v1", "turnlog.token."+attempt.token)
		equal(t, "the status for "+attempt.origin, status, attempt.status)
	}
	_, status := bed.Upgrade(nil)
	equal(t, "the status with no header at all", status, 401)
}

func TestWorkspaceRootConfinesSessions(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	root := bed.Folder("root")
	bed.Write("root/src/main.go", "")
	bed.Must(os.Symlink(bed.Work, filepath.Join(root, "out")))
	bed.Serve("--workspace-root", root)
	c := bed.Dial()
	id, agent := open(c, script{})
	for _, cwd := range []string{bed.Work, root + "/out", root + "/../work", bed.Folder("root-sibling")} {
		c.Refused(domain.PermissionDenied, "ui/session.create", with(profile(agent), "cwd", cwd))
		c.Refused(domain.PermissionDenied, "ui/session.fork", with(session(id), "cwd", cwd))
		c.Refused(domain.PermissionDenied, "ui/workspace.folders", object{"path": cwd})
	}
	equal(t, "the folders", c.Call[domain.Folders]("ui/workspace.folders", nil), domain.Folders{Path: root, Folders: []string{"src"}})
	equal(t, "the files", c.Call[[]domain.WorkspaceFile]("ui/workspace.files", with(session(id), "query", "MAIN")),
		[]domain.WorkspaceFile{{Path: "src/main.go", URI: "file://" + root + "/src/main.go"}})
}
