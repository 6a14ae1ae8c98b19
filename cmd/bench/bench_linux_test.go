package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"turnlog/agents/fixture"
)

func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{agentArgument}) {
		os.Exit(fixture.Main(nil))
	}
	m.Run()
}

// Each scenario checks its own deliveries, so a run without an error has had them all.
func TestScenariosDeliverAtATinyScale(t *testing.T) {
	dir := t.TempDir()
	build := exec.Command("go", "build", "-ldflags=-s", "-o", dir, "../turnlog")
	// As `make build` does, so that its compiled packages serve.
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, c := range []struct{ scenarios, needs, row string }{
		{"traffic", "", `traffic/tool-calls/editor/large +10 calls `},
		{"followers", "", `followers/100 +3000 deliveries `},
		{"quiet", "", `quiet/rebuild .* p99 of \d+`},
		{"slow-disk", "strace", `slow-disk/10ms +200 deliveries .* \d+ syncs`},
		{"log", "", `log/fill/large +5000 events `},
		{"session", "", `session/delete/cli/large +1000 events `},
		{"history", "jq rg", `history/verify/cli/large +\d+ kB `},
	} {
		t.Run(c.scenarios, func(t *testing.T) {
			t.Parallel()
			for program := range strings.FieldsSeq(c.needs) {
				if _, err := exec.LookPath(program); err != nil {
					t.Skipf("%s is not installed", program)
				}
			}
			var table strings.Builder
			o := options{turnlog: filepath.Join(dir, "turnlog"), only: "^" + c.scenarios, skip: "^$", scale: 0.001, count: 1, benchstat: filepath.Join(dir, c.scenarios)}
			if err := run(t.Context(), o, &table, io.Discard); err != nil || !regexp.MustCompile(c.row).MatchString(table.String()) {
				t.Fatalf("want the row %q and no error, got %v:\n%s", c.row, err, &table)
			}
			figures, err := os.ReadFile(o.benchstat)
			results := regexp.MustCompile(`(?m)^BenchmarkTurnlog/\S+ 1( \d+ \S+)+$`).FindAll(figures, -1)
			if rows := strings.Count(table.String(), "\n") - 1; err != nil || len(results) != rows {
				t.Errorf("benchstat gets %d of %d rows (%v):\n%s", len(results), rows, err, figures)
			}
		})
	}
}

func TestAWrongDeliveryEndsItsScenario(t *testing.T) {
	b := &bench{}
	err := b.play(t.Context(), func(b *bench) {
		b.together(2, func(worker int) { b.expect("marks", worker, 0) })
		t.Error("the scenario went on")
	})
	if want := "got 1 marks, want 0"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestTallyCountsMarksCutAnywhere(t *testing.T) {
	const stream = mark + " " + markSource + " ✓ " + mark + mark
	for size := 1; size <= len(stream); size++ {
		all, ticked := &tally{}, &tally{before: "✓ "}
		for piece := range slices.Chunk([]byte(stream), size) {
			_, _ = io.MultiWriter(all, ticked).Write(piece)
		}
		if got := [2]int{all.take(), ticked.take()}; got != [2]int{3, 1} {
			t.Errorf("in pieces of %d: got %v, want [3 1]", size, got)
		}
	}
}
