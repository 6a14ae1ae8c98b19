package jsonrpc

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// diary notes what a peer dispatches, in order, and answers as a server would.
type diary []string

func (d *diary) Handle(r *Request) {
	*d = append(*d, fmt.Sprintf("%s %s %s", r.Method, string(r.ID), string(r.Params)))
	r.Reply(nil)
}

func (d *diary) Malformed(r *Request, _ []byte, fault *Error) {
	*d = append(*d, fmt.Sprint("malformed ", fault.Code, " ", string(r.ID)))
	r.Fail(fault)
}

// converse makes two calls, feeds the peer input, and returns what it dispatched and wrote.
func converse(input io.Reader, limit int) (diary, string) {
	var out bytes.Buffer
	var seen diary
	lines := NewLines(input, &out, limit)
	peer := NewPeer(lines)
	for range 2 {
		_, _ = peer.Go("call", nil, func(result jsontext.Value, err error) {
			seen = append(seen, fmt.Sprintf("response %s %v", string(result), err))
		})
	}
	peer.Close(peer.Serve(&seen))
	_ = lines.Flush(0)
	return seen, out.String()
}

func TestFramesAreDispatchedInOrderAndNoiseIsNoResponse(t *testing.T) {
	input := "\uFEFF" + `{"jsonrpc":"2.0","method":"a","params":["€"]}` + "\r\n" + `
Please log in
"text"
[{"jsonrpc":"2.0","method":"batch"}]
{"id":1,"level":"info"}
{"jsonrpc":"2.0","id":1}
{"jsonrpc":"2.0","id":{},"method":"b"}
{"jsonrpc":"2.0","id":7,"method":5}
{"jsonrpc":"2.0","id":1,"method":"same id as ours"}
{"jsonrpc":"2.0","id":0,"method":"zero"}
{"result":null,"id":"1","jsonrpc":"2.0"}
{"jsonrpc":"2.0","id":1,"result":"twice"}
{"jsonrpc":"2.0","id":2,"error":"bare text"}
{"jsonrpc":"2.0","id":"x","method":"no newline"}`
	seen, out := converse(iotest.OneByteReader(strings.NewReader(input)), 1<<20)
	want := diary{
		`a  ["€"]`, "malformed -32700 null", "malformed -32600 null", "malformed -32600 null", "malformed -32600 1", "malformed -32600 1",
		"malformed -32600 null", "malformed -32600 7", "same id as ours 1 ", "zero 0 ", "response null <nil>", "response  malformed error", `no newline "x" `,
	}
	if diff := cmp.Diff(want, seen); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(out, `{"jsonrpc":"2.0","id":0,"result":{}}`+"\n") || strings.Count(out, "\n") != 12 {
		t.Errorf("wrote:\n%s", out)
	}
}

func TestALongLineIsReadAndAnOverlongOneSkipped(t *testing.T) {
	line := func(size int) string {
		return `{"jsonrpc":"2.0","method":"m","params":"` + strings.Repeat("x", size) + "\"}\n"
	}
	seen, _ := converse(strings.NewReader(line(900_000)+line(3_000_000)+line(1<<20)+line(1)), 1<<20)
	if len(seen) != 6 || len(seen[0]) < 900_000 || seen[1] != "malformed -32600 null" || seen[2] != seen[1] || seen[3] != `m  "x"` || seen[5] != "response  EOF" {
		t.Errorf("got %.40q", seen)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }

func TestALineWithNoEndIsReported(t *testing.T) {
	if _, err := NewLines(endless{}, io.Discard, 1<<20).Read(); !errors.Is(err, ErrTooLong) {
		t.Errorf("got %v", err)
	}
}

func TestACallEndsWithItsContextOrItsPeer(t *testing.T) {
	reader, unread := io.Pipe()
	defer reader.Close()
	peer := NewPeer(NewLines(strings.NewReader(""), unread, 1<<20))
	gaveUp, closed := errors.New("gave up"), errors.New("closed")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(gaveUp)
	if err := peer.Call(ctx, "m", strings.Repeat("x", 1<<20), nil); !errors.Is(err, gaveUp) {
		t.Errorf("got %v", err)
	}
	peer.Close(closed)
	if err := peer.Call(t.Context(), "m", nil, nil); !errors.Is(err, closed) {
		t.Errorf("got %v", err)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":"\ud83d","method":"m","params":{"a":1,"a":2}}` + "\n\xff\n" + `{"jsonrpc":"2.0","id":1,"error":{"code":1.5}}`)
	f.Fuzz(func(t *testing.T, input string) {
		seen, out := converse(strings.NewReader(input), 200)
		for line := range strings.Lines(out) {
			if !jsontext.Value(line).IsValid() {
				t.Errorf("wrote %q", line)
			}
		}
		if responses := strings.Count("\x00"+strings.Join(seen, "\x00"), "\x00response "); responses < 2 {
			t.Errorf("%d of 2 calls ended", responses)
		}
	})
}
