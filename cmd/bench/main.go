package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	"turnlog/agents/fixture"
)

// agentArgument makes this program the scripted agent.
const agentArgument = "agent"

type scenario struct {
	name string
	play func(*bench)
}

func scenarios() []scenario {
	return append(trafficScenarios(),
		scenario{"followers", followers}, scenario{"quiet", quiet}, scenario{"slow-disk", slowDisk},
		scenario{"log", bigLog}, scenario{"session", longSession}, scenario{"history", history}, scenario{"panel", panel})
}

type options struct {
	turnlog, panel, only, skip, benchstat string
	scale                                 float64
	count                                 int
}

func main() {
	if slices.Equal(os.Args[1:], []string{agentArgument}) {
		os.Exit(fixture.Main(nil))
	}
	var o options
	flag.StringVar(&o.turnlog, "turnlog", "turnlog", "the built binary's `path`")
	flag.StringVar(&o.panel, "panel", "gateway/panel", "the panel's `folder`")
	flag.StringVar(&o.only, "run", "", "play the scenarios that match this `regexp`: traffic/SHAPE, followers, quiet, slow-disk, log, session, history, panel")
	flag.StringVar(&o.skip, "skip", "^$", "leave out the scenarios that match this `regexp`")
	flag.StringVar(&o.benchstat, "benchstat", "", "also write the figures to this `file`, in benchstat's format")
	flag.Float64Var(&o.scale, "scale", 1, "multiply every size but the panel's by this `factor`")
	flag.IntVar(&o.count, "count", 1, "play each scenario this `number` of times")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, os.Stdout, os.Stderr)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run goes on after a scenario that fails, and prints all that was measured.
func run(ctx context.Context, o options, table, progress io.Writer) (err error) {
	chosen, err := o.choose()
	if err != nil {
		return err
	}
	if o.turnlog, err = filepath.Abs(o.turnlog); err == nil {
		_, err = os.Stat(o.turnlog)
	}
	if err != nil {
		return fmt.Errorf("%w; run `make build`, or name the binary with -turnlog", err)
	}
	var rows []*row
	for _, s := range slices.Repeat(chosen, o.count) {
		if ctx.Err() != nil {
			break
		}
		began := time.Now()
		b := &bench{options: o, name: s.name}
		if failure := b.play(ctx, s.play); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", s.name, failure))
		}
		rows = append(rows, b.rows...)
		fmt.Fprintf(progress, "%s took %.1f s\n", s.name, time.Since(began).Seconds())
	}
	if o.benchstat != "" {
		err = errors.Join(err, os.WriteFile(o.benchstat, benchstat(rows), 0o644))
	}
	return errors.Join(err, printTable(table, rows))
}

func (o options) choose() ([]scenario, error) {
	only, onlyErr := regexp.Compile(o.only)
	skip, skipErr := regexp.Compile(o.skip)
	if err := errors.Join(onlyErr, skipErr); err != nil {
		return nil, err
	}
	if !(o.scale > 0) || o.count < 1 {
		return nil, errors.New("-scale and -count must be above 0")
	}
	chosen := slices.DeleteFunc(scenarios(), func(s scenario) bool { return !only.MatchString(s.name) || skip.MatchString(s.name) })
	if len(chosen) == 0 {
		return nil, errors.New("-run and -skip leave no scenario; -help names them")
	}
	return chosen, nil
}
