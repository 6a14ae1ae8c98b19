//go:build linux

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// options says what to run, and how hard.
type options struct {
	turnlog string
	seed    uint64
	rounds  int
	soak    time.Duration
	// short makes every trial small enough for CI.
	short bool
}

type trial struct {
	name string
	run  func(*rig)
}

var trials = []trial{
	{"crash", crashTrial}, {"sync", syncTrial}, {"disk", diskTrial}, {"processes", processTrial},
	{"followers", followersTrial}, {"flood", floodTrial}, {"limits", limitsTrial}, {"soak", soakTrial},
}

func main() {
	playPart()
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.turnlog, "turnlog", "turnlog", "the `path` of the binary to test")
	flag.Uint64Var(&o.seed, "seed", rand.Uint64(), "the seed of all random choices")
	flag.IntVar(&o.rounds, "rounds", 500, "how often the crash trial kills a busy server")
	flag.DurationVar(&o.soak, "soak", 20*time.Minute, "how long the soak lasts")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := runTrials(ctx, o, flag.Args())
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// playPart never returns in a copy of this program that was started as an
// agent, or on the small disk.
func playPart() {
	if dir := os.Getenv(markVariable); dir != "" {
		os.Exit(beAgent(dir, os.Args[1:]))
	}
	if disk := os.Getenv(diskVariable); disk != "" {
		os.Exit(beOnSmallDisk(disk, os.Args[1]))
	}
}

// runTrials runs the named trials, or all of them.
func runTrials(ctx context.Context, o options, names []string) (err error) {
	for _, name := range names {
		if !slices.ContainsFunc(trials, func(t trial) bool { return t.name == name }) {
			return fmt.Errorf("there is no trial %q; docs/reliability.md lists them", name)
		}
	}
	if o.turnlog, err = filepath.Abs(o.turnlog); err == nil {
		_, err = os.Stat(o.turnlog)
	}
	if err != nil {
		return fmt.Errorf("%w; run `make build`, or name the binary with -turnlog", err)
	}
	fmt.Println("seed", o.seed)
	var failures error
	for _, t := range trials {
		if ctx.Err() != nil || (len(names) > 0 && !slices.Contains(names, t.name)) {
			continue
		}
		fmt.Println(t.name)
		began := time.Now()
		switch err := runTrial(ctx, o, t.run, func(line string) { fmt.Println("  " + line) }); {
		case errors.Is(err, errSkipped):
			fmt.Println(" ", err)
		case err != nil:
			fmt.Println("  FAILED:", err)
			failures = errors.Join(failures, fmt.Errorf("the %s trial failed", t.name))
		default:
			fmt.Println("  passed in", time.Since(began).Round(time.Second))
		}
	}
	return failures
}
