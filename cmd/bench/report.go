package main

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"
)

// row is one measurement.
type row struct {
	name string
	wall time.Duration
	usage
	// count is how many of unit the job handled.
	count  int
	unit   string
	notes  []string
	missed bool
}

func (r *row) of(count int, unit string) *row {
	r.count, r.unit = count, unit
	return r
}

func (r *row) rate() float64 { return float64(r.count) / r.wall.Seconds() }

func (r *row) note(format string, args ...any) *row {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
	return r
}

func (r *row) atMost(goal, figure float64, unit string) *row {
	r.missed = r.missed || figure > goal
	return r.note("%.2f%s (at most %.3g)", figure, unit, goal)
}

func (r *row) atLeast(goal, figure float64, unit string) *row {
	r.missed = r.missed || figure < goal
	return r.note("%.2f%s (at least %.3g)", figure, unit, goal)
}

func printTable(out io.Writer, rows []*row) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSIZE\tTIME\tPER SECOND\tCPU\tPEAK\tGOAL\tNOTES")
	shown := func(known bool, format string, args ...any) string {
		if !known {
			return "-"
		}
		return fmt.Sprintf(format, args...)
	}
	for _, r := range rows {
		fmt.Fprintln(table, strings.Join([]string{
			r.name, shown(r.count > 0, "%d %s", r.count, r.unit), shown(r.wall > 0, "%s", short(r.wall)), shown(r.count > 0 && r.wall > 0, "%.0f", r.rate()),
			shown(r.cpu > 0, "%s", short(r.cpu)), shown(r.peak > 0, "%.0f MB", megabytes(r.peak)), shown(r.missed, "MISSED"), strings.Join(r.notes, "; "),
		}, "\t"))
	}
	return table.Flush()
}

func short(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
}

func megabytes(bytes int64) float64 { return float64(bytes) / 1e6 }

// benchstat returns the rows that have a time, in Go's benchmark format.
func benchstat(rows []*row) []byte {
	out := fmt.Appendf(nil, "goos: %s\ngoarch: %s\npkg: turnlog\n", runtime.GOOS, runtime.GOARCH)
	for _, r := range rows {
		if r.wall == 0 {
			continue
		}
		out = fmt.Appendf(out, "BenchmarkTurnlog/%s-%d 1 %d ns/op", r.name, runtime.NumCPU(), r.wall.Nanoseconds())
		if r.cpu > 0 {
			out = fmt.Appendf(out, " %d cpu-ns/op", r.cpu.Nanoseconds())
		}
		if r.peak > 0 {
			out = fmt.Appendf(out, " %d peak-B", r.peak)
		}
		out = append(out, '\n')
	}
	return out
}
