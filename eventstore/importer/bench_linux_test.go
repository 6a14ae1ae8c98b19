package importer_test

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"turnlog/domain"
	"turnlog/eventstore/importer"
)

// BenchmarkImport imports a generated history into a new log, then once more,
// and has `jq -c .` read the same files. peak-MB is the whole process's.
func BenchmarkImport(b *testing.B) {
	for _, sessions := range []int{200, 2000} {
		b.Run(fmt.Sprint(sessions, "-sessions"), func(b *testing.B) {
			home := b.TempDir()
			files := generate(b, home, sessions)
			var bytes int64
			for _, file := range files {
				info, err := os.Stat(file)
				check(b, err)
				bytes += info.Size()
			}
			var log *testLog
			run := func() (added, events int) {
				env := map[string]string{"HOME": home}
				report, err := importer.Run(b.Context(), log, domain.ImportRequest{}, func(name string) string { return env[name] }, nil)
				check(b, err)
				for _, source := range report.Sources {
					same(b, nil, source.Problems)
					added, events = added+source.Sessions, events+source.Events
				}
				return added, events
			}
			b.SetBytes(bytes)
			before, _ := usage(b)
			var added, events int
			for b.Loop() {
				log = newLog(b)
				added, events = run()
				same(b, sessions, added)
			}
			after, peak := usage(b)
			b.ReportMetric((after-before).Seconds()/float64(b.N), "cpu-s")
			b.ReportMetric(float64(peak)/1e6, "peak-MB")
			b.ReportMetric(float64(bytes)/1e6, "source-MB")
			b.ReportMetric(float64(events), "events")

			start := time.Now()
			added, _ = run()
			same(b, 0, added)
			b.ReportMetric(time.Since(start).Seconds(), "again-s")

			jq := exec.CommandContext(b.Context(), "jq", append([]string{"-c", "."}, files...)...)
			start = time.Now()
			check(b, jq.Run())
			b.ReportMetric(time.Since(start).Seconds(), "jq-s")
			b.ReportMetric((jq.ProcessState.UserTime() + jq.ProcessState.SystemTime()).Seconds(), "jq-cpu-s")
		})
	}
}

func usage(b *testing.B) (cpu time.Duration, peakBytes int64) {
	var used syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return time.Duration(used.Utime.Nano() + used.Stime.Nano()), used.Maxrss << 10
}
