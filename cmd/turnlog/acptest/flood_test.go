package acptest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"testing"
	"time"

	"turnlog/agents/fixture"
	"turnlog/domain"
	"turnlog/gateway/client"
)

// BenchmarkFlood sends the same flood to a client of the socket and, in turn,
// through the bridge. The bridge should keep at least half the socket's rate.
func BenchmarkFlood(b *testing.B) {
	const chunks = 100_000
	prompt := []any{textBlock(fixture.Prompt(step{Repeat: chunks, Steps: []step{{Text: "chunk {{n}} of the flood "}}}))}
	r := newRig(b, fixture.Script{})

	received := 0
	socket, err := client.Dial(b.Context(), r.Address, r.Token, client.Handlers{Events: func(_ string, records []domain.Record) { received += len(records) }})
	r.Must(err)
	defer socket.Close()

	bridge := r.Command("acp", "--agent", r.agent.Profile.Name)
	in, inErr := bridge.StdinPipe()
	stdout, outErr := bridge.StdoutPipe()
	r.Must(errors.Join(inErr, outErr, bridge.Start()))
	defer func() { r.Must(errors.Join(in.Close(), bridge.Wait())) }()
	out := bufio.NewReaderSize(stdout, 256<<10)
	call := func(method string, params any) (result object, updates int) {
		_, err := io.WriteString(in, text(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})+"\n")
		r.Must(err)
		for ; ; updates++ {
			line, err := out.ReadSlice('\n')
			if err != nil {
				b.Fatal(err)
			}
			if !bytes.Contains(line, []byte(`"session/update"`)) {
				return as[object](as[frame](line).Result), updates
			}
		}
	}
	call("initialize", object{"protocolVersion": 1})

	var direct, bridged time.Duration
	for b.Loop() {
		var created domain.Created
		r.Must(socket.Call(b.Context(), "ui/session.create", object{"profileId": r.agent.Profile.ID}, &created))
		start := time.Now()
		r.Must(socket.Call(b.Context(), "ui/session.prompt", object{"sessionId": created.ID, "prompt": prompt}, nil))
		direct += time.Since(start)

		opened, _ := call("session/new", object{"cwd": r.Work, "mcpServers": []any{}})
		start = time.Now()
		_, updates := call("session/prompt", object{"sessionId": opened["sessionId"], "prompt": prompt})
		bridged += time.Since(start)
		if updates != chunks {
			b.Fatalf("the bridge sent %d updates of %d", updates, chunks)
		}
	}
	if received < b.N*chunks {
		b.Fatalf("the socket sent %d events of %d", received, b.N*chunks)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(b.N*chunks)/direct.Seconds(), "socket-events/s")
	b.ReportMetric(float64(b.N*chunks)/bridged.Seconds(), "bridge-events/s")
	b.ReportMetric(direct.Seconds()/bridged.Seconds(), "bridge/socket")
}
