package acp

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"turnlog/domain"
)

var rewriteGolden = flag.Bool("update", false, "rewrite the events in testdata/updates")

// Each file in testdata/updates is named after an update kind. A line that
// begins with goldenInput is an update, and the lines below it are its events.
const goldenInput = "> "

const schemaFile = "../../gateway/panel/node_modules/@agentclientprotocol/sdk/schema/v1/schema.json"

// goldenLog logs what a session reports, as the host would.
type goldenLog struct {
	t     *testing.T
	state *domain.Session
	text  strings.Builder
}

func (*goldenLog) Ask(*Question)      {}
func (*goldenLog) Withdraw(*Question) {}

func (l *goldenLog) Report(command domain.Command) {
	var batch domain.Batch
	if _, err := l.state.Apply(command, 0, &batch); err != nil {
		l.t.Error(err)
	}
	for _, record := range batch.Records {
		if _, err := record.Decode(); err != nil {
			l.t.Error(err)
		}
		fmt.Fprintf(&l.text, "%s\n", record.Event)
	}
}

// goldenWire sends one update at a time, and notes each in the log.
type goldenWire struct {
	log     *goldenLog
	updates []string
}

func (*goldenWire) Write([]byte) error { return nil }

func (w *goldenWire) Read() ([]byte, error) {
	if len(w.updates) == 0 {
		return nil, fs.ErrClosed
	}
	update := w.updates[0]
	w.updates = w.updates[1:]
	fmt.Fprintf(&w.log.text, "%s%s\n", goldenInput, update)
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":%s}}`, update), nil
}

func readGolden(t testing.TB, name string) (text string, updates []string) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata/updates", name+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	text = string(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
	for line := range strings.SplitSeq(text, "\n") {
		if update, found := strings.CutPrefix(line, goldenInput); found {
			updates = append(updates, update)
		}
	}
	return text, updates
}

func TestUpdatesBecomeTheirGoldenEvents(t *testing.T) {
	paths, _ := filepath.Glob("testdata/updates/*.txt")
	if len(paths) == 0 {
		t.Fatal("there are no golden files")
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".txt")
		t.Run(name, func(t *testing.T) {
			want, updates := readGolden(t, name)
			log := &goldenLog{t: t, state: domain.NewSession("golden")}
			conn := NewConn(&goldenWire{log, updates}, Options{Noise: func(line []byte) { t.Errorf("taken for noise: %s", line) }})
			session := &Session{conn: conn, id: "s", listener: log}
			if err := conn.register(session); err != nil {
				t.Fatal(err)
			}
			session.Start()
			if err := conn.Serve(); !errors.Is(err, fs.ErrClosed) {
				t.Fatal(err)
			}
			if *rewriteGolden {
				if err := os.WriteFile(path, []byte(log.text.String()), 0o600); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(want, log.text.String()); diff != "" {
				t.Errorf("the events differ (-want +got); -update rewrites them:\n%s", diff)
			}
		})
	}
}

func TestEveryUpdateKindInTheSchemaHasValidGoldenUpdates(t *testing.T) {
	data, err := os.ReadFile(schemaFile)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("ACP's schema is not installed; run `npm ci` in gateway/panel")
	}
	var document struct {
		Definitions struct {
			Update struct {
				Kinds []struct {
					Properties struct {
						Kind struct {
							Name string `json:"const"`
						} `json:"sessionUpdate"`
					} `json:"properties"`
				} `json:"oneOf"`
			} `json:"SessionUpdate"`
		} `json:"$defs"`
	}
	schema, compileErr := jsonschema.NewCompiler().Compile(schemaFile + "#/$defs/SessionUpdate")
	if err := errors.Join(err, json.Unmarshal(data, &document), compileErr); err != nil || len(document.Definitions.Update.Kinds) == 0 {
		t.Fatalf("cannot find the update kinds: %v", err)
	}
	for _, variant := range document.Definitions.Update.Kinds {
		kind := variant.Properties.Kind.Name
		t.Run(kind, func(t *testing.T) {
			text, updates := readGolden(t, kind)
			if !strings.Contains(text, `> {"sessionUpdate":"`+kind+`"`) || strings.Contains(text, `{"type":"unknown"`) {
				t.Error("the file must hold an update of its kind, and no unknown event")
			}
			for _, update := range updates {
				value, err := jsonschema.UnmarshalJSON(strings.NewReader(update))
				if err := errors.Join(err, schema.Validate(value)); err != nil {
					t.Errorf("%s is not ACP: %v", update, err)
				}
			}
		})
	}
}
