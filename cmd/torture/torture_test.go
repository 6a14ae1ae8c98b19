//go:build linux

package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"turnlog/agents/fixture"
	"turnlog/domain"
)

var binDir string

func TestMain(m *testing.M) {
	playPart()
	var err error
	if binDir, err = os.MkdirTemp("", "torture-bin"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	m.Run()
}

// build makes the binary that users get, even when the tests have the race detector.
var build = sync.OnceValues(func() ([]byte, error) {
	// `go test` keeps a result until a file or folder that the test looked at changes.
	for _, folder := range []string{"agents", "cmd", "domain", "eventstore", "gateway", "projections"} {
		_ = filepath.WalkDir(filepath.Join("../..", folder), func(path string, _ fs.DirEntry, _ error) error {
			if filepath.Base(path) == "node_modules" {
				return fs.SkipDir
			}
			return nil
		})
	}
	cmd := exec.Command("go", "build", "-ldflags=-s", "-o", binDir, "turnlog/cmd/turnlog")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	return cmd.CombinedOutput()
})

func runShort(t *testing.T, run func(*rig)) {
	t.Helper()
	if output, err := build(); err != nil {
		t.Fatalf("build turnlog: %v\n%s", err, output)
	}
	short := options{turnlog: filepath.Join(binDir, "turnlog"), seed: 1, rounds: 5, short: true}
	if err := runTrial(t.Context(), short, run, func(line string) { t.Log(line) }); errors.Is(err, errSkipped) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}

func TestTrials(t *testing.T) {
	for _, trial := range trials {
		t.Run(trial.name, func(t *testing.T) {
			t.Parallel()
			runShort(t, trial.run)
		})
	}
}

func TestTheCheckerCatchesEachPlantedFault(t *testing.T) {
	t.Parallel()
	var honest evidence
	var id string
	runShort(t, func(r *rig) {
		s := r.startNew()
		busy := newCrowd(s, 1, 0, patience)
		leave := busy.work(s)
		r.until("an agent has an answer", func() bool { return slices.ContainsFunc(r.received(), isChoice) })
		busy.advance(1)
		s.kill()
		leave()
		id, honest = busy.sessions[0], r.start().gather(busy.sessions, busy.users[0].witness)
	})
	if err := honest.judge(&tally{}); err != nil {
		t.Fatal(err)
	}
	log, seen := honest.log[id], honest.witnesses[0].seen[id]
	prompt := honest.received[slices.IndexFunc(honest.received, func(m fixture.Message) bool { return m.Method == "session/prompt" })]
	answer := honest.received[slices.IndexFunc(honest.received, isChoice)]
	opening := slices.IndexFunc(log, func(r domain.Record) bool { return strings.Contains(string(r.Event), `"role":"user"`) })
	next := func(event domain.Event, ahead int) domain.Record {
		record, err := domain.NewRecord(int64(len(log)+ahead), 0, event)
		if err != nil {
			t.Fatal(err)
		}
		return record
	}
	otherPrompt, otherAnswer := prompt, answer
	otherPrompt.Params = []byte(`{"prompt":[{"type":"text","text":"Never logged."}]}`)
	otherAnswer.Result = []byte(`{"outcome":{"outcome":"selected","optionId":"always"}}`)
	changed, loggedAgain := slices.Clone(log), log[opening]
	changed[opening].At++
	loggedAgain.Seq = int64(len(log) + 1)
	unended := append(slices.Clone(log), next(domain.Message{Role: domain.User, MessageID: "new", Content: []domain.Block{domain.Text("Go on.")}}, 1), next(domain.State{State: domain.Running}, 2))
	reworded := slices.Clone(log)
	reworded[opening].Event = []byte(strings.Replace(string(log[opening].Event), "turn-", "burn-", 1))

	for name, c := range map[string]struct {
		want     error
		log      []domain.Record
		seen     []sighting
		accepted map[string]string
		received []fixture.Message
	}{
		"a lost tail":               {want: errLost, log: log[:len(seen)-1], seen: seen},
		"a changed time":            {want: errChanged, log: changed, seen: seen},
		"a changed text":            {want: errChanged, log: reworded, seen: seen},
		"a hole":                    {want: errHole, log: slices.Delete(slices.Clone(log), 3, 4)},
		"an event delivered twice":  {want: errMisdelivered, log: log, seen: slices.Insert(slices.Clone(seen), 3, seen[2])},
		"an event not delivered":    {want: errMisdelivered, log: log, seen: slices.Delete(slices.Clone(seen), 2, 3)},
		"an open turn":              {want: errTurn, log: unended},
		"a prompt sent twice":       {want: errPromptTwice, log: log, received: []fixture.Message{prompt, prompt}},
		"a prompt logged twice":     {want: errPromptTwice, log: append(slices.Clone(log), loggedAgain)},
		"an unlogged prompt":        {want: errPromptUnlogged, log: log, received: []fixture.Message{otherPrompt}},
		"an answer sent twice":      {want: errAnswerTwice, log: log, received: []fixture.Message{answer, answer}},
		"an unlogged answer":        {want: errAnswerUnlogged, log: log[:1], received: []fixture.Message{answer}},
		"another answer":            {want: errAnswerUnlogged, log: log, received: []fixture.Message{otherAnswer}},
		"a confirmed answer unkept": {want: errAnswerUnlogged, log: log, accepted: map[string]string{"elsewhere": "allow"}},
	} {
		w := &witness{seen: map[string][]sighting{id: c.seen}, accepted: c.accepted}
		planted := evidence{log: map[string][]domain.Record{id: c.log}, witnesses: []*witness{w}, received: c.received}
		if err := planted.judge(&tally{}); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func isChoice(m fixture.Message) bool { return m.Answer() == "allow" || m.Answer() == "reject" }

func TestTheTraceCheckCatchesAFrameAheadOfItsSync(t *testing.T) {
	lines := map[rune]string{
		'w': `7 pwrite64(3</d/log.db-wal>, "mark-chunk-0-1;", 4096, 56) = 4096`,
		's': `7 fsync(3</d/log.db-wal>) = 0`,
		'(': `7 fsync(3</d/log.db-wal> <unfinished ...>`,
		')': `7 <... fsync resumed>) = 0`,
		'e': `7 fsync(3</d/log.db-wal>) = -1 EIO (Input/output error)`,
		'v': `7 fsync(4</d/views.db-wal>) = 0`,
		'F': `8 write(9<socket:[1]>, "mark-chunk-0-1;", 15) = 15`,
		'P': `8 write(9<pipe:[2]>, "mark-chunk-0-1;", 15) = 15`,
	}
	for calls, sound := range map[string]bool{"wsF": true, "w()P": true, "wFs": false, "wPs": false, "w(F)": false, "swF": false, "weF": false, "wvF": false} {
		var trace strings.Builder
		for _, call := range calls {
			trace.WriteString(lines[call] + "\n")
		}
		if _, err := readTrace(trace.String()); (err == nil) != sound {
			t.Errorf("%s: got %v", calls, err)
		}
	}
}
