package acp

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// fuzzLog logs a session's updates and questions, as the host would.
type fuzzLog struct {
	t     *testing.T
	state *domain.Session
	batch domain.Batch
}

func (*fuzzLog) Withdraw(*Question) {}

func (l *fuzzLog) Report(command domain.Command) {
	if _, err := l.state.Apply(command, 0, &l.batch); err != nil {
		l.t.Errorf("%#v: %v", command, err)
	}
}

func (l *fuzzLog) Ask(q *Question) {
	id := strings.Repeat("q", int(l.state.Seq))
	if q.Permission != nil {
		q.Permission.RequestID = id
		l.Report(domain.AskPermission{Request: *q.Permission})
	} else {
		q.Elicitation.RequestID = id
		l.Report(domain.AskInput{Request: *q.Elicitation})
	}
}

// Whatever an agent writes during a turn must be stored as valid events that keep the turn rules.
func FuzzNormaliser(f *testing.F) {
	frame := func(method, params string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":{"sessionId":"s",` + params + "}}\n"
	}
	paths, _ := filepath.Glob("testdata/updates/*.txt")
	for _, path := range paths {
		_, updates := readGolden(f, strings.TrimSuffix(filepath.Base(path), ".txt"))
		var output strings.Builder
		for _, update := range updates {
			output.WriteString(strings.Replace(frame("session/update", `"update":`+update), `"id":1,`, "", 1))
		}
		f.Add(output.String())
	}
	f.Add(frame("session/request_permission", `"toolCall":{"toolCallId":"t","kind":"execute","rawInput":{"command":"ls"}},"options":[{"optionId":"a","name":"Allow","kind":"allow_once"}]`))
	f.Add(frame("elicitation/create", `"mode":"form","message":"Name?","requestedSchema":{"type":"object"}`) + frame("_vendor/plan", `"plan":1`))
	f.Fuzz(func(t *testing.T, output string) {
		log := &fuzzLog{t: t, state: domain.NewSession("fuzz")}
		log.Report(domain.Report{Event: domain.SessionCreated{}})
		log.Report(domain.StartTurn{Prompt: []domain.Block{domain.Text("Go.")}})
		lines := jsonrpc.NewLines(strings.NewReader(output), io.Discard, jsonrpc.MaxFrame)
		conn := NewConn(lines, Options{Noise: func([]byte) {}, AuthChanged: func(domain.AuthState) {}})
		session := &Session{conn: conn, id: "s", listener: log}
		if err := conn.register(session); err != nil {
			t.Fatal(err)
		}
		session.Start()
		if err := conn.Serve(); !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
		log.Report(domain.EndTurn{StopReason: domain.StopEndTurn})
		if err := errors.Join(lines.Flush(0), domain.CheckLog(log.batch.Records)); err != nil {
			t.Error(err)
		}
		for _, record := range log.batch.Records {
			if !record.Event.IsValid(domain.Lenient) || !utf8.Valid(record.Event) {
				t.Errorf("seq %d is not JSON in UTF-8: %q", record.Seq, record.Event)
			}
		}
	})
}
