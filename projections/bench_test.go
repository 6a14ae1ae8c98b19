package projections

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"turnlog/domain"
)

// words returns about size bytes of text whose words follow Zipf's law.
func words(zipf *rand.Zipf, size int) string {
	var text strings.Builder
	for text.Len() < size {
		fmt.Fprintf(&text, "word%x ", zipf.Uint64())
	}
	return text.String()
}

func newZipf() *rand.Zipf { return rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 1, 200_000) }

// inBatches appends count commands to a session.
func (w *world) inBatches(id string, count int, command func(int) domain.Command) {
	var commands []domain.Command
	for i := range count {
		if commands = append(commands, command(i)); len(commands) == 500 || i == count-1 {
			w.do(id, commands...)
			commands = nil
		}
	}
}

func flood(chunks int) func(*world) {
	return func(w *world) {
		zipf := newZipf()
		w.do("s0", prompt("Flood"))
		w.inBatches("s0", chunks, func(int) domain.Command { return say(words(zipf, 40)[:40]) })
		w.do("s0", domain.EndTurn{})
	}
}

func calls(count int) func(*world) {
	return func(w *world) {
		w.do("s0", prompt("Calls"))
		w.inBatches("s0", 2*count, func(i int) domain.Command {
			return call(fmt.Sprint(i%count), domain.ToolFields{Title: "Run", Content: output(fmt.Sprint("step ", i))})
		})
		w.do("s0", domain.EndTurn{})
	}
}

// history is sessions of about 100 kB each.
func history(sessions int) func(*world) {
	return func(w *world) {
		zipf := newZipf()
		for i := range sessions {
			var commands []domain.Command
			for turn := range 20 {
				commands = append(commands, prompt(words(zipf, 200)),
					call(fmt.Sprint(turn), domain.ToolFields{Title: "Read", Status: domain.Completed, Content: output(words(zipf, 3000))}),
					say(words(zipf, 1800)), domain.EndTurn{})
			}
			w.do(fmt.Sprint("s", i), commands...)
		}
	}
}

// Each shape comes in two sizes, so that a cost which grows faster than its job shows.
func BenchmarkViews(b *testing.B) {
	for _, shape := range []struct {
		name string
		fill func(*world)
	}{
		{"chunks=100k", flood(100_000)}, {"chunks=1M", flood(1_000_000)},
		{"calls=1k", calls(1000)}, {"calls=10k", calls(10_000)},
		{"sessions=20", history(20)}, {"sessions=200", history(200)},
	} {
		b.Run(shape.name, func(b *testing.B) {
			w := newWorld(b)
			shape.fill(w)
			w.settle()
			measure := func(name string, job func() error) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						w.must(job())
					}
				})
			}
			b.Run("rebuild", func(b *testing.B) {
				var events int64
				for b.Loop() {
					var err error
					events, err = w.views.Rebuild(w.ctx, nil)
					w.must(err)
				}
				info, err := os.Stat(w.path("views.db"))
				w.must(err)
				b.ReportMetric(float64(info.Size())/float64(events), "B/event")
			})
			measure("snapshot", func() error { _, err := w.views.Snapshot(w.ctx, domain.SnapshotQuery{SessionID: "s0"}); return err })
			measure("list", func() error { _, err := w.views.List(w.ctx, domain.ListQuery{Limit: 20}); return err })
			measure("search-rare", func() error { _, err := w.views.Search(w.ctx, domain.SearchQuery{Query: "word2abcd"}); return err })
			measure("search-common", func() error { _, err := w.views.Search(w.ctx, domain.SearchQuery{Query: "word1"}); return err })
			measure("check", func() error { _, err := w.views.CheckSession(w.ctx, "s0"); return err })
			b.Run("purge", func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					w := newWorld(b)
					shape.fill(w)
					w.settle()
					w.must(w.log.Delete(w.ctx, "s0"))
					b.StartTimer()
					w.must(w.views.Purge(w.ctx))
				}
			})
		})
	}
}
